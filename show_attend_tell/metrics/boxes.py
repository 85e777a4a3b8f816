"""Attention as a point and as a box. Coordinates are shares of the photo's width and height."""

import numpy as np

from ..datasets.dataset import Box
from ..support.gaussian import gaussian

BLUR = 1.0  # in cells
LEVEL = 0.2  # of the blurred peak


def attention_peak(alpha: np.ndarray) -> np.ndarray:
    """x and y of the middle of the cell where `alpha` (rows, columns) is highest."""
    return np.flip((np.argwhere(alpha == alpha.max())[0] + 0.5) / alpha.shape)


def attention_box(alpha: np.ndarray) -> Box:
    """The box around the bright patch that `alpha`'s peak lies in. One location is its own box."""
    rows, columns = alpha.shape
    light, peak = alpha.astype(float), np.unravel_index(alpha.argmax(), alpha.shape)
    if np.count_nonzero(light) > 1:
        light = gaussian(rows, BLUR) @ light @ gaussian(columns, BLUR).T
    bright, patch = light >= LEVEL * light[peak], np.zeros(light.shape, bool)
    patch[peak] = True
    while (grown := bright & (_near(rows) @ patch @ _near(columns))).sum() > patch.sum():
        patch = grown
    ys, xs = np.nonzero(patch)
    return xs.min() / columns, ys.min() / rows, (xs.max() + 1) / columns, (ys.max() + 1) / rows


def contains(box: Box, x: float, y: float) -> bool:
    left, top, right, bottom = box
    return left <= x <= right and top <= y <= bottom


def overlap(a: Box, b: Box) -> float:
    """The area of their intersection over that of their union."""
    shared = _area(*map(max, a[:2], b[:2]), *map(min, a[2:], b[2:]))
    return shared and shared / (_area(*a) + _area(*b) - shared)


def _area(left: float, top: float, right: float, bottom: float) -> float:
    return max(right - left, 0) * max(bottom - top, 0)


def _near(size: int) -> np.ndarray:
    return np.tri(size, k=1) > np.tri(size, k=-2)
