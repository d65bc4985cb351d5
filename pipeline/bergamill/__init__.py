"""Turns parallel text into a small 8-bit translation model for Bergamot."""
