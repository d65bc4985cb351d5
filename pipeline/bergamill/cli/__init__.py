"""User commands, and the step commands that rules call."""
