"""A photo's own colours → sRGB, in which the encoders were trained."""

import functools
import io

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageCms

# The x and y of white, red, green and blue. The numbers are those of ITU-T H.273.
_SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_ADOBE_RGB = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_PRIMARIES = {
    9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    12: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
}
_CURVES: dict[int | None, str | float] = {8: 1.0, 16: "PQ", 18: "HLG"}
SAME_WITHIN = 3  # levels of 255, on average. The profiles that mean sRGB differ by less
KNEE = 0.75  # of the light of white paper. From here, HDR's highlights are pressed together


def in_srgb(image: Image.Image) -> Image.Image:
    """An RGB image. Any alpha is dropped."""
    if transform := transform_for(image):
        return transform.apply(image.convert(transform.input_mode))
    return image if image.mode == "RGB" else image.convert("RGB")


def transform_for(image: Image.Image) -> ImageCms.ImageCmsTransform | None:
    """None if it is in sRGB, does not say, or has a broken profile, which browsers ignore too."""
    if not (profile := _profile_of(image)):
        return None
    mode = "L" if profile[16:20] == b"GRAY" and Image.getmodebase(image.mode) == "L" else "RGB"
    return _transform(profile, "CMYK" if image.mode == "CMYK" else mode)


def _profile_of(image: Image.Image) -> bytes | None:
    info = image.info
    codes = info.get("nclx_profile") or {}
    curve = _CURVES.get(codes.get("transfer_characteristics"))
    if info.get("icc_profile") and not curve:
        return info["icc_profile"]
    if codes:
        return _profile(_PRIMARIES.get(codes["color_primaries"], _SRGB), curve)
    if info.get("gamma") and "srgb" not in info:  # PNG's older way, in which 1/2.2 stands for sRGB
        gamma = round(1 / info["gamma"], 1)
        return _profile(info.get("chromaticity", _SRGB), None if gamma == 2.2 else gamma)
    if b"R03\0" in info.get("exif", b"") and _interoperability(image) == "R03":  # as cameras say it
        return _profile(_ADOBE_RGB, 2.2)
    return None


def _interoperability(image: Image.Image) -> str | None:
    try:
        return image.getexif().get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
    except (KeyError, SyntaxError, TypeError, ValueError):
        return None


@functools.lru_cache(32)
def _profile(primaries: tuple[float, ...], curve: str | float | None) -> bytes:
    light = _light(np.linspace(0, 1, 256), curve).astype(np.float32)
    return imagecodecs.cms_profile(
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
    return np.where(light < KNEE, light, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)))


@functools.lru_cache(32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        srgb = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    probe = Image.frombytes(mode, (64, 64), np.random.default_rng(0).bytes(64 * 64 * 4))
    change = np.asarray(transform.apply(probe), float) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).mean() > SAME_WITHIN else None
