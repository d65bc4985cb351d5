"""The typed config, its presets, dataset names and languages."""
