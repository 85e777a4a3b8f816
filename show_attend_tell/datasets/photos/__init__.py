"""A file → pixels, and the sample photos."""
