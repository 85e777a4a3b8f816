"""What shows through a transparent picture."""

import numpy as np
from PIL import Image

WHITE, DARK = (255, 255, 255), (64, 64, 64)  # black parts show on either
LIGHT = 216  # in every channel


def on_background(rgb: Image.Image, alpha: Image.Image) -> Image.Image:
    is_lost = _is_lost_on_white(np.asarray(rgb), np.asarray(alpha))
    return Image.composite(rgb, Image.new("RGB", rgb.size, DARK if is_lost else WHITE), alpha)


def _is_lost_on_white(rgb: np.ndarray, alpha: np.ndarray) -> bool:
    """Whether it is a shape that is light both at its outline and inside, as a white logo is.

    A page with round corners is no shape, a sticker has a dark outline, and a cut-out's white
    fringe has nothing light inside it.
    """
    solid = alpha > alpha.max() // 2
    outline = solid & ~(np.roll(solid, 1, axis=1) & np.roll(solid, -1, axis=1))
    if solid.mean() > 0.9:
        return False
    light = rgb.min(axis=2) >= LIGHT
    return bool(3 * light[outline].sum() > outline.sum() and 5 * light[solid].sum() > solid.sum())
