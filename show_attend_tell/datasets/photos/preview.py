"""A small copy of a photo, for pictures and pages."""

import io

from PIL import Image

PREVIEW_SIZE = 512


def preview(image: Image.Image) -> bytes:
    """A JPEG, in the photo's own proportions."""
    small, file = image.reduce(max(1, max(image.size) // (2 * PREVIEW_SIZE))), io.BytesIO()
    small.thumbnail((PREVIEW_SIZE, PREVIEW_SIZE))
    small.save(file, "JPEG", quality=80)
    return file.getvalue()
