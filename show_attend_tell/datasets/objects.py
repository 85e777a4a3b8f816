"""What is in each photo: COCO's instances, or a JSON object from file names to lists of objects."""

import collections
import math
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from ..support.errors import InputError
from .dataset import Box, Example
from .readers.text import read_json

Objects = dict[str, list[Box]]  # each kind in a photo, and its boxes if they are known


def read_objects(path: Path, examples: Iterable[Example]) -> dict[str, Objects]:
    """The objects of those examples that the file lists, by `Example.image`."""
    content = read_json(path)
    try:
        listed = _instances(content) if "annotations" in content else _lists(content)
    except (AttributeError, LookupError, TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError(
            f"{path}: neither COCO's instances nor a list of objects for each photo's name "
            f"({type(error).__name__}: {error})"
        ) from None
    images = [example.image for example in examples]
    names = {image: PurePosixPath(image).name for image in images}
    uses = collections.Counter(names.values())
    found = {x: listed[name] for x, name in names.items() if name in listed and uses[name] == 1}
    found |= {image: listed[image] for image in images if image in listed}
    if not found:
        raise InputError(f"{path} lists none of the photos, such as {images[0]}")
    return found


def _instances(content: dict[str, Any]) -> dict[str, Objects]:
    kinds = {category["id"]: category["name"].strip().lower() for category in content["categories"]}
    photos = {photo["id"]: photo for photo in content["images"]}
    listed: dict[str, Objects] = {photo["file_name"]: {} for photo in photos.values()}
    for annotation in content["annotations"]:
        photo = photos[annotation["image_id"]]
        boxes = listed[photo["file_name"]].setdefault(kinds[annotation["category_id"]], [])
        if "bbox" in annotation:
            (x, y, w, h), width, height = annotation["bbox"], photo["width"], photo["height"]
            if not math.isfinite(x + y + w + h):
                raise ValueError(f"a box of {photo['file_name']} is {annotation['bbox']}")
            boxes.append((x / width, y / height, (x + w) / width, (y + h) / height))
    return listed


def _lists(content: dict[str, Any]) -> dict[str, Objects]:
    if wrong := [name for name, kinds in content.items() if not isinstance(kinds, list)]:
        raise ValueError(f"{wrong[0]} has no list")
    return {name: {kind.strip().lower(): [] for kind in kinds} for name, kinds in content.items()}
