"""How a table names a photo, and which photo a name in a table means."""

import contextlib
import functools
import os
import re
import unicodedata
import urllib.parse
from pathlib import Path

from ..datasets.photo_names import linked_path

# Readers drop these characters or take them for a row's end. The surrogates stand for bytes that
# are not UTF-8, and a "#0" at the end would be the number of a caption.
_NEEDS_URL = re.compile(r"[\x00-\x1f\ufeff\ud800-\udfff]|\s$|#[\w#-]*$")
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")  # how earlier releases wrote such a byte


class PhotoNames:
    """Names start from the table's folder, so that the table and its photos can move together."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._real_folder = functools.cache(os.path.realpath)
        self.photo_named = functools.cache(self._photo_named)

    def key(self, photo: str) -> str:
        """The same for every way to spell the photo's path."""
        folder, name = os.path.split(photo)
        path = os.path.join(self._real_folder(folder), name)
        return unicodedata.normalize("NFC", os.path.normcase(path))

    def name_of(self, photo: str) -> str:
        name = self._path_to(photo)
        if _NEEDS_URL.search(name):
            return as_url(name)
        return f"./{name}" if re.match(r"[\s#]", name) else name  # or it is trimmed, or a comment

    def _path_to(self, photo: str) -> str:
        folder, file = os.path.split(photo)
        real = os.path.join(self._real_folder(folder), file)
        # Out of a linked folder, ".." leads elsewhere than it seems to. Both readings must agree.
        for target, start in (photo, self._folder), (real, self._real_folder(self._folder)):
            with contextlib.suppress(ValueError):  # on another drive
                name = os.path.relpath(target, start)
                path = os.path.join(self._folder, name)
                if self.key(path) == self.key(os.path.abspath(path)) == self.key(photo):
                    return Path(name).as_posix()
        return Path(real).as_posix()

    def _photo_named(self, name: str) -> str:
        """The path of the first reading that leads to a file, or else of the plainest."""
        name = linked_path(name)
        unescaped = _ESCAPED_BYTE.sub(lambda match: chr(int(match[1], 16)), name)
        spellings = name, unescaped, name.strip().replace("\\", "/")
        paths = [os.path.join(self._folder, spelling) for spelling in spellings]
        return next(filter(os.path.isfile, [*paths, *map(os.path.abspath, paths)]), paths[-1])


def as_url(name: str) -> str:
    r"""A name in plain ASCII.

    >>> as_url("pets/a\nb.jpg")
    'file://./pets/a%0Ab.jpg'
    """
    return "file://./" + urllib.parse.quote(name, errors="surrogateescape")
