import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFile

from show_attend_tell import InputError
from show_attend_tell.datasets.photos.reading import MAX_FILE_BYTES, read_photo, read_upright
from tests.helpers import FIXTURES
from tests.helpers.photos import encoded, heif, png_with_xmp, small_photo, stored_turned

PALETTE = small_photo().quantize(64)
PHOTO = PALETTE.convert("RGB")
GREY = PHOTO.convert("L")


def lossless_forms():
    pixels = np.asarray(PHOTO)
    yield from (
        pixels,
        pixels / 255,
        pixels.astype("float32"),
        pixels.astype("uint16") * 257,
        PHOTO,
    )
    yield from (encoded(PHOTO, kind) for kind in ("PNG", "TIFF", "BMP"))
    yield from (encoded(PALETTE, kind) for kind in ("PNG", "GIF", "BMP"))
    yield encoded(PHOTO.convert("RGBA"), "PNG")
    yield from (png_with_xmp(PHOTO, "<x/>" * 500_000, zip=zipped) for zipped in (True, False))
    yield encoded(PHOTO.convert("CMYK"), "TIFF")
    for orientation in range(1, 9):
        stored, exif = stored_turned(PHOTO, orientation)
        yield from (
            encoded(stored, kind, exif=exif, lossless=True) for kind in ("PNG", "WEBP", "TIFF")
        )
    yield heif(PHOTO, quality=-1, chroma=444, matrix_coefficients=0)


def test_one_photo_saved_losslessly_in_any_way_gives_one_caption(captioner, tmp_path):
    misnamed = tmp_path / "ünï <b>'s.jpg"
    misnamed.write_bytes(encoded(PHOTO, "PNG"))
    forms = [*lossless_forms(), misnamed, str(misnamed)]
    for form in forms:
        np.testing.assert_array_equal(read_photo(form), PHOTO)
    captions = captioner.caption([*forms, small_photo(2)])
    assert len({(c.text, round(c.score, 3)) for c in captions}) == 2


def test_grey_in_8_and_16_bits_and_transparency():
    deep = Image.fromarray(np.asarray(GREY).astype("uint16") * 257)
    for form in (
        encoded(GREY, "PNG"),
        encoded(deep, "PNG"),
        encoded(deep, "TIFF"),
        np.asarray(GREY),
    ):
        np.testing.assert_array_equal(read_photo(form), GREY.convert("RGB"))
    assert (read_photo(Image.new("LA", (2, 2), (0, 0))) == 255).all()


# A clip, as Samsung's phones append one. Its bytes look like JPEG's markers.
CLIP = b"\0\0\1\x0aImage_UTC_Data\0\0\0\x18ftypmp42\xff\x8b\1\xff\xd8\xff\xd9\xff\xcdSEFT"


@pytest.mark.parametrize("trailer", [b"", CLIP, b"\xff\x8b" + CLIP], ids=range(3))
@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}, {"subsampling": 0}])
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(trailer, options):
    stored, exif = stored_turned(PHOTO.resize((400, 120)), 6)
    whole = encoded(stored, "JPEG", exif=exif, comment=encoded(GREY, "JPEG"), **options)
    np.testing.assert_array_equal(read_photo(whole[:-2] + trailer), read_photo(whole))
    with pytest.raises(InputError, match="damaged"):
        read_photo(whole[:-400] + trailer)


def test_a_progressive_jpeg_that_is_cut_off_is_damaged():
    with pytest.raises(InputError, match="damaged"):
        read_photo(encoded(PHOTO, "JPEG", progressive=True)[:-50])


