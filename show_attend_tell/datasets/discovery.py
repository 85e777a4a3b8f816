"""Which files hold the captions: the one that the user named, or those found in a folder."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..support.errors import InputError
from ..support.files import PathLike
from ..support.progress import say
from .dataset import split_name
from .listing import Paths, list_files
from .names import split_in
from .photo_finder import find_matches
from .photo_names import EXTENSION
from .read_options import ReadOptions
from .readers import read_tables
from .readers.model_output import check_use
from .readers.sidecars import METADATA, TEXT, Sidecars
from .readers.text import ARCHIVE, read_head
from .readers.tfds import read_tfds
from .selection import select_sources
from .source import Source
from .splits import SPLIT_LIST, apply_split_lists
from .table import NoCaptionsError, Table

# A download's captions stand among large files of other kinds. The first pattern that fits wins.
_COCO = r"captions_(train|val)\d{4}\.json"
_PUBLISHED = r"dataset_(coco|flickr\d+k)\.json", _COCO, r"(?!.*lemma).*\.token(\.txt)?"
_NEVER = r"readme|licen[cs]e|instances_|person_keypoints_|panoptic_|stuff_"
_TABLE = rf"(?!{_NEVER}).*\.(csv|tsv|txt|jsonl?|ndjson|parquet|xlsx?|token)"
_ARCHIVE = r".*\.(zip|tar|tgz|gz|bz2|xz|7z|rar)"
_ABOUT_CAPTIONS = re.compile(
    rf"(?i)\A\S*(annotation|metadata|image|photo|\.parquet|\.xls)|{EXTENSION}\b|caption|git-lfs"
)


class CaptionFiles:
    """The `sources` of captions at a path, an `account` of them, and what was `skipped` in them.

    In a folder, published sets come first, then tables and text sidecars, then other sidecars.
    """

    def __init__(self, data: PathLike, options: ReadOptions) -> None:
        self.path, self._options = Path(data).expanduser(), options
        self.sources: list[Source] = []
        self._passed_over: list[str] = []
        if options.images and not options.images.is_dir():
            raise InputError(f"{options.images}: there is no such folder of photos")
        if str(data).startswith("tfds:"):
            self._add([read_tfds(str(data).removeprefix("tfds:"))])
        elif not self.path.exists():
            raise InputError(f"{data}: there is no such file or folder")
        elif self.path.is_dir():
            self._read_folder()
        else:  # "test.csv" names a split, and "my_test_photos.csv" does not
            stem = self.path.stem
            is_split = split_name(stem) or _named([self.path], rf"{_COCO}|\w+-\d+-of-\d+.*")
            self._add(read_tables(self.path, options), [stem] if is_split else [])
        if not self.sources:
            nothing = f"{data}: no captions were found in it. docs/data.md lists the formats"
            raise NoCaptionsError("\n  ".join([nothing, *self._passed_over[:10]]))
        self.sources, losers = select_sources(self.path, self.sources)
        self.account, self.skipped = [], []
        for source in self.sources:
            self.account += [f"Read {line}" for line in source.account]
            self.skipped += source.table.faults + source.table.skipped
            for notice in source.table.notices:
                say(notice)
        self.account += [f"Passed over {cause}" for cause in losers + self._passed_over]

    def _read_folder(self) -> None:
        files = list_files(self.path)
        for run in (file.parent for file in _named(files, r"run\.json|checkpoint\.npz")):
            self._passed_over.append(f"{run}: a run folder")
            files = [file for file in files if run == self.path or not file.is_relative_to(run)]
        self._passed_over += [f"{file}: {ARCHIVE}" for file in _named(files, _ARCHIVE)]
        sidecars = Sidecars(self.path, files, self._options)
        tables = [file for file in _named(files, _TABLE) if file not in sidecars.files]
        for pattern in _PUBLISHED:
            self._try(published := _named(tables, pattern))
            tables = [file for file in tables if file not in published]
            if self.sources:
                self._passed_over += [f"{file}: {published[0].name} comes first" for file in tables]
                return
        self._try(tables)
        self._add(sidecars.tables(TEXT))
        # Photo libraries leave these beside every photo, whoever else has captioned it.
        if not any(source.matches for source in self.sources):
            self._add(sidecars.tables(METADATA))
        elif unread := _named(list(sidecars.files), r".*\.(json|xmp)"):
            self._passed_over.append(f"{unread[0]} and its like: the other captions come first")

    def _try(self, files: Paths) -> None:
        for file in files:
            try:
                self._add(read_tables(file, self._options), file.relative_to(self.path).parts)
            except InputError as error:
                # A broken file of settings is no obstacle. A broken file of captions is.
                if not isinstance(error, NoCaptionsError) and _may_hold_captions(file):
                    raise
                if not SPLIT_LIST.fullmatch(file.name):
                    self._passed_over.append(str(error))

    def _add(self, tables: Iterable[Table], names_of_file: Iterable[str] = ()) -> None:
        options = self._options
        is_data = options.use == "data"
        for table in tables:
            try:
                check_use(table, table.path == self.path, is_data)
                source = Source(table, options, split_name(table.part) or split_in(names_of_file))
            except NoCaptionsError as error:
                self._passed_over.append(str(error))
                continue
            if is_data:
                apply_split_lists(source)
            if is_data or self.path.is_dir():
                source.matches = find_matches(dict(source.rows), table, self.path, options.images)
            self.sources.append(source)


def _named(files: Paths, pattern: str) -> Paths:
    return [file for file in files if re.fullmatch(pattern, file.name.lower())]


def _may_hold_captions(file: Path) -> bool:
    head = read_head(file).decode("latin-1").replace("\0", "")
    return bool(split_in([file.stem]) or _ABOUT_CAPTIONS.search(f"{file.name} {head}"))
