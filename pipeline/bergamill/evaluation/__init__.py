"""Metrics and the score table."""
