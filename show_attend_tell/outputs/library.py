"""All the places in which a photo may have a caption already."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..support.errors import InputError
from ..support.progress import say
from .authors import Choice, Found, Store
from .sidecars import Sidecars
from .table import CaptionTable
from .xmp import XmpSidecars

TABLE = "captions.csv"


class Library:
    """The photos' sidecars and metadata, the table that was named, and each folder's own table."""

    def __init__(
        self, photos: Iterable[str], folders: Iterable[Path], table: CaptionTable | None = None
    ) -> None:
        self.tables = [table] if table else []
        for path in dict.fromkeys(folder / TABLE for folder in folders):
            try:
                if not table or path.resolve() != table.file.path.resolve():
                    self.tables.append(CaptionTable(path))
            except (InputError, OSError) as error:
                say(f"Warning: {error}")
                self.tables.append(CaptionTable(path.with_stem("corrected-captions")))
        self.texts = Sidecars()
        self.xmp = XmpSidecars(photos, self.texts.namesakes)
        self.has_failed = False  # for a file that was to be written

    def choose(self, photo: str, stores: Sequence[Store] = (), overwrite: bool = False) -> Choice:
        """A file that cannot be read is named, and is left as it is."""
        places: list[Store] = [*self.tables, self.texts, self.xmp]
        finders = [x.find for x in places] + [self.xmp.find_in_other_sidecar, self.xmp.find_inside]
        found: dict[object, Found | None] = {}
        faults = set()
        for find in finders:
            try:
                found[find] = find(photo)
            except (InputError, OSError) as error:
                faults.add(str(error))
        readable = {store: found[store.find] for store in stores if store.find in found}
        has_failed = len(readable) < len(stores)
        self.has_failed |= has_failed
        for fault in faults:
            say(f"{'error' if has_failed else 'Warning'}: {fault}. It is left as it is.")
        choice = Choice(list(filter(None, found.values())), readable, overwrite)
        for rival in choice.rivals:
            say(f"{photo} has two captions, and both stay: {choice.kept}, and {rival}")
        return choice
