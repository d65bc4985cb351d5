"""Measurements of speed and quality, each beside a peer. They read public data from ../shared/data."""
