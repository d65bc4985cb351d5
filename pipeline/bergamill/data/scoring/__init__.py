"""Scores for how likely a pair is to be a translation, and a line to be fluent."""
