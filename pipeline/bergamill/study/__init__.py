"""The comparison of segmenters."""
