"""Any photo → upright 8-bit RGB pixels."""

import contextlib
import functools
import io
import os
import re
import threading
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, PngImagePlugin, UnidentifiedImageError

from ...support.errors import InputError

Photo = str | os.PathLike | bytes | Image.Image | np.ndarray

MAX_PIXELS = 250_000_000  # the largest phone sensors have 200 million
# A photo past LARGE_PIXELS is shrunk as it is read, as far as both sides keep REDUCED_SIDE.
LARGE_PIXELS = 16_000_000
REDUCED_SIDE = 1024
MAX_FILE_BYTES = 2 * 1024**3
SUFFIXES = (
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".heic",
    ".heif", ".hif", ".avif", ".ppm", ".pgm",
)  # fmt: skip
# Not every format that Pillow knows: some, such as EPS, are programs.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "PPM", "AVIF", "HEIF")
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # any that ends the pixels' data
_ALMOST_BLACK = 2  # of 255
_ORIENTATION = 0x0112  # Pillow also looks for it in XMP
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow's own limit is below what cameras produce. Ours is checked before any pixel is decoded.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# Editors write megabytes of history into one chunk. Pillow's limit on all of them still holds.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY)

_one_large_photo = threading.Lock()


class Upright(NamedTuple):
    pixels: np.ndarray
    size: tuple[int, int]  # the width and height of the upright photo, before any shrinking


def photo_name(photo: Photo) -> str:
    if isinstance(photo, (str, os.PathLike)):
        return os.fspath(photo)
    return f"<{'image' if isinstance(photo, Image.Image) else type(photo).__name__}>"


def read_photo(photo: Photo) -> np.ndarray:
    """(height, width, 3) uint8, turned upright by its EXIF tag, with transparency over white.

    Arrays are grey, RGB or RGBA, with channels last. They hold uint8, uint16, or floats from 0
    to 1; other numbers are taken to run from 0 to 255.
    """
    return read_upright(photo).pixels


def read_upright(photo: Photo, least_side: int | None = None) -> Upright:
    """With `least_side`, a JPEG file is decoded smaller, as far as both sides keep that many."""
    try:
        if isinstance(photo, (str, os.PathLike, bytes)):
            return _decode(photo, least_side)
        if isinstance(photo, Image.Image):
            return _upright_rgb(photo)
        return _upright_rgb(Image.fromarray(_visible(np.asarray(photo))))
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise InputError(f"{photo_name(photo)}: {_cause(error)}") from None


def is_photo_file(path: Path) -> bool:
    """Whether it is named like a photo, or begins like one."""
    if path.suffix.lower() in SUFFIXES:
        return True
    with contextlib.suppress(Exception), _open(path):
        return True
    return False


def check_file(path: Path) -> None:
    """Refuse what would be slow, or endless, to read."""
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("not a regular file")
    if size > MAX_FILE_BYTES:
        raise InputError(f"{size:,} bytes is past the limit of {MAX_FILE_BYTES:,} for a photo")


def _decode(photo: str | os.PathLike | bytes, least_side: int | None) -> Upright:
    with _open(photo) as image:
        is_one_scan = image.format in ("JPEG", "MPO") and not image.info.get("progressive")
        try:
            return _upright_rgb(image, least_side, may_change=True)
        except OSError:
            if not is_one_scan:
                raise
    content = photo if isinstance(photo, bytes) else Path(photo).read_bytes()
    with _open(_without_trailer(content)) as image:
        return _upright_rgb(image, least_side, may_change=True)


def _without_trailer(jpeg: bytes) -> bytes:
    """Phones write panoramas with no end marker, and then a clip that stops the decoder.

    No end marker is added, since the decoder would then fill a cut-off photo with grey.
    """
    stream = io.BytesIO(jpeg)
    Image.open(stream, formats=["JPEG"])  # reads as far as the pixels
    marker = _JPEG_MARKER.search(jpeg, stream.tell())
    return jpeg[: marker.start() if marker else None] + bytes(8)  # the decoder reads ahead


