"""TIFF. Pillow takes many of its layouts for others, so it gets only those that it reads well."""

from typing import IO

import numpy as np
from more_itertools import first
from PIL import Image, ImageOps
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from ...support.errors import InputError, check_limit
from .colours import in_srgb
from .formats import MAX_PIXELS, open_image
from .levels import from_file

_MODES: dict[int, str] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
}


def read_tiff(file: IO[bytes]) -> Image.Image:
    """Its first page."""
    pages = TiffFile(file).pages
    page = pages.first
    check_limit(page.imagewidth * page.imagelength * page.imagedepth, MAX_PIXELS, "pixels")
    if page.is_reduced and (page.subifds or pages.is_multipage):
        raise InputError("it begins with a thumbnail, as a camera's raw file does. Export a JPEG")
    bits, is_jpeg = page.bitspersample, page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    if page.photometric in _MODES and bits >= 8 and not is_jpeg:
        return _from_samples(page)
    # Left are palettes, faxes, Lab, YCbCr and JPEG. Uncompressed, some would come out striped.
    is_intricate = page.shaped[0] > 1 or page.is_subsampled
    if bits > 8 or (is_intricate and page.compression == COMPRESSION.NONE):
        kind = f"{bits}-bit {PHOTOMETRIC(page.photometric).name}"
        raise InputError(f"this kind of TIFF ({kind}) cannot be read. Save it as RGB")
    return open_image(file)


def _from_samples(page: TiffPage) -> Image.Image:
    # The samples are (planes, depth, height, width, interleaved), and one of the two ends is 1.
    planes = np.moveaxis(page.asarray(squeeze=False)[:, 0], 3, 0).reshape(-1, *page.shaped[2:4])
    bits, mode = page.bitspersample, _MODES[page.photometric]
    if planes.dtype.kind == "u" and (bits < 32 or planes.max() >= 2**16):
        planes = (planes >> (bits - 8)).astype(np.uint8)
    bands, count = list(map(Image.fromarray, from_file(planes))), Image.getmodebands(mode)
    image = Image.merge(mode, bands[:count])
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        image = ImageOps.invert(image)
    image.info["icc_profile"] = page.iccprofile
    extra = first(page.extrasamples, None)
    is_multiplied = extra == EXTRASAMPLE.ASSOCALPHA
    # Inks that are multiplied by their alpha lie on white paper already.
    if bands[count:] and extra != EXTRASAMPLE.UNSPECIFIED and not (is_multiplied and count == 4):
        with_alpha = [*in_srgb(image).split(), bands[count]]
        image = Image.merge("RGBa" if is_multiplied else "RGBA", with_alpha).convert("RGBA")
    image.getexif()[Base.Orientation] = page.tags.valueof("Orientation", 1)
    return image