def png_of_size(width, height):
    content = encoded(PHOTO, "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.parametrize(
    ("photo", "message"),
    [
        (b"", "empty"),
        (b"<html>", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not an image"),
        (encoded(PHOTO, "JPEG")[:-200], "damaged"),
        (png_of_size(17_000, 17_000), "past the limit of 250,000,000 pixels"),
        (png_of_size(99_000, 99_000), "past the limit of 250,000,000 pixels"),
        (np.full((4, 4, 3), -1.0), "not normalised"),
        (np.full((4, 4, 3), np.nan), "its values run from nan"),
        (np.zeros((3, 9, 9)), "height, width"),
        ("nowhere.jpg", "nowhere.jpg: no such file"),
    ],
    ids=range(10),
)
def test_what_cannot_be_read_says_why(photo, message):
    with pytest.raises(InputError, match=message):
        read_photo(photo)


def test_huge_and_endless_files_are_refused_unread(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    os.mkfifo(tmp_path / "pipe.jpg")
    for name, message in (("huge.jpg", "past the limit"), ("pipe.jpg", "not a regular file")):
        with pytest.raises(InputError, match=message):
            read_photo(tmp_path / name)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_camera_s_photo_is_read_past_pillow_s_own_limit(kind, monkeypatch):
    content = encoded(PHOTO, kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_photo(content).shape == (40, 60, 3)
    with pytest.raises(InputError, match="exceeds limit of 200 pixels"):
        read_photo(encoded(PHOTO, "BMP"))


HOST = """
import csv, sys, warnings, numpy, imagecodecs
from PIL import Image, ImageFile, PngImagePlugin
Image.init()
def settings():
    limits = Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK, csv.field_size_limit()
    return limits, ImageFile.LOAD_TRUNCATED_IMAGES, list(warnings.filters), list(Image.OPEN)
before = settings()
import show_attend_tell as sat
from show_attend_tell.datasets.photos.reading import read_photo
read_photo(sat.load_dataset(sys.argv[1])["train"][0].photo)
assert settings() == before
"""


def test_the_host_s_settings_stay_as_they_are(tmp_path):
    (tmp_path / "a.heic").write_bytes(heif(PHOTO))
    (tmp_path / "a.csv").write_text("image,caption\na.heic,['A cat sits here']")
    subprocess.run([sys.executable, "-c", HOST, tmp_path], check=True)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_large_photo_is_shrunk_as_it_is_read_and_keeps_its_size(kind, monkeypatch):
    monkeypatch.setattr("show_attend_tell.datasets.photos.reading.LARGE_PIXELS", 100_000)
    monkeypatch.setattr("show_attend_tell.datasets.photos.reading.REDUCED_SIDE", 100)
    decoded, load = set(), ImageFile.ImageFile.load
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda x: decoded.add(x.size) or load(x))
    large = PHOTO.resize((600, 400))
    stored, exif = stored_turned(large, 6)
    image, size = read_upright(encoded(stored, kind, exif=exif))
    pixels = np.asarray(image)
    assert (size, len(pixels), pixels.shape[1] <= 150) == ((600, 400), 100, True)
    assert np.abs(pixels - np.float32(large.resize(pixels.shape[1::-1]))).mean() < 4
    assert (decoded == {(100, 150)}) == (kind == "JPEG")


@pytest.mark.parametrize(
    "scale", [lambda x: x / 255 / 255, lambda x: x.astype("uint16"), lambda x: x // 128]
)
def test_an_array_that_was_scaled_twice_gets_a_warning(scale):
    with pytest.warns(UserWarning, match="array is almost black"):
        read_photo(scale(np.asarray(PHOTO)))


@pytest.mark.filterwarnings("error")
def test_a_dark_or_wholly_black_array_gets_none():
    assert read_photo(np.asarray(PHOTO) / 255 / 20).max() > 2
    assert not read_photo(np.zeros((4, 4, 3))).any()


@pytest.mark.parametrize("case", sorted((FIXTURES / "photo_cases").iterdir()), ids=lambda x: x.name)
def test_a_photo_that_was_misread_looks_like_its_reference(case):
    [photo] = set(case.iterdir()) - {case / "reference.png"}
    with Image.open(case / "reference.png") as reference:
        assert np.abs(read_photo(photo) - np.float32(reference.convert("RGB"))).mean() < 4
