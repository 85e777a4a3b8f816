"""The graph reads a file as Pillow does, or says why not, and does not raise."""

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from show_attend_tell.datasets.photos.reading import read_photo
from show_attend_tell.serving.images import load_image
from tests.helpers.photos import encoded, png_with_xmp, small_photo, stored_turned

PHOTO = small_photo()
SEE_THROUGH = PHOTO.copy()
SEE_THROUGH.putalpha(Image.linear_gradient("L").resize(PHOTO.size))
GREY_16 = Image.fromarray(np.asarray(PHOTO.convert("L")).astype(np.uint16) * 257)

XMP_FORMS = ['<rdf:Description tiff:Orientation="6"/>', "<tiff:Orientation>6</tiff:Orientation>"]

FILES = {
    **{f"jpeg {mode}": encoded(PHOTO.convert(mode), "JPEG") for mode in ("RGB", "L", "CMYK")},
    "progressive": encoded(PHOTO, "JPEG", progressive=True),
    "jpeg with a trailer": encoded(PHOTO, "JPEG") + b"motion photo",
    **{f"png {mode}": encoded(PHOTO.convert(mode), "PNG") for mode in ("RGB", "L", "P", "1")},
    **{f"png {mode}": encoded(SEE_THROUGH.convert(mode), "PNG") for mode in ("RGBA", "LA")},
    "png 16-bit": encoded(GREY_16, "PNG"),
    "png with a clear colour": encoded(PHOTO.quantize(8), "PNG", transparency=2),
    "png 4-bit": encoded(PHOTO.quantize(8), "PNG"),
    "one pixel": encoded(PHOTO.resize((1, 1)), "PNG"),
    "gif with a newline after it": encoded(PHOTO, "GIF") + b"\n",
    "gif with a comment and padding": encoded(PHOTO, "GIF", comment=b"\0;" * 200) + bytes(99),
    "gif": encoded(PHOTO, "GIF"),
    "gif with a clear colour": encoded(PHOTO.quantize(8), "GIF", transparency=2),
    "animated gif": encoded(PHOTO, "GIF", save_all=True, append_images=[small_photo(1)]),
    "webp": encoded(PHOTO, "WEBP"),
    "webp with alpha": encoded(SEE_THROUGH, "WEBP", lossless=True),
}
for kind, orientations in (("JPEG", range(1, 9)), ("PNG", [6]), ("WEBP", [8])):
    for orientation in orientations:
        stored, exif = stored_turned(PHOTO, orientation)
        FILES[f"{kind} turned {orientation}"] = encoded(stored, kind, exif=exif)
for number, xmp in enumerate(XMP_FORMS):
    stored, _ = stored_turned(PHOTO, 6)
    for kind in ("JPEG", "WEBP"):
        FILES[f"{kind} turned in XMP {number}"] = encoded(stored, kind, xmp=xmp.encode())
    FILES[f"PNG turned in XMP {number}"] = png_with_xmp(stored, xmp)
LOGO = Image.new("RGBA", PHOTO.size)
LOGO.paste("white", (10, 10, 40, 30))
for kind in ("PNG", "GIF", "WEBP"):
    FILES[f"white logo in {kind}"] = encoded(LOGO, kind, lossless=True)
FILES["EXIF wins over XMP"] = encoded(
    PHOTO, "JPEG", xmp=XMP_FORMS[0].encode(), exif=stored_turned(PHOTO, 1)[1]
)
FILES["png with 2 MB of XMP"] = png_with_xmp(PHOTO, "<x/>" * 500_000, zip=True)


@pytest.fixture(scope="module")
def load(captioner):
    signature = [tf.TensorSpec([], tf.string)]
    return tf.function(
        lambda x: load_image(x, captioner.encoder.image_size, 10_000), signature, autograph=False
    )


@pytest.mark.parametrize("name", FILES)
def test_pixels_equal_python_s(name, load, captioner):
    pixels, error = load(FILES[name])
    assert error == b""
    np.testing.assert_allclose(pixels, captioner.encoder.resize(read_photo(FILES[name])), atol=1.5)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP"])
def test_a_file_cut_anywhere_or_too_large_gets_a_reason(kind, load):
    whole = encoded(PHOTO, kind)
    for size in [*range(40), *range(40, len(whole), 37)]:
        assert load(whole[:size])[1] != b"", size
    assert b"more than 10,000 pixels" in load(encoded(PHOTO.resize((101, 100)), kind))[1].numpy()


def test_a_png_whose_sides_are_past_any_limit_gets_a_reason(load):
    whole = FILES["png RGB"]
    assert load(whole[:16] + b"\xff" * 8 + whole[24:])[1] != b""


def test_xmp_does_turn_a_photo():
    assert read_photo(FILES["JPEG turned in XMP 0"]).shape == (40, 60, 3)


def test_other_formats_get_a_reason(load):
    animated = encoded(PHOTO, "WEBP", save_all=True, append_images=[small_photo(1)])
    assert b"not supported" in load(animated)[1].numpy()
    assert b"not a JPEG" in load(encoded(PHOTO, "BMP"))[1].numpy()
