"""Any photo → upright 8-bit sRGB pixels."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from io import BytesIO
from os import PathLike, fspath
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base

from ...support.errors import InputError, check_limit
from .colours import in_srgb, transform_for
from .formats import MAX_PIXELS, RAW, format_of, head_of, mended, open_image
from .levels import eight_bits, from_file
from .tiff import read_tiff
from .transparency import on_background

Photo = str | PathLike | bytes | Image.Image | np.ndarray

# A photo past LARGE_PIXELS is shrunk as it is read, as far as both sides keep REDUCED_SIDE.
LARGE_PIXELS = 16_000_000
REDUCED_SIDE = 1024
MAX_FILE_BYTES = 2 * 1024**3
SUFFIXES = (
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".heic",
    ".heif", ".hif", ".avif", ".ppm", ".pgm",
)  # fmt: skip
_ALMOST_BLACK = 2  # of 255

_one_large_photo = threading.RLock()


class Upright(NamedTuple):
    image: Image.Image
    size: tuple[int, int]  # the width and height of the upright photo, before any shrinking


def photo_name(photo: Photo) -> str:
    if isinstance(photo, (str, PathLike)):
        return fspath(photo)
    return f"<{'image' if isinstance(photo, Image.Image) else type(photo).__name__}>"


def read_photo(photo: Photo) -> np.ndarray:
    """(height, width, 3) uint8 in sRGB, turned upright, with transparency on a plain background.

    Arrays are grey, RGB or RGBA, with channels last. They hold uint8, uint16, or floats from 0
    to 1; other numbers are taken to run from 0 to 255.
    """
    return np.asarray(read_upright(photo).image)


def read_upright(photo: Photo, least_side: int | None = None) -> Upright:
    """With `least_side`, a JPEG file is decoded smaller, as far as both sides keep that many."""
    try:
        if isinstance(photo, (str, PathLike, bytes)):
            with _open(photo) as file:
                return _decode(file, least_side)
        image = photo if isinstance(photo, Image.Image) else _from_array(np.asarray(photo))
        return _upright_rgb(image)
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise InputError(f"{photo_name(photo)}: {_cause(error)}") from None


@contextmanager
def open_photo(photo: Path | bytes) -> Iterator[Image.Image]:
    """For its header and its metadata. No pixel is decoded."""
    with _open(photo) as file:
        yield open_image(file)


def is_photo_file(path: Path) -> bool:
    """Whether it is named like a photo, or begins like one. Raw files begin like TIFF."""
    if path.suffix.lower() in SUFFIXES:
        return True
    with suppress(OSError, InputError), _open(path) as file:
        return bool(format_of(head_of(file))) and not re.fullmatch(RAW, path.suffix.lower())
    return False


def decoding_version(photo: Path | bytes) -> int:
    """For the key of a cached grid: 1, unless the file is of a kind whose reading has changed.

    Version 2 applies colour profiles, chooses a background, and reads TIFF with tifffile.
    """
    with suppress(Exception), open_photo(photo) as image:
        if not (image.format == "TIFF" or image.has_transparency_data or transform_for(image)):
            return 1
    return 2


def check_file(path: Path) -> None:
    """Refuse what would be slow, or endless, to read."""
    check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes")
    if not path.is_file():
        raise InputError("not a regular file")


def _open(photo: str | PathLike | bytes) -> IO[bytes]:
    if isinstance(photo, bytes):
        return BytesIO(photo)
    check_file(Path(photo))
    return open(photo, "rb")


def _decode(file: IO[bytes], least_side: int | None) -> Upright:
    if format_of(head_of(file)) == "TIFF":
        with _one_large_photo:  # it is decoded before its size is known here
            return _upright_rgb(read_tiff(file), may_change=True)
    try:
        return _upright_rgb(open_image(file), least_side, may_change=True)
    except (OSError, ValueError):
        if not (content := mended(file)):
            raise
    return _upright_rgb(open_image(BytesIO(content)), least_side, may_change=True)


def _upright_rgb(
    image: Image.Image, least_side: int | None = None, may_change: bool = False
) -> Upright:
    width, height = image.size
    check_limit(width * height, MAX_PIXELS, "pixels")
    large = width * height > LARGE_PIXELS
    with _one_large_photo if large else nullcontext():
        if may_change and (large or least_side):
            side = least_side or REDUCED_SIDE
            image.draft(None, (side, side))  # a JPEG decodes at 1/2, 1/4 or 1/8
        image.load()
        orientation = 1
        # Damaged EXIF data is no reason to lose a photo whose pixels are whole.
        with suppress(Exception):
            orientation = int(image.getexif().get(Base.Orientation, 1))  # or XMP's
        across, down = (max(1, side // REDUCED_SIDE) if large else 1 for side in image.size)
        small = _rgb(image)
        if large or not may_change:  # a copy takes half as long as decoding
            small = small.reduce((across, down))
        if large and may_change:
            image.close()
    small.info = {}
    small.getexif()[Base.Orientation] = orientation
    ImageOps.exif_transpose(small, in_place=True)
    return Upright(small, (height, width) if 4 < orientation < 9 else (width, height))


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # grey of more than 8 bits
        deep, info = np.asarray(image), dict(image.info)
        image = Image.fromarray(from_file(deep))
        image.info = info
        if "transparency" in info:  # one of its own levels
            image.putalpha(Image.fromarray(deep != info.pop("transparency")))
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
    pixels = eight_bits(array)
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
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode it"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"the image is damaged, or of a rare kind ({error})"
