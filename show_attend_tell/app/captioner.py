"""What the app needs of a captioner. `Captioner` has it all."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from ..outputs.viz.shown import Shown
from ..support.errors import InputError


class Captions(Protocol):
    @property
    def naming(self) -> object | None: ...
    def with_names(self, names: list[str]) -> "Captions": ...
    def caption_each(
        self, photos: Iterable[str], beam_size: int = ..., **options: Any
    ) -> Iterator[Shown | InputError]: ...
    def explain_each(self, photos: Iterable[str], text: str) -> Iterator[Shown | InputError]: ...
