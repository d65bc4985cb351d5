"""Repairs, rules and language identification."""
