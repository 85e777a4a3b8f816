"""Cached grids, and the batches that are made of them."""
