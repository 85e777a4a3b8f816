"""Every layout of TIFF gives the picture that was put into it, or a refusal that says why."""

import io
import shutil
import subprocess

import numpy as np
import pytest
import tifffile

from show_attend_tell import InputError
from show_attend_tell.datasets.photos.reading import read_photo, read_upright
from tests.helpers.photos import encoded, small_photo, stored_turned

PHOTO = small_photo()
RGB, GREY = np.asarray(PHOTO), np.asarray(PHOTO.convert("L"))
ALPHA = np.broadcast_to(np.arange(60, dtype="uint8") * 4, GREY.shape)
DEPTHS = {
    "uint8": lambda x: x,
    "uint16": lambda x: x.astype("uint16") * 257,
    "uint32": lambda x: x.astype("uint32") * 0x01010101,
    "float16": lambda x: (x / 255).astype("float16"),
    "float32": lambda x: (x / 255).astype("float32"),
    "float64": lambda x: x / 255,
}


def over_white(pixels):
    return 255 - (255 - np.atleast_3d(pixels)) * (ALPHA[..., None] / 255)


# The samples, how the file describes them, and the picture.
KINDS = {
    "grey": ([GREY], {"photometric": "minisblack"}, GREY),
    "negative": ([255 - GREY], {"photometric": "miniswhite"}, GREY),
    "grey and alpha": (
        [GREY, ALPHA], {"photometric": "minisblack", "extrasamples": [2]}, over_white(GREY)
    ),
    "rgb": ([RGB], {"photometric": "rgb"}, RGB),
    "rgb and infrared": ([RGB, ALPHA], {"photometric": "rgb", "extrasamples": [0]}, RGB),
    "rgba": ([RGB, ALPHA], {"photometric": "rgb", "extrasamples": [2]}, over_white(RGB)),
    "multiplied": (
        [np.rint(RGB * (ALPHA[..., None] / 255)).astype("uint8"), ALPHA],
        {"photometric": "rgb", "extrasamples": [1]},
        over_white(RGB),
    ),
    "cmyk": ([255 - RGB, 0 * GREY], {"photometric": "separated"}, RGB),
    "cmyk and alpha": (
        [255 - RGB, 0 * GREY, ALPHA],
        {"photometric": "separated", "extrasamples": [2]},
        over_white(RGB),
    ),
}  # fmt: skip


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def distance(photo, picture):
    return np.abs(read_photo(photo) - np.atleast_3d(picture).astype(float))


@pytest.mark.parametrize("depth", DEPTHS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_at_every_depth_in_every_layout(kind, depth):
    parts, description, picture = KINDS[kind]
    samples = DEPTHS[depth](np.dstack(parts))
    for layout in (
        {"rowsperstrip": 7},
        {"tile": (16, 32), "byteorder": ">"},
        {"compression": "lzw", "byteorder": ">"},
        {"compression": "zlib", "bigtiff": True},
    ):
        stored = {"contig": samples, "separate": np.moveaxis(samples, 2, 0)}
        for planes, data in stored.items() if samples.shape[2] > 1 else [(None, samples[..., 0])]:
            content = tiff(data, planarconfig=planes, **description, **layout)
            assert distance(content, picture).max() <= (2 if "extrasamples" in description else 0)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["L", "P", "1", "RGB", "CMYK"])
@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_a_turned_file_stands_upright(orientation, mode, compression, tmp_path):
    picture = PHOTO.convert(mode)
    stored, exif = stored_turned(picture, orientation)
    stored.save(tmp_path / "a.tif", exif=exif, compression=compression)
    pixels, size = read_upright(tmp_path / "a.tif")
    np.testing.assert_array_equal(pixels, picture.convert("RGB"))
    assert size == picture.size


@pytest.mark.skipif(not shutil.which("convert-im6"), reason="needs ImageMagick")
@pytest.mark.parametrize(
    ("options", "within"),
    [
        ("-depth 10", 1),
        ("-depth 12 -compress lzw", 1),
        ("-depth 14 -interlace plane", 1),
        ("-depth 16 -interlace plane -compress zip -endian msb", 0.1),
        ("-depth 32 -define quantum:format=floating-point -compress zip", 0.1),
        ("-colorspace Lab -depth 8", 4),
        ("-colorspace YCbCr -compress lzw", 8),
        ("-compress jpeg -quality 95", 3),
        ("-compress jpeg -quality 95 -interlace plane", 3),
        ("-type palette", 6),
    ],
)
def test_what_imagemagick_writes(options, within):
    command = ["convert-im6", "png:-", *options.split(), "tiff:-"]
    done = subprocess.run(command, input=encoded(PHOTO, "PNG"), capture_output=True, check=True)
    assert distance(done.stdout, RGB).mean() < within


def raw_file():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(RGB[::8, ::8], subfiletype=1, subifds=1)
        writer.write(DEPTHS["uint16"](GREY), photometric="cfa")
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (raw_file(), "a thumbnail, as a camera's raw file"),
        (tiff(DEPTHS["uint16"](GREY), photometric="cfa"), "16-bit CFA"),
        (tiff(DEPTHS["uint16"](RGB), photometric="cielab"), "16-bit CIELAB"),
        (tiff(np.moveaxis(RGB, 2, 0), photometric="ycbcr", planarconfig="separate"), "YCBCR"),
        (tiff(np.where(RGB > 240, 40, RGB / 255).astype("float32"), photometric="rgb"), "HDR"),
        (tiff(GREY.astype("int16") * 10 - 1000), "its values run from -"),
        (tiff(RGB)[:-500], "damaged"),
        (tiff(RGB, compression="lzw")[:-500], "damaged"),
        (tiff(RGB, compression="zlib", rowsperstrip=4)[:-900], "damaged"),
    ],
    ids=range(9),
)
def test_what_cannot_be_shown_rightly_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_photo(content)
