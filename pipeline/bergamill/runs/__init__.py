"""A run folder in use: who owns it, what its jobs are doing, and its jobs on Slurm."""
