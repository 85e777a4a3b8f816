"""Pixels of any depth → 8 bits."""

import numpy as np

from ...support.errors import InputError


def eight_bits(pixels: np.ndarray) -> np.ndarray:
    """uint16 runs to 65,535, floats to 1 or to 255, and other numbers to 255."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.str[1:] == "u2":  # in either byte order
        return (pixels >> 8).astype(np.uint8)
    low, high = float(pixels.min()), float(pixels.max())
    # Resampling overshoots a little, so 1.02 still means a range of 0 to 1.
    top = 1 if pixels.dtype.kind in "bf" and high <= 1.5 else 255
    if not (-0.1 * top <= low and high <= 1.5 * top):
        raise InputError(
            f"its values run from {low:g} to {high:g}; give 0 to 1 or 0 to 255, not normalised"
        )
    return np.clip(np.rint(pixels * (255 / top)), 0, 255).astype(np.uint8)


def from_file(pixels: np.ndarray) -> np.ndarray:
    """`eight_bits` of a file's samples, whose type may not tell their range."""
    high = pixels.max()
    if pixels.dtype.kind == "f":
        # With 255 for white, a few highlights would leave all the rest black.
        if high > 1.5 and np.median(pixels[pixels > 0]) < 2:
            raise InputError(
                f"it is an HDR photo of floats that run up to {high:g}. Export it in 8 or 16 bits"
            )
    elif 255 < high < 2**16 and pixels.min() >= 0:
        pixels = pixels.astype(np.uint16)
    return eight_bits(pixels)
