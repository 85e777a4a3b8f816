"""Attention as a point and as a box. Coordinates are shares of the photo's width and height."""

import numpy as np

from ..datasets.dataset import Box
from ..support.gaussian import gaussian

BLUR = 1.0  # in cells
LEVEL = 0.2  # of the blurred peak


def attention_peak(alpha: np.ndarray) -> tuple[float, float]:
    """x and y of the middle of the cell where `alpha` (rows, columns) is highest."""
    row, column = np.unravel_index(np.argmax(alpha), alpha.shape)
    return float(column + 0.5) / alpha.shape[1], float(row + 0.5) / alpha.shape[0]


def attention_box(alpha: np.ndarray) -> Box:
    """The box around the bright patch that `alpha`'s peak lies in. One location is its own box."""
    rows, columns = alpha.shape
    light = alpha.astype(np.float64)
    peak = np.unravel_index(np.argmax(light), light.shape)
    if np.count_nonzero(light) > 1:
        light = gaussian(rows, BLUR) @ light @ gaussian(columns, BLUR).T
    bright, patch = light >= LEVEL * light[peak], np.zeros(light.shape, bool)
    patch[peak] = True
    while (grown := bright & (_near(rows) @ patch @ _near(columns))).sum() > patch.sum():
        patch = grown
    ys, xs = np.nonzero(patch)
    return xs.min() / columns, ys.min() / rows, (xs.max() + 1) / columns, (ys.max() + 1) / rows


def contains(box: Box, point: tuple[float, float]) -> bool:
    return box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]


def overlap(a: Box, b: Box) -> float:
    """The area of their intersection over that of their union."""
    shared = _area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))
    return shared / (_area(a) + _area(b) - shared) if shared else 0.0


def _area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def _near(size: int) -> np.ndarray:
    return np.abs(np.arange(size) - np.arange(size)[:, None]) <= 1
