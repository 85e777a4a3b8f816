"""A photo's own colours → sRGB, in which the encoders were trained."""

import re
from functools import lru_cache
from io import BytesIO

import numpy as np
from imagecodecs import cms_profile
from PIL import Image
from PIL.ImageCms import ImageCmsTransform, PyCMSError, buildTransform, createProfile

# The x and y of white, red, green and blue. The numbers are those of ITU-T H.273.
_SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_PRIMARIES = {
    9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    12: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
}
_CURVES: dict = {8: 1.0, 16: "PQ", 18: "HLG"}
# Cameras embed no profile for Adobe RGB. EXIF's InteropIndex is then R03, in either byte order.
_ADOBE_RGB = re.compile(rb"\x02\0\x04\0\0\0R03\0|\0\x02\0\0\0\x04R03\0")
SAME_WITHIN = 3  # levels of 255, on average. The profiles that mean sRGB differ by less


def in_srgb(image: Image.Image) -> Image.Image:
    """An RGB image. Any alpha is dropped."""
    if transform := transform_for(image):
        return transform.apply(image.convert(transform.input_mode))
    return image if image.mode == "RGB" else image.convert("RGB")


def transform_for(image: Image.Image) -> ImageCmsTransform | None:
    """None if it is in sRGB, does not say, or has a broken profile, which browsers ignore too."""
    if not (profile := _profile_of(image)):
        return None
    mode = "L" if profile[16:20] == b"GRAY" and Image.getmodebase(image.mode) == "L" else "RGB"
    return _transform(profile, "CMYK" if image.mode == "CMYK" else mode)


def _profile_of(image: Image.Image) -> bytes | None:
    info = image.info
    codes = info.get("nclx_profile")
    curve = codes and _CURVES.get(codes["transfer_characteristics"])
    if info.get("icc_profile") and not curve:
        return info["icc_profile"]
    if codes:
        return _profile(_PRIMARIES.get(codes["color_primaries"], _SRGB), curve)
    if info.get("gamma") and "srgb" not in info:  # PNG's older way, in which 1/2.2 stands for sRGB
        gamma = round(1 / info["gamma"], 1)
        return _profile(info.get("chromaticity", _SRGB), None if gamma == 2.2 else gamma)
    return cms_profile("adobergb") if _ADOBE_RGB.search(info.get("exif") or b"") else None


@lru_cache(32)
def _profile(primaries: tuple, curve: str | float | None) -> bytes:
    light = _light(np.linspace(0, 1, 256), curve).astype("float32")
    return cms_profile(
        "rgb", whitepoint=primaries[:2], primaries=primaries[2:], transferfunction=light
    )


def _light(level: np.ndarray, curve: str | float | None) -> np.ndarray:
    """From 0 to 1. `curve` is a gamma, one of BT.2100's two for HDR, or None for sRGB's."""
    if curve is None:
        return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    if isinstance(curve, float):
        return level**curve
    if curve == "PQ":  # white paper is 203 cd/m², of 10,000
        root = level ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        light = ratio ** (1 / 0.1593017578125) * 10_000 / 203
    else:  # white paper is at the level 0.75
        upper = (np.exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(level <= 0.5, level**2 / 3, upper) / 0.265
    # Highlights are pressed into the last quarter.
    return np.where(light < 0.75, light, 0.75 + np.tanh(4 * light - 3) / 4)


@lru_cache(32)
def _transform(profile: bytes, mode: str) -> ImageCmsTransform | None:
    try:
        transform = buildTransform(BytesIO(profile), createProfile("sRGB"), mode, "RGB")
    except PyCMSError:
        return None
    probe = Image.frombytes(mode, (64, 64), np.random.default_rng(0).bytes(64 * 64 * 4))
    change = np.asarray(transform.apply(probe), float) - np.asarray(probe.convert("RGB"))
    return transform if abs(change).mean() > SAME_WITHIN else None
