"""Any photo → upright 8-bit sRGB pixels."""

import contextlib
import io
import os
import re
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags, Image

from ...support.errors import InputError
from . import levels
from .colours import in_srgb, transform_for
from .formats import RAW, check_pixels, format_of, head_of, open_image, open_mended
from .tiff import read_tiff
from .transparency import on_background

Photo = str | os.PathLike | bytes | Image.Image | np.ndarray

# A photo past LARGE_PIXELS is shrunk as it is read, as far as both sides keep REDUCED_SIDE.
LARGE_PIXELS = 16_000_000
REDUCED_SIDE = 1024
MAX_FILE_BYTES = 2 * 1024**3
SUFFIXES = (
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".heic",
    ".heif", ".hif", ".avif", ".ppm", ".pgm",
)  # fmt: skip
_ALMOST_BLACK = 2  # of 255
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

_one_large_photo = threading.RLock()


class Upright(NamedTuple):
    pixels: np.ndarray
    size: tuple[int, int]  # the width and height of the upright photo, before any shrinking


def photo_name(photo: Photo) -> str:
    if isinstance(photo, (str, os.PathLike)):
        return os.fspath(photo)
    return f"<{'image' if isinstance(photo, Image.Image) else type(photo).__name__}>"


def read_photo(photo: Photo) -> np.ndarray:
    """(height, width, 3) uint8 in sRGB, turned upright, with transparency on a plain background.

    Arrays are grey, RGB or RGBA, with channels last. They hold uint8, uint16, or floats from 0
    to 1; other numbers are taken to run from 0 to 255.
    """
    return read_upright(photo).pixels


def read_upright(photo: Photo, least_side: int | None = None) -> Upright:
    """With `least_side`, a JPEG file is decoded smaller, as far as both sides keep that many."""
    try:
        if isinstance(photo, (str, os.PathLike, bytes)):
            with _open(photo) as file:
                return _decode(file, least_side)
        image = photo if isinstance(photo, Image.Image) else _from_array(np.asarray(photo))
        return _upright_rgb(image)
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise InputError(f"{photo_name(photo)}: {_cause(error)}") from None


@contextlib.contextmanager
def open_photo(photo: Path | bytes) -> Iterator[Image.Image]:
    """For its header and its metadata. No pixel is decoded."""
    with _open(photo) as file:
        yield open_image(file)


def is_photo_file(path: Path) -> bool:
    """Whether it is named like a photo, or begins like one. Raw files begin like TIFF."""
    if path.suffix.lower() in SUFFIXES:
        return True
    with contextlib.suppress(OSError, InputError), _open(path) as file:
        return bool(format_of(head_of(file))) and not re.fullmatch(RAW, path.suffix.lower())
    return False


def decoding_version(photo: Path | bytes) -> int:
    """For the key of a cached grid: 1, unless the file is of a kind whose reading has changed.

    Version 2 applies colour profiles, chooses a background, and reads TIFF with tifffile.
    """
    with contextlib.suppress(Exception), open_photo(photo) as image:
        if not (image.format == "TIFF" or image.has_transparency_data or transform_for(image)):
            return 1
    return 2


def check_file(path: Path) -> None:
    """Refuse what would be slow, or endless, to read."""
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("not a regular file")
    if size > MAX_FILE_BYTES:
        raise InputError(f"{size:,} bytes is past the limit of {MAX_FILE_BYTES:,} for a photo")


def _open(photo: str | os.PathLike | bytes) -> IO[bytes]:
    if isinstance(photo, bytes):
        return io.BytesIO(photo)
    check_file(Path(photo))
    return open(photo, "rb")


def _decode(file: IO[bytes], least_side: int | None) -> Upright:
    if format_of(head_of(file)) == "TIFF":
        with _one_large_photo:  # it is decoded before its size is known here
            return _upright_rgb(read_tiff(file), may_change=True)
    try:
        return _upright_rgb(open_image(file), least_side, may_change=True)
    except (OSError, ValueError):
        if not (image := open_mended(file)):
            raise
    return _upright_rgb(image, least_side, may_change=True)


def _upright_rgb(
    image: Image.Image, least_side: int | None = None, may_change: bool = False
) -> Upright:
    width, height = image.size
    check_pixels(width * height)
    large = width * height > LARGE_PIXELS
    with _one_large_photo if large else contextlib.nullcontext():
        if may_change and (large or least_side):
            side = least_side or REDUCED_SIDE
            image.draft(None, (side, side))  # a JPEG decodes at 1/2, 1/4 or 1/8
        image.load()
        orientation = 1
        # Damaged EXIF data is no reason to lose a photo whose pixels are whole.
        with contextlib.suppress(SyntaxError, ValueError, TypeError, OSError):
            orientation = int(image.getexif().get(ExifTags.Base.Orientation, 1))  # or XMP's
        factors = [max(1, side // REDUCED_SIDE) if large else 1 for side in image.size]
        small = _rgb(image).reduce((factors[0], factors[1]))
        if may_change:
            image.close()
    if orientation in _TURNS:
        small = small.transpose(_TURNS[orientation])
    return Upright(np.asarray(small), (height, width) if 4 < orientation < 9 else (width, height))


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # grey of more than 8 bits
        deep, info = np.asarray(image), image.info
        image = Image.fromarray(levels.from_file(deep))
        image.info = dict(info)
        if "transparency" in info:  # one of the deep levels
            image.putalpha(Image.fromarray(deep != image.info.pop("transparency")))
    if not image.has_transparency_data:
        return in_srgb(image)
    image = image.convert("LA" if Image.getmodebase(image.mode) == "L" else "RGBA")
    return on_background(in_srgb(image), image.getchannel("A"))


def _from_array(array: np.ndarray) -> Image.Image:
    if array.shape[2:] == (1,):
        array = array[..., 0]
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[-1] <= 4)
    if not shaped or array.size == 0 or array.dtype.kind not in "buif":
        raise InputError(
            f"a photo is an array of numbers, (height, width) or (height, width, 1 to 4 channels),"
            f" and this is {array.dtype} {array.shape}"
        )
    pixels = levels.eight_bits(array)
    if np.atleast_3d(pixels)[..., :3].max() <= _ALMOST_BLACK and array.any():
        warnings.warn(
            f"This {array.dtype} array is almost black: its largest value is {array.max():.3g}. "
            "Floats run from 0 to 1, uint8 to 255 and uint16 to 65,535. Was it scaled twice?",
            stacklevel=2,
        )
    return Image.fromarray(pixels)


def _cause(error: Exception) -> str:
    if isinstance(error, (InputError, Image.DecompressionBombError)):
        return str(error)
    if isinstance(error, Image.UnidentifiedImageError):
        return "its header is damaged, or it is a rare kind of its format that cannot be read"
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode it"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"the image is damaged ({error})"
