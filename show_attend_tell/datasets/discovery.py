"""Which files hold the captions: the one that the user named, or those found in a folder."""

import collections
import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..support.errors import InputError
from .columns import Wishes
from .dataset import split_name
from .listing import list_files
from .names import split_in
from .photo_names import mentions_photo
from .photos.reading import SUFFIXES
from .readers import read_tables
from .readers.sidecars import METADATA, TEXT, Sidecars
from .readers.text import ARCHIVE, read_head
from .rivals import Rivals
from .source import Source
from .table import NoCaptionsError, Table

MAX_NUMBERED_FILES = 200

# A download's captions stand among large files of other kinds. The first pattern that fits wins.
_PUBLISHED = (
    r"dataset_(coco|flickr\d+k)\.json",
    r"captions_(train|val)\d{4}\.json",
    r"(?!.*lemma).*\.token(\.txt)?",
)
_NEVER = r"readme|licen[cs]e|instances_|person_keypoints_|panoptic_|stuff_"
_TABLE = rf"(?!{_NEVER}).*\.(csv|tsv|txt|jsonl?|ndjson|parquet|xlsx?|token)"
_ARCHIVE = r".*\.(zip|tar|tgz|gz|bz2|xz|7z|rar)"
_ABOUT_CAPTIONS = r".*(caption|annotation|metadata|image|photo|\.parquet|\.xls).*"


class Search:
    """In a folder: published sets first, then tables and text sidecars, then other sidecars."""

    def __init__(
        self, path: Path, wishes: Wishes, encoding: str | None, images: Path | None
    ) -> None:
        self._path, self._wishes, self._encoding, self._images = path, wishes, encoding, images
        self._sources: list[Source] = []
        self._passed_over: list[str] = []

    def run(self) -> tuple[list[Source], list[str]]:
        """The captions that are at the path, and why its other files were passed over."""
        if not self._path.exists():
            raise InputError(f"{self._path}: there is no such file or folder")
        rivals = self._read_folder() if self._path.is_dir() else self._read_file()
        if self._sources:
            sources, losers = rivals.settle(self._sources)
            return sources, losers + self._passed_over
        if self._path.is_file() and len(self._passed_over) == 1:
            raise NoCaptionsError(self._passed_over[0])
        nothing = f"{self._path}: no captions were found in it. docs/data.md lists the formats"
        raise NoCaptionsError("\n  ".join([nothing, *self._passed_over[:10]]))

    def _read_file(self) -> Rivals:
        # "test.csv" names a split, and "my_test_photos.csv" does not.
        stem = self._path.stem
        named = split_name(stem) or _matches(self._path, rf"{_PUBLISHED[1]}|\w+-\d+-of-\d+.*")
        self._add(read_tables(self._path, self._encoding, self._images), [stem] if named else [])
        return Rivals(self._path, [])

    def _read_folder(self) -> Rivals:
        files = self._outside_runs(list_files(self._path))
        root, photos = self._path, _photos(files)
        if self._images and not photos:
            root, photos = self._images, _photos(list_files(self._images))
        self._passed_over += [f"{file}: {ARCHIVE}" for file in files if _matches(file, _ARCHIVE)]
        rivals, sidecars = Rivals(self._path, photos), Sidecars(self._path, files, root, photos)
        others = (file for file in files if file not in sidecars.files)
        tables = _outside_crowds([file for file in others if _matches(file, _TABLE)])
        for pattern in _PUBLISHED:
            published = [file for file in tables if _matches(file, pattern)]
            tables = [file for file in tables if file not in published]
            self._try(published)
            if self._sources:
                self._passed_over += [f"{file}: {published[0].name} comes first" for file in tables]
                return rivals
        self._try(tables)
        self._add(sidecars.tables(TEXT, self._encoding))
        # Photo libraries leave these beside every photo, whoever else has captioned it.
        if not any(map(rivals.has_its_photos, self._sources)):
            self._add(sidecars.tables(METADATA, self._encoding))
        elif unread := [file for file in sidecars.files if file.suffix.lower() in METADATA]:
            self._passed_over.append(f"{unread[0]} and its like: the other captions come first")
        return rivals

    def _try(self, files: list[Path]) -> None:
        for file in files:
            parts = file.relative_to(self._path).with_suffix("").parts
            try:
                self._add(read_tables(file, self._encoding, self._images), parts)
            except InputError as error:
                # A broken file of settings is no obstacle. A broken file of captions is.
                if not isinstance(error, NoCaptionsError) and _may_hold_captions(file):
                    raise
                self._passed_over.append(str(error))

    def _add(self, tables: Iterable[Table], names_of_file: Iterable[str] = ()) -> None:
        for table in tables:
            try:
                if table.output_of:
                    self._check_model_output(table)
                split = split_name(table.part) or split_in(names_of_file)
                self._sources.append(Source(table, self._wishes, split))
            except NoCaptionsError as error:
                self._passed_over.append(str(error))

    def _check_model_output(self, table: Table) -> None:
        is_named, is_data = table.path == self._path, self._wishes.use == "data"
        if table.output_of == "caption" and (is_data or not is_named):
            raise NoCaptionsError(f"{table}: it is the output of `caption --json`, and not data")
        shape = "it has the shape of a model's results"
        if not is_named:
            raise NoCaptionsError(f"{table}: {shape}. To read it, name the file itself")
        if is_data:  # people's captions come in this shape too
            table.warn(f"{shape}. Make sure that people wrote or checked it")

    def _outside_runs(self, files: list[Path]) -> list[Path]:
        runs = {file.parent for file in files if file.name in ("run.json", "checkpoint.npz")}
        self._passed_over += [f"{run}: a run folder" for run in sorted(runs)]
        inside = tuple(f"{run}{os.sep}" for run in runs - {self._path})
        return [file for file in files if not str(file).startswith(inside)]


def _photos(files: list[Path]) -> list[Path]:
    return [file for file in files if file.name.lower().endswith(SUFFIXES)]


def _outside_crowds(files: list[Path]) -> list[Path]:
    """Without the sidecars whose photos are absent: many numbered text files in one folder."""
    numbered = {f for f in files if f.suffix in (".txt", ".json") and re.search(r"\d", f.stem)}
    counts = collections.Counter(file.parent for file in numbered)
    return [f for f in files if f not in numbered or counts[f.parent] <= MAX_NUMBERED_FILES]


def _may_hold_captions(file: Path) -> bool:
    text = f"{file.name} {read_head(file).decode('ascii', 'ignore')}".replace("\0", "")
    named = split_in([file.stem]) is not None or _matches(file, _ABOUT_CAPTIONS)
    return named or mentions_photo(text) or "caption" in text.lower() or "git-lfs" in text


def _matches(file: Path, pattern: str) -> bool:
    return re.fullmatch(pattern, file.name, re.IGNORECASE) is not None
