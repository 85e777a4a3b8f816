"""What a user has typed on the page, as calls of the captioner."""

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..outputs.viz.shown import Shown
from ..support.errors import InputError
from .captioner import Captions

MAX_SENTENCE = 500  # characters


class Form(NamedTuple):
    sentence: str = ""
    prefix: str = ""
    required: str = ""
    banned: str = ""
    names: str = ""


class FormCaptioner:
    def __init__(self, captioner: Captions) -> None:
        self._with_names = functools.lru_cache(maxsize=2)(
            lambda names: captioner.with_names(list(names)) if names else captioner
        )

    def caption_each(self, photos: list[str], form: Form) -> Iterator[Shown | InputError]:
        steering: dict[str, Any] = {
            "prefix": form.prefix.strip(),
            "required": _listed(form.required, "[,\n]"),
            "banned": _listed(form.banned, "[,\n]"),
        }
        if len(form.sentence) > MAX_SENTENCE:
            raise InputError(f"Your sentence is past the limit of {MAX_SENTENCE} characters.")
        if form.sentence.strip() and any(steering.values()):
            raise InputError("Steering has no effect on a sentence of your own. Clear one of them.")
        captioner = self._with_names(_listed(form.names, "\n"))
        if form.sentence.strip():
            return captioner.explain_each(photos, form.sentence)
        return captioner.caption_each(photos, **steering)


def _listed(text: str, separator: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(separator, text))))
