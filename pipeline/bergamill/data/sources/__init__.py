"""The importers: where each kind of dataset is found, and how it is laid out there."""
