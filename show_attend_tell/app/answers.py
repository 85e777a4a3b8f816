"""Uploaded files → cards for the review page."""

import os
import shutil
import tempfile
import urllib.parse
from pathlib import Path
from typing import Any

from starlette.datastructures import FormData, UploadFile

from ..outputs import review
from ..outputs.library import TABLE, Library
from ..support.errors import InputError
from ..support.progress import heard
from .form import FormCaptioner, typed


def answer(captioner: FormCaptioner, sent: FormData, uploads: str) -> dict[str, Any]:
    """The files lie in `uploads` only meanwhile, laid out as in the user's own folder."""
    heard.set(warnings := [])
    cards, problems = [], []
    with tempfile.TemporaryDirectory(dir=uploads) as folder:
        beside = [_save(file, Path(folder)) for file in sent.getlist("beside")]
        photos = [str(_save(file, Path(folder))) for file in sent.getlist("photos")]
        library = Library(photos, [Path(folder), *(x.parent for x in beside if x.name == TABLE)])
        sentence, table = typed(sent, "sentence"), library.tables[0]

        def named(text: object) -> str:
            return str(text).replace(folder + os.sep, "")

        results = captioner.caption_each(photos, sentence, sent)
        for photo, result in zip(photos, results, strict=True):
            if isinstance(result, InputError):
                problems.append(named(result))
                continue
            if unknown := ", ".join(result.unknown_words):
                warnings.append(f"The model does not know these words: {unknown}")
            choice = library.choose(photo, overwrite=bool(sentence))
            entry = choice.entry(result, result.doubtful, sentence)
            cards.append(review.card_html(photo, named(photo), entry, table))
    return {
        "cards": cards,
        "problems": problems,
        "warnings": list(map(named, warnings)),
        "table": table.to_json() | {"path": named(table.file.path)},
    }


def _save(file: UploadFile | str, folder: Path) -> Path:
    if isinstance(file, str):
        raise InputError("The app takes only files, and no address or path of one.")
    name = urllib.parse.unquote(file.filename or "")
    try:
        if folder not in (path := Path(os.path.abspath(folder / name))).parents:
            raise ValueError
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "a file cannot have this name")
        raise InputError(f"{name}: {cause}") from None
    return path
