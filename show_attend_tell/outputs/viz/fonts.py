"""Finding installed fonts for the letters that Matplotlib's own lacks, such as Chinese ones."""

import contextlib
import functools
import warnings

import matplotlib
from matplotlib import font_manager


def families_for(text: str) -> list[str]:
    """The usual fonts, and then those to fall back on."""
    paths = dict.fromkeys(_file_with(letter) for letter in text if not _has(_usual(), letter))
    if None in paths:
        warnings.warn(
            "No installed font has all of the caption's letters, so some are drawn as boxes. "
            "Install Noto: on Debian, Ubuntu or Colab, `apt install fonts-noto-cjk` for Chinese, "
            "Japanese and Korean, or `fonts-noto-core` for other scripts.",
            stacklevel=2,
        )
    names = [font_manager.get_font(path).family_name for path in paths if path]
    return [*matplotlib.rcParams["font.family"], *names]


def file_for(word: str) -> str:
    """One font for a whole word."""
    lacking = [letter for letter in word if not _has(_usual(), letter)]
    return (lacking and _file_with(lacking[0])) or _usual()


def _usual() -> str:
    return font_manager.findfont(font_manager.FontProperties())


def _has(path: str, letter: str) -> bool:
    return bool(font_manager.get_font(path).get_char_index(ord(letter)))


@functools.cache
def _file_with(letter: str) -> str | None:
    for path in _installed():
        with contextlib.suppress(OSError, RuntimeError):  # not every font file can be read
            if _has(path, letter):
                _register(path)
                return path
    return None


@functools.cache
def _register(path: str) -> None:
    """Matplotlib's own list may be older than the font."""
    font_manager.fontManager.addfont(path)


@functools.cache
def _installed() -> list[str]:
    """Plain sans-serif faces first. The "last resort" font has a box for every letter."""
    paths = [path for path in font_manager.findSystemFonts() if "lastresort" not in path.lower()]
    return sorted(paths, key=lambda x: ("Sans" not in x, "Regular" not in x, x))
