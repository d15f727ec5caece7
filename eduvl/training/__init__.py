"""Batches, the training loop, validation and export."""
