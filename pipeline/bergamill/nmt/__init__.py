"""Models, batches, training, search and 8-bit emulation."""
