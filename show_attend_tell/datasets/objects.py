"""What is in each photo: COCO's instances, or a JSON object from file names to lists of objects."""

from collections.abc import Iterable
from math import isfinite
from pathlib import Path
from posixpath import basename
from typing import Any

from ..support.errors import InputError
from .dataset import Box, Example
from .grouping import grouped
from .readers.text import read_json

Objects = dict[str, list[Box]]  # each kind in a photo, and its boxes if they are known


def read_objects(path: Path, examples: Iterable[Example]) -> dict[str, Objects]:
    """The objects of those examples that the file lists, by `Example.image`."""
    content = read_json(path)
    try:
        listed = _instances(content) if "annotations" in content else _lists(content)
    except (AttributeError, LookupError, TypeError, ValueError, ZeroDivisionError) as error:
        cause = "neither COCO's instances nor a list of objects for each photo's name"
        raise InputError(f"{path}: {cause} ({error!r})") from None
    found = {}
    for name, images in grouped((basename(x.image), x.image) for x in examples).items():
        for image in images:
            # A bare file name counts only where it is one photo's.
            key = image if image in listed or images[1:] else name
            if key in listed:
                found[image] = listed[key]
    if not found:
        raise InputError(f"{path} lists none of the photos, such as {image}")
    return found


def _instances(content: Any) -> dict[str, Objects]:
    kinds = {category["id"]: category["name"].strip().lower() for category in content["categories"]}
    photos = {photo["id"]: photo for photo in content["images"]}
    listed: dict[str, Objects] = {photo["file_name"]: {} for photo in content["images"]}
    for annotation in content["annotations"]:
        photo = photos[annotation["image_id"]]
        boxes = listed[photo["file_name"]].setdefault(kinds[annotation["category_id"]], [])
        if box := annotation.get("bbox"):
            (x, y, w, h), width, height = box, photo["width"], photo["height"]
            if not isfinite(sum(box)):
                raise ValueError(f"a box of {photo['file_name']} is {box}")
            boxes.append((x / width, y / height, (x + w) / width, (y + h) / height))
    return listed


def _lists(content: Any) -> dict[str, Objects]:
    if wrong := [name for name in content if type(content[name]) is not list]:
        raise ValueError(f"{wrong[0]} has no list")
    return {name: {kind.strip().lower(): [] for kind in content[name]} for name in content}
