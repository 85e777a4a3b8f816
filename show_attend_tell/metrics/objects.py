"""Whether the objects that captions name are there, and whether attention is on them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from ..datasets.objects import Objects
from .boxes import attention_box, attention_peak, contains, overlap
from .object_words import mentions

CENTRE = (0.5, 0.5)
CENTRAL_BOX = (0.15, 0.15, 0.85, 0.85)

Photo = tuple[Sequence[str], np.ndarray, Sequence[Sequence[str]], Objects]


def object_scores(photos: Iterable[Photo]) -> dict[str, float]:
    """From each photo's words, their α (words, rows, columns), its references and its objects.

    As in CHAIR (Rohrbach et al. 2018), an object is invented if neither the list nor a reference
    has it. docs/results.md defines each score.
    """
    photos = list(photos)
    kinds = frozenset(kind for *_, objects in photos for kind in objects)
    found: dict = defaultdict(list)
    for words, alphas, references, objects in photos:
        named = list(mentions(words, kinds))
        real = {*objects, *(kind for words in references for kind, _ in mentions(words, kinds))}
        invented = [kind not in real for kind, _ in named]
        found["chair_s"].append(any(invented))
        found["chair_i"] += invented
        if "person" not in objects:
            found["invented_person"].append(any(kind == "person" for kind, _ in named))
        for kind, place in named:
            if boxes := objects.get(kind):
                alpha = alphas[place].mean(axis=0)
                own = "", attention_peak(alpha), attention_box(alpha)
                for name, point, guess in own, ("_centre", CENTRE, CENTRAL_BOX):
                    found["pointing" + name].append(any(contains(box, *point) for box in boxes))
                    found["box_iou" + name].append(max(overlap(box, guess) for box in boxes))
    counts = {
        "photos_listed": len(photos),
        "photos_without_person": len(found["invented_person"]),
        "words_with_boxes": len(found["pointing"]),
    }
    return {name: fmean(values) for name, values in found.items() if values} | counts
