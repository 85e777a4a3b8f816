"""A few photos that ship with the package. README.md, beside them, has their credits."""

from pathlib import Path


def sample_photos() -> list[Path]:
    """The paths of the sample photos, which are public domain or CC0."""
    return sorted(Path(__file__).parent.glob("*.jpg"))
