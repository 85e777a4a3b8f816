"""A picture is stored in another colour space, by that space's equations, and must come back."""

import struct

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageDraw, PngImagePlugin

from show_attend_tell import sample_photos
from show_attend_tell.datasets.photos.reading import decoding_version, read_photo
from tests.helpers.photos import encoded, heif, small_photo

PHOTO = small_photo()
LEVELS = np.asarray(PHOTO) / 255
LIGHT = np.where(LEVELS <= 0.04045, LEVELS / 12.92, ((LEVELS + 0.055) / 1.055) ** 2.4)
# From linear sRGB, as ITU-R BT.2087 and CSS Color 4 give them.
BT_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
P3 = [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]
ADOBE = [[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]]
ADOBE_PROFILE = imagecodecs.cms_profile("adobergb")


def stored(matrix, curve):
    return Image.fromarray(np.rint(255 * curve(LIGHT @ np.array(matrix).T)).astype("uint8"))


def srgb(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def pq(light):
    power = (light * 203 / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(light):
    light = light * 0.265
    upper = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
    return np.where(light <= 1 / 12, np.sqrt(3 * light), upper)


def png(image, **chunks):
    info = PngImagePlugin.PngInfo()
    for name, content in chunks.items():
        info.add(name.encode(), content)
    return encoded(image, "PNG", pnginfo=info)


def assert_is_the_picture(content, picture=PHOTO):
    assert np.abs(read_photo(content) - np.asarray(picture, float)).mean() < 1.6
    assert decoding_version(content) == 2


IN_ADOBE_RGB = stored(ADOBE, lambda light: light ** (1 / 2.2))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_profile_is_applied(kind, mode):
    image = IN_ADOBE_RGB.convert("RGB" if kind == "JPEG" else mode)
    best = {"JPEG": {"subsampling": 0}, "AVIF": {"subsampling": "4:4:4"}}.get(kind, {})
    best |= {} if kind == "TIFF" else {"quality": 100, "lossless": True}
    assert_is_the_picture(encoded(image, kind, icc_profile=ADOBE_PROFILE, **best))


def test_a_camera_names_adobe_rgb_in_its_exif():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 65535, ExifTags.IFD.Interop: {1: "R03"}}
    assert_is_the_picture(encoded(IN_ADOBE_RGB, "JPEG", exif=exif, quality=100, subsampling=0))


@pytest.mark.parametrize("depth", ["uint8", "uint16"])
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_a_grey_profile_is_applied(kind, depth):
    grey = np.rint(LIGHT[..., 1] ** (1 / 1.5) * np.iinfo(depth).max).astype(depth)
    profile = imagecodecs.cms_profile("gray", gamma=1.5)
    content = encoded(Image.fromarray(grey), kind, icc_profile=profile)
    assert_is_the_picture(content, PHOTO.getchannel("G").convert("RGB"))


def test_a_png_s_gamma_is_applied():
    content = png(
        stored(np.eye(3), lambda light: light ** (1 / 1.5)), gAMA=struct.pack(">I", 66667)
    )
    assert_is_the_picture(content)


@pytest.mark.parametrize(
    ("matrix", "curve", "codes"),
    [(BT_2020, pq, (9, 16)), (BT_2020, hlg, (9, 18)), (P3, pq, (12, 16)), (P3, srgb, (12, 13))],
)
def test_hdr_and_wide_gamuts_that_are_given_by_their_codes(matrix, curve, codes):
    image = stored(matrix, curve)
    assert_is_the_picture(png(image, cICP=bytes([*codes, 0, 1])))
    named = dict(zip(["color_primaries", "transfer_characteristics"], codes, strict=True))
    assert_is_the_picture(heif(image, quality=-1, chroma=444, matrix_coefficients=0, **named))
    avif = imagecodecs.avif_encode(np.asarray(image), 100, primaries=codes[0], transfer=codes[1])
    assert_is_the_picture(bytes(avif))


def test_hdr_s_highlights_keep_their_order():
    ramp = np.rint(255 * pq(np.array([[0.7, 0.85, 1, 1.3, 20]]))).astype("uint8")
    greys = read_photo(png(Image.fromarray(ramp), cICP=bytes([9, 16, 0, 1])))[0, :, 0]
    assert list(greys) == sorted(set(greys))


def test_what_is_in_srgb_keeps_its_very_pixels_and_its_cached_grid():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    primaries = struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
    for content in (
        encoded(PHOTO, "PNG", icc_profile=profile),
        encoded(PHOTO, "PNG", icc_profile=b"broken"),
        encoded(PHOTO, "PNG", icc_profile=imagecodecs.cms_profile("gray", gamma=1.5)),
        png(PHOTO, gAMA=struct.pack(">I", 45455), cHRM=primaries),
        png(PHOTO, cICP=bytes([1, 13, 0, 1])),
    ):
        np.testing.assert_array_equal(read_photo(content), PHOTO)
        assert decoding_version(content) == 1
    assert {decoding_version(path) for path in sample_photos()} == {1}


def drawn(fill, outline=None, box=(15, 10, 45, 30), mark=None):
    image = Image.new("RGBA", (60, 40))
    ImageDraw.Draw(image).rounded_rectangle(box, 4, fill, outline)
    if mark:
        ImageDraw.Draw(image).rectangle((2, 5, 12, 35), mark)
    return image


@pytest.mark.parametrize(
    "logo",
    [drawn("white"), drawn("#eeeeee"), drawn("#ffffff60"), drawn("white", mark="black")],
)
@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "GIF"])
def test_a_white_logo_can_be_seen(logo, kind):
    content = encoded(logo, kind, lossless=True)
    pixels = read_photo(content).astype(int)
    assert (pixels[20, 30] - pixels[2, 55]).min() > 60
    assert pixels[2, 55].min() > 50  # so that black parts show too
    assert decoding_version(content) == 2


def test_transparency_in_16_bit_grey():
    deep = np.where(np.asarray(drawn("white"))[..., 3], 65535, 65000).astype("uint16")
    pixels = read_photo(encoded(Image.fromarray(deep), "PNG", transparency=65000))
    assert (pixels[20, 30, 0], pixels[0, 0, 0]) == (255, 64)


EVERY_LEVEL = np.dstack([*[np.indices((256, 256))[0]] * 3, np.indices((256, 256))[1]])


@pytest.mark.parametrize(
    "picture",
    [
        drawn("red"),
        drawn("yellow"),
        drawn("white", outline="black"),
        drawn("black", outline="white"),
        drawn("white", box=(0, 0, 59, 39)),
        Image.fromarray(EVERY_LEVEL.astype("uint8")),
    ],
)
def test_all_else_lies_on_white(picture):
    white = Image.new("RGBA", picture.size, "white")
    expected = Image.alpha_composite(white, picture).convert("RGB")
    np.testing.assert_array_equal(read_photo(encoded(picture, "PNG")), expected)
