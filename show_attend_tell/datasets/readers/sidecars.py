"""A file for each photo, beside it or in a folder of its own: text, JSON or XMP."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...support.errors import InputError
from ..cells import NamedPhoto, is_sentence
from ..dataset import split_name
from ..names import caption_rank, split_in, split_of_folder
from ..photo_names import EXTENSION, VIDEO_OR_RAW
from ..table import Table
from .text import MAX_SIDECAR_BYTES, read_json, read_text
from .xmp import read_description

TEXT, METADATA = (".txt", ".caption"), (".json", ".xmp")

# Google Takeout's file for dog(1).jpg is dog.jpg.supplemental-metadata(1).json, cut short.
_TAKEOUT = re.compile(rf"(.+)({EXTENSION}|{VIDEO_OR_RAW})(?:\.[a-z-]*)?(\(\d+\))?")
_TAKEOUT_LENGTH = 46
_PARAGRAPHS = re.compile(r"\S[^\S\n]*\n\s*\n\s*\S|\n(#+ |\*\*|[*•-] )")


class Sidecars:
    """The files of `folder` that are named after the photos, whose paths are under `root`."""

    def __init__(self, folder: Path, files: list[Path], root: Path, photos: list[Path]) -> None:
        self._folder, self._root, self._photos = folder, root, photos
        self._albums = {photo.parent for photo in photos}
        self._named: dict[str, list[Path]] = {}
        for photo in photos:
            for name in dict.fromkeys((photo.name, photo.stem, photo.name[:_TAKEOUT_LENGTH])):
                self._named.setdefault(name.casefold(), []).append(photo)
        self.files = dict.fromkeys(
            file
            for file in files
            if (_is(file, METADATA) and _TAKEOUT.fullmatch(file.stem.lower()))  # photo or none
            or (_is(file, TEXT + METADATA) and self._photos_of(file))
        )

    def tables(self, suffixes: tuple[str, ...], encoding: str | None) -> Iterator[Table]:
        """One for each kind: the text beside the photos, a folder such as `captions/`, `xmp`..."""
        kinds: dict[str, dict[Path, Path]] = {}
        # dog.caption comes before dog.txt, and so does dog.jpg.txt.
        for file in sorted(self.files, key=lambda x: (not _is(x, ".caption"), -len(x.name))):
            for photo in (photos := self._photos_of(file) if _is(file, suffixes) else []):
                if photo.parent != photos[0].parent:
                    raise InputError(
                        f"{file} could be about {photos[0]} or {photo}. Put it beside its photo"
                    )
                own = [x for x in _steps(file, self._folder) if x not in _steps(photo, self._root)]
                beside = "sidecars" if _is(file, TEXT) else file.suffix[1:].lower()
                kind = "/".join(folder for folder in own if not split_in([folder])) or beside
                kinds.setdefault(kind, {}).setdefault(photo, file)
        return (self._table(kind, kinds[kind], encoding) for kind in sorted(kinds))

    def _photos_of(self, file: Path) -> list[Path]:
        """Of the photos with its name, those whose folders are most like its own."""
        stem = file.stem.casefold()
        if _is(file, ".json") and (takeout := _TAKEOUT.fullmatch(stem)):
            stem = takeout.expand(r"\1\3\2")
        photos = self._named.get(stem, [])
        beside = [photo for photo in photos if photo.parent == file.parent]
        # captions.txt is a table, and a library's file is about no photo of another album.
        is_table = caption_rank(stem) is not None or split_name(stem)
        if beside or is_table or (_is(file, METADATA) and file.parent in self._albums):
            return beside
        own = _meanings(file, self._folder)
        likeness = {photo: len(own & _meanings(photo, self._root)) for photo in photos}
        return [photo for photo in photos if likeness[photo] == max(likeness.values())]

    def _table(self, kind: str, files: dict[Path, Path], encoding: str | None) -> Table:
        suffixes = sorted({file.suffix.lower() for file in files.values()})
        table = Table(self._folder, "sidecar", f"{kind}, {' and '.join(suffixes)}", "file")
        table.is_metadata = ".json" in suffixes
        records: dict[Path, Any] = {}
        for photo, file in files.items():
            try:
                value = _read(file, encoding, table, among_captions=".caption" in suffixes)
                records[photo] = value if isinstance(value, dict) else {kind: value}
            except InputError as error:
                table.faults.append(str(error))
        places = [files.get(photo, photo).name for photo in self._photos]
        table.fill([records.get(photo, {}) for photo in self._photos], places)
        root, paths = os.path.abspath(self._root), [x.relative_to(self._root) for x in self._photos]
        table.columns["image"] = [NamedPhoto(path.as_posix(), root) for path in paths]
        splits = [next(filter(None, map(split_of_folder, x.parts[:-1])), None) for x in paths]
        if any(splits):
            table.columns["split"] = [split or "train" for split in splits]
        return table


def _read(file: Path, encoding: str | None, table: Table, among_captions: bool) -> Any:
    if _is(file, ".xmp"):
        return read_description(file)
    if _is(file, ".json"):
        value = read_json(file, encoding)
        return value[0] if isinstance(value, list) and len(value) == 1 else value  # as exiftool's
    text = read_text(file, encoding, limit=MAX_SIDECAR_BYTES)
    if not table.notices and _PARAGRAPHS.search(text):
        table.warn(
            f"some files, such as {file.name}, have paragraphs. Each line is read as a caption of "
            "its own, so put a long caption on one line"
        )
    lines = text.split("\n")
    has_only_tags = among_captions and _is(file, ".txt") and not any(map(is_sentence, lines))
    return None if has_only_tags else lines


def _is(file: Path, suffixes: str | tuple[str, ...]) -> bool:
    return file.name.lower().endswith(suffixes)


def _steps(file: Path, root: Path) -> tuple[str, ...]:
    return file.parts[len(root.parts) : -1]


def _meanings(file: Path, root: Path) -> set[str]:
    return {split_in([folder]) or folder for folder in _steps(file, root)}