def _open(photo: str | os.PathLike | bytes) -> Image.Image:
    if isinstance(photo, bytes):
        head = photo[:12]
    else:
        check_file(Path(photo))
        with open(photo, "rb") as file:
            head = file.read(12)
    if not head:
        raise InputError("the file is empty")
    if head[4:8] == b"ftyp" and head[8:11] in (b"hei", b"hev", b"mif") and "HEIF" not in _formats():
        raise InputError("HEIC photos need the pillow-heif package: pip install pillow-heif")
    return Image.open(io.BytesIO(photo) if isinstance(photo, bytes) else photo, formats=_formats())


@functools.cache
def _formats() -> tuple[str, ...]:
    with contextlib.suppress(ImportError):
        import pillow_heif

        pillow_heif.register_heif_opener()
    Image.init()
    return tuple(name for name in _FORMATS if name in Image.OPEN)


def _upright_rgb(
    image: Image.Image, least_side: int | None = None, may_change: bool = False
) -> Upright:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    large = width * height > LARGE_PIXELS
    with _one_large_photo if large else contextlib.nullcontext():
        if may_change and (large or least_side):
            side = least_side or REDUCED_SIDE
            image.draft(None, (side, side))  # a JPEG decodes at 1/2, 1/4 or 1/8
        image.load()
        orientation = 1
        # Damaged EXIF data is no reason to lose a photo whose pixels are whole.
        with contextlib.suppress(SyntaxError, ValueError, TypeError, OSError):
            orientation = int(image.getexif().get(_ORIENTATION, 1))
        rgb = _rgb(image)
        factors = [max(1, side // REDUCED_SIDE) if large else 1 for side in rgb.size]
        small = rgb.reduce((factors[0], factors[1]))
        if may_change:
            image.close()
        del rgb
    if orientation in _TURNS:
        small = small.transpose(_TURNS[orientation])
    sideways = orientation in (5, 6, 7, 8)
    return Upright(np.asarray(small), (height, width) if sideways else (width, height))


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        pixels = np.asarray(image)
        deep = image.mode.startswith("I;16") or (image.mode == "I" and 255 < pixels.max() < 2**16)
        image = Image.fromarray(_eight_bits(pixels.astype(np.uint16) if deep else pixels))
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    white = Image.new("RGBA", image.size, "white")
    rgba = image if image.mode == "RGBA" else image.convert("RGBA")
    return Image.alpha_composite(white, rgba).convert("RGB")


def _visible(array: np.ndarray) -> np.ndarray:
    pixels = _eight_bits(array)
    colors = np.s_[..., :3] if pixels.ndim == 3 else ...
    if pixels[colors].max() <= _ALMOST_BLACK and array.any():
        warnings.warn(
            f"This {array.dtype} array is almost black: its largest value is {array.max():.3g}. "
            "Floats run from 0 to 1, uint8 to 255 and uint16 to 65,535. Was it scaled twice?",
            stacklevel=2,
        )
    return pixels


def _eight_bits(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 3 and pixels.shape[-1] == 1:
        pixels = pixels[..., 0]
    shaped = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[-1] <= 4)
    if not shaped or pixels.size == 0 or pixels.dtype.kind not in "buif":
        raise InputError(
            f"a photo is an array of numbers, (height, width) or (height, width, 1 to 4 channels),"
            f" and this is {pixels.dtype} {pixels.shape}"
        )
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype == np.uint16:
        return (pixels >> 8).astype(np.uint8)
    low, high = float(pixels.min()), float(pixels.max())
    # Resampling overshoots a little, so 1.02 still means a range of 0 to 1.
    top = 1 if pixels.dtype.kind in "bf" and high <= 1.5 else 255
    if not (-0.1 * top <= low and high <= 1.5 * top):
        raise InputError(
            f"its values run from {low:g} to {high:g}; give 0 to 1 or 0 to 255, not normalised"
        )
    return np.clip(np.rint(pixels * (255 / top)), 0, 255).astype(np.uint8)


def _cause(error: Exception) -> str:
    if isinstance(error, UnidentifiedImageError):
        return f"not an image in a known format ({', '.join(_formats())})"
    if isinstance(error, Image.DecompressionBombError):
        return f"it has more than {MAX_PIXELS:,} pixels, which is the limit"
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode it"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return str(error) if isinstance(error, InputError) else f"the image is damaged ({error})"
