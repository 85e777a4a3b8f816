"""Captioning a whole split, and scoring the captions."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..datasets.dataset import Example
from ..datasets.objects import Objects
from ..encoders.features.inputs import CachedGrids, Inputs, ResizedPhotos
from ..metrics.objects import object_scores
from ..metrics.scoring import Scores
from ..naming.vocabulary import split_names
from ..outputs.viz.viewer import Card
from ..search.confidence import confidence
from ..support.errors import InputError
from ..support.progress import progress
from .captioner import Captioner

BATCH_SIZE = 64
EXTREMES = 12


class Written(NamedTuple):
    words: list[str]
    alphas: np.ndarray  # (words, rows, columns)
    confidence: float
    agreement: float


def caption_split(
    captioner: Captioner, inputs: Inputs, beam_size: int | None = None, **options: Any
) -> Iterator[Written]:
    count, options = len(inputs.examples), captioner.search_options(beam_size, **options)
    decode = captioner.writer().vocabulary.decode
    for start in progress(range(0, count, BATCH_SIZE), "Captioning", unit="batch"):
        batch = inputs.read(range(start, min(start + BATCH_SIZE, count)))
        grids = captioner.encoder(batch) if isinstance(inputs, ResizedPhotos) else batch
        out, naming = captioner.write(grids, **options)
        trust = confidence(out.tokens, out.log_probs), naming.agreement[:, 0]
        found = map(np.asarray, (out.tokens, out.alphas, *trust))
        for tokens, alphas, sure, agreed in zip(*found, strict=True):
            words, steps = split_names(decode(tokens))
            maps = alphas[steps].reshape(-1, *captioner.encoder.grid_shape).astype(np.float16)
            yield Written(words, maps, float(sure), float(agreed))


class Evaluation:
    """A captioner's work on those photos of a split that could be read."""

    def __init__(
        self, captioner: Captioner, inputs: Inputs, beam_size: int | None = None, **options: Any
    ) -> None:
        self.captioner = captioner
        self.options = captioner.search_options(beam_size, **options)
        self.examples = inputs.examples
        self.written = list(caption_split(captioner, inputs, **self.options))
        self.captions = [captioner.vocabulary.join(each.words) for each in self.written]
        self.scores = Scores(self.captions, [example.captions for example in self.examples])

    def object_scores(self, objects: Mapping[str, Objects]) -> dict[str, float]:
        """Invented objects, and where there are boxes, how well attention finds the named ones."""
        photos = zip(self.examples, self.written, self.scores.references, strict=True)
        return object_scores(
            (written.words, written.alphas, references, objects[example.image])
            for example, written, references in photos
            if example.image in objects
        )

    def coco_results(self) -> list[dict[str, Any]]:
        """COCO's results format. A photo that has no COCO id goes by its name."""
        return [
            {"image_id": e.image if e.image_id is None else e.image_id, "caption": caption}
            for e, caption in zip(self.examples, self.captions, strict=True)
        ]

    def extremes(self) -> dict[str, list[Card]]:
        """The best and the worst captions by CIDEr-D, for the viewer."""
        ciders = self.scores.cider_by_photo
        order = np.argsort(-ciders, kind="stable")
        count = min(EXTREMES, max(1, len(order) // 2))

        def cards(indices: np.ndarray) -> Iterator[Card]:
            photos = [self.examples[i].photo for i in indices]
            captions = self.captioner.caption(photos, **self.options)
            for i, caption in zip(indices, captions, strict=True):
                named = dataclasses.replace(caption, image=self.examples[i].image)
                yield Card(named, self.examples[i].captions, f"CIDEr {ciders[i]:.2f}")

        return {"Best": list(cards(order[:count])), "Worst": list(cards(order[::-1][:count]))}


def evaluate(captioner: Captioner, examples: list[Example], **options: Any) -> Evaluation:
    """Caption and score `examples`, through the feature cache."""
    options = captioner.search_options(**options)  # a wrong one is refused before the long work
    inputs = CachedGrids(examples, captioner.encoder)
    if not inputs.examples:
        raise InputError(f"no photo can be read: {inputs.unreadable[0]}")
    return Evaluation(captioner, inputs, **options)
