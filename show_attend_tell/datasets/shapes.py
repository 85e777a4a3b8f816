"""`shapes`: generated pictures in which it is known where every word should look."""

from collections import defaultdict
from io import BytesIO
from itertools import combinations
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from .dataset import CaptionDataset, Example

SIZE = 112
RADIUS = 12
KINDS = ("circle", "square", "triangle", "cross")
COLORS = {
    "red": (230, 40, 40),
    "green": (30, 180, 60),
    "blue": (50, 80, 240),
    "yellow": (240, 220, 40),
    "purple": (190, 60, 220),
}
SPLIT_SIZES = {"train": 4000, "val": 200, "test": 400}


class Shape(NamedTuple):
    color: str
    kind: str
    x: int  # its centre, in pixels
    y: int


def scene(split: str, index: int, seed: int = 0) -> list[Shape]:
    """The shapes of one picture, from left to right."""
    random = np.random.default_rng([seed, list(SPLIT_SIZES).index(split), index])
    count = random.integers(1, 4)
    while True:
        centres = random.integers(RADIUS + 1, SIZE - RADIUS - 1, (count, 2))
        centres = centres[np.argsort(centres[:, 0])]
        # Shapes do not touch, and there is no doubt which of two is on the left.
        gaps = (abs(b - a) for a, b in combinations(centres, 2))
        apart = all(gap[0] > RADIUS and max(gap) > 2 * RADIUS + 2 for gap in gaps)
        # A layout belongs to one split, so that no picture can turn up in two.
        if apart and {0: "val", 1: "test"}.get(centres.sum() % 7, "train") == split:
            break
    return [
        Shape(str(random.choice(list(COLORS))), str(random.choice(KINDS)), x, y)
        for x, y in centres.tolist()
    ]


def draw(shapes: list[Shape]) -> bytes:
    """A PNG file."""
    image = Image.new("RGB", (SIZE, SIZE))
    pen, r = ImageDraw.Draw(image), RADIUS
    for color, kind, x, y in shapes:
        fill, box = COLORS[color], (x - r, y - r, x + r, y + r)
        if kind == "circle":
            pen.ellipse(box, outline=fill, width=r // 2)
        elif kind == "square":
            pen.rectangle(box, fill)
        elif kind == "triangle":
            pen.polygon([(x, y - r), (x + r, y + r), (x - r, y + r)], fill)
        else:
            pen.rectangle((x - r, y - r // 4, x + r, y + r // 4), fill)
            pen.rectangle((x - r // 4, y - r, x + r // 4, y + r), fill)
    file = BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def make_shapes(sizes: dict[str, int] = SPLIT_SIZES, seed: int = 0) -> CaptionDataset:
    """Pictures of one to three shapes, captioned like "a red circle and a blue square"."""
    splits = defaultdict(list)
    for split, size in sizes.items():
        for index in range(size):
            shapes = scene(split, index, seed)
            caption = " and ".join(f"a {shape.color} {shape.kind}" for shape in shapes)
            splits[split].append(Example(f"{split}-{index}.png", draw(shapes), (caption,)))
    return CaptionDataset(dict(splits), "shapes")


def looks_at(alpha: np.ndarray, shape: Shape) -> bool:
    """Whether the centre of the cell where α (rows, columns) peaks is within the shape's box."""
    centre = (np.argwhere(alpha == alpha.max())[0] + 0.5) * SIZE / alpha.shape
    return bool(abs(centre - (shape.y, shape.x)).max() <= RADIUS)
