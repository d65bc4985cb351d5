"""The machine: tool environments, caches and devices."""
