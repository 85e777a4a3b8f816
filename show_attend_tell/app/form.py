"""What a user has typed on the page, as calls of the captioner."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..outputs.viz.shown import Shown
from ..support.errors import InputError, check_limit
from .captioner import Captions

MAX_SENTENCE = 500  # characters


class FormCaptioner:
    def __init__(self, captioner: Captions) -> None:
        self._with_names = functools.lru_cache(maxsize=2)(
            lambda names: captioner.with_names(list(names)) if names else captioner
        )

    def caption_each(
        self, photos: list[str], sentence: str, form: Mapping[str, Any]
    ) -> Iterator[Shown | InputError]:
        def listed(field: str, separator: str = "[,\n]") -> tuple[str, ...]:
            return tuple(filter(None, map(str.strip, re.split(separator, typed(form, field)))))

        steering: dict[str, Any] = {
            "prefix": typed(form, "prefix"),
            "required": listed("required"),
            "banned": listed("banned"),
        }
        check_limit(len(sentence), MAX_SENTENCE, "characters.", "Your sentence")
        if sentence and any(steering.values()):
            raise InputError("Steering has no effect on a sentence of your own. Clear one of them.")
        captioner = self._with_names(listed("names", "\n"))
        if sentence:
            return captioner.explain_each(photos, sentence)
        return captioner.caption_each(photos, **steering)


def typed(form: Mapping[str, Any], field: str) -> str:
    return str(form.get(field, "")).strip()
