"""A small copy of a photo, for pictures and pages."""

import io

import numpy as np
from PIL import Image

PREVIEW_SIZE = 512


def preview(pixels: np.ndarray) -> bytes:
    """A JPEG, in the photo's own proportions."""
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((PREVIEW_SIZE, PREVIEW_SIZE))
    image.save(file, "JPEG", quality=80)
    return file.getvalue()
