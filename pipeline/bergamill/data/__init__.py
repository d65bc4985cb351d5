"""Importing, analysing, cleaning, scoring and merging corpora."""
