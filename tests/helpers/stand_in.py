"""A captioner without a model, for tests of what happens to the files around it."""

import csv
import dataclasses
from pathlib import Path

import numpy as np

import show_attend_tell as sat
from tests.helpers.photos import encoded, small_photo

JPEG = encoded(small_photo(), "JPEG")


def caption_of(photo, text, **fields):
    words = text.split()
    ones, alphas = np.ones(len(words)), np.full((len(words), 1, 2, 2), 0.25)
    return sat.Caption(words, 0.0, alphas, ones, ones, str(photo), JPEG, confidence=0.5, **fields)


class StandIn:
    """Says `text` of every photo. `before(photo)` runs first, as a user might act meanwhile."""

    def __init__(self):
        self.text, self.tags, self.before = "a new caption", [], lambda photo: None
        self.loads, self.captioned = 0, []

    def load(self, *_, **__):
        self.loads += 1
        return self

    def caption_each(self, photos, **_):
        for photo in photos:
            self.before(photo)
            self.captioned.append(photo)
            yield caption_of(photo, self.text, tags=self.tags)

    def explain_each(self, photos, text):
        return (caption_of(photo, text) for photo in photos)


class Doubting(StandIn):
    """It has tags and a second beam, doubts its caption of b.jpg, and cannot read an empty file."""

    naming = True

    def __init__(self):
        super().__init__()
        self.tags, self.options = [("tiger", 0.9), ("cat", 0.05)], None

    def with_names(self, names):
        named = Doubting()
        named.tags = [(name, 0.5) for name in names]
        return named

    def caption_each(self, photos, **options):
        self.options = options
        for caption in super().caption_each(photos):
            agreement = 0.125 if caption.image.endswith("b.jpg") else 0.875
            beams = (caption_of(caption.image, "the second beam"),)
            if Path(caption.image).stat().st_size:
                yield dataclasses.replace(caption, agreement=agreement, alternatives=beams)
            else:
                yield sat.InputError(f"{caption.image}: the file is empty")


def add_photos(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(JPEG)


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def read_back(data):
    """The captions that training would get, by the photo's real path."""
    splits = sat.load_dataset(data).splits.values()
    return {example.photo.resolve(): example.captions for split in splits for example in split}
