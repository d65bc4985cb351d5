"""The page that describes a run, finished or not."""
