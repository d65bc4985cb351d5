"""The engine's file formats, calibration and export."""
