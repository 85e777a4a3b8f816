"""A file for each photo, beside it or in a folder of its own: text, JSON or XMP."""

import re
from collections.abc import Iterable
from os.path import abspath
from pathlib import Path
from typing import Any

from ...support.errors import InputError
from ..cells import NamedPhoto, is_sentence
from ..dataset import SPLITS, split_name
from ..grouping import grouped
from ..listing import Paths, list_files
from ..names import caption_rank, split_in, split_of_folder
from ..photo_names import EXTENSION, VIDEO_OR_RAW
from ..photos.reading import SUFFIXES
from ..read_options import ReadOptions
from ..table import Table
from .text import MAX_SIDECAR_BYTES, read_json, read_text
from .xmp import Xmp

TEXT, METADATA = (".txt", ".caption"), (".json", ".xmp")

# Google Takeout's file for dog(1).jpg is dog.jpg.supplemental-metadata(1).json, cut short.
_LIBRARY_STEM = rf"(?i)^(.+)({EXTENSION}|{VIDEO_OR_RAW})(?:\.[a-z-]*)?(\(\d+\))?"
_TAKEOUT = re.compile(rf"{_LIBRARY_STEM}$")
_OF_A_LIBRARY = re.compile(rf"{_LIBRARY_STEM}\.(json|xmp)")  # a sidecar even if its photo is absent
_TAKEOUT_LENGTH = 46
_PARAGRAPHS = re.compile(r"\S[^\S\n]*\n\s*\n\s*\S|\n(#+ |\*\*|[*•-] )")


class Sidecars:
    """The `files` of a folder that are named after its photos, or after those of `--images`."""

    def __init__(self, folder: Path, files: Paths, options: ReadOptions) -> None:
        root, photos = folder, _ending_in(SUFFIXES, files)
        if options.images and not photos:
            root, photos = options.images, _ending_in(SUFFIXES, list_files(options.images))
        self._folder, self._root, self._photos = folder, root, photos
        self._encoding, self._albums = options.encoding, {photo.parent for photo in photos}
        self._named = grouped(
            (name.casefold(), photo)
            for photo in photos
            for name in {photo.name, photo.stem, photo.name[:_TAKEOUT_LENGTH]}
        )
        self.files = {
            file: own
            for file in _ending_in(TEXT + METADATA, files)
            if (own := self._photos_of(file)) or _OF_A_LIBRARY.fullmatch(file.name)
        }

    def tables(self, suffixes: tuple) -> list[Table]:
        """One for each kind: the text beside the photos, a folder such as `captions/`, `xmp`..."""
        # The last for a photo counts: dog.caption beats dog.txt, and so does dog.jpg.txt.
        files = _ending_in(suffixes, self.files)
        files.sort(key=lambda file: (_suffix(file) == ".caption", len(file.name)))
        kinds = grouped(
            (self._kind(x, photo), (photo, x)) for x in files for photo in self.files[x]
        )
        return [self._table(kind, dict(kinds[kind])) for kind in sorted(kinds)]

    def _photos_of(self, file: Path) -> Paths:
        """Of the photos with its name, those whose folder is most like its own."""
        stem = file.stem.casefold()
        if _suffix(file) == ".json":
            stem = _TAKEOUT.sub(r"\1\3\2", stem)
        albums = grouped((photo.parent, photo) for photo in self._named.get(stem, []))
        # captions.txt is a table, and a library's file is about no photo of another album.
        is_in_album = _suffix(file) in METADATA and file.parent in self._albums
        if (
            not albums
            or file.parent in albums
            or caption_rank(stem)
            or split_name(stem)
            or is_in_album
        ):
            return albums.get(file.parent, [])
        own = _meanings(file.parent, self._folder)
        likeness = grouped((len(own & _meanings(album, self._root)), album) for album in albums)
        album, *others = likeness[max(likeness)]
        return [] if others else albums[album]

    def _kind(self, file: Path, photo: Path) -> str:
        own = _meanings(file.parent, self._folder).difference(
            _meanings(photo.parent, self._root), SPLITS
        )
        return "/".join(sorted(own)) or ("sidecars" if _suffix(file) in TEXT else _suffix(file)[1:])

    def _table(self, kind: str, files: dict[Path, Path]) -> Table:
        suffixes = sorted(set(map(_suffix, files.values())))
        table = Table(self._folder, "sidecar", "file", f"{kind}, {' and '.join(suffixes)}")
        table.is_metadata = ".json" in suffixes
        values = {}
        for photo, file in files.items():
            try:
                values[photo] = _read(file, self._encoding, table)
            except InputError as error:
                table.faults.append(str(error))
        table.fill(
            (files.get(photo, photo).name, x if type(x := values.get(photo)) is dict else {kind: x})
            for photo in self._photos
        )
        root, paths = abspath(self._root), [x.relative_to(self._root) for x in self._photos]
        table.columns["image"] = [NamedPhoto(path.as_posix(), root) for path in paths]
        if any(splits := [split_of_folder(*path.parent.parts) for path in paths]):
            table.columns["split"] = [split or "train" for split in splits]
        return table


def _read(file: Path, encoding: str | None, table: Table) -> Any:
    if _suffix(file) == ".xmp":
        return Xmp(file).description() or None
    if _suffix(file) == ".json":
        value = read_json(file, encoding)
        return value[0] if type(value) is list and len(value) == 1 else value  # as exiftool's
    text = read_text(file, encoding, limit=MAX_SIDECAR_BYTES)
    if not table.notices and _PARAGRAPHS.search(text):
        table.warn(
            f"some files, such as {file.name}, have paragraphs. Each line is read as a caption of "
            "its own, so put a long caption on one line"
        )
    lines = text.split("\n")
    # Among .caption files, a .txt may hold only tags.
    may_be_tags = ".caption" in table.part and _suffix(file) == ".txt"
    return None if may_be_tags and not any(map(is_sentence, lines)) else lines


def _suffix(file: Path) -> str:
    return file.suffix.lower()


def _ending_in(suffixes: tuple, files: Iterable[Path]) -> Paths:
    return [file for file in files if _suffix(file) in suffixes]


def _meanings(folder: Path, root: Path) -> set[str]:
    """The steps to a folder, with "val" for any name of that split."""
    return {split_in([step]) or step for step in folder.relative_to(root).parts}
