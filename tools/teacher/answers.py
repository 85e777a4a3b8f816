"""SmolVLM's answers as it gave them, kept beside the pictures so that a stopped run goes on."""

import json
from pathlib import Path

from show_attend_tell.support import files
from show_attend_tell.support.progress import progress

from .sources import Picture
from .teacher import Teacher, question
from .wording import plain

BATCH_SIZE = 64


def read(folder: Path) -> dict[str, list[str]]:
    """Each picture's caption, or none if nothing is left of its answer."""
    answers = {k: x for path in folder.glob("answers/*.json") for k, x in _read(path).items()}
    return {name: list(filter(None, [plain(text)])) for name, text in answers.items()}


def ask(teacher: Teacher, pictures: list[Picture], folder: Path) -> None:
    for start in progress(range(0, len(pictures), BATCH_SIZE), "Captioning", unit="batch"):
        batch = pictures[start : start + BATCH_SIZE]
        answers = teacher.answer(
            [teacher.look(folder / x.name) for x in batch],
            [question(x.source.about.format(label=x.label)) for x in batch],
            [x.source.opening.format(label=x.label) for x in batch],
        )
        by_name = dict(zip((x.name for x in batch), answers, strict=True))
        files.write_json(folder / "answers" / f"{batch[0].digest[:12]}.json", by_name)


def _read(path: Path) -> dict[str, str]:
    return json.loads(path.read_bytes())
