"""COCO's captions file and its kin, such as VizWiz: `annotations` that refer to `images` by id."""

from typing import Any

from ...support.errors import InputError
from ..names import caption_fields
from ..table import NoCaptionsError, Table
from .file import TextFile


def read_coco(file: TextFile) -> Table | None:
    match file.json:
        case {"annotations": [{"bbox": _} as first, *_]} if not caption_fields(tuple(first)):
            raise NoCaptionsError(f"{file.path}: it holds boxes. Is this COCO's captions file?")
        case {"annotations": [{"image_id": _}, *_] as annotations}:
            try:
                return _joined(file, annotations, file.json.get("images", []))
            except (KeyError, TypeError):
                cause = "each of its `images` needs an `id`, and each annotation an `image_id`"
                raise InputError(f"{file.path}: {cause}") from None
    return None


def _joined(file: TextFile, annotations: list, images: list) -> Table:
    table, photos, rows = Table(file.path, "coco", "annotation"), dict[str, dict](), []
    for image in images:
        if photos.setdefault(_key(image["id"]), image).get("file_name") != image.get("file_name"):
            raise InputError(f"{file.path}: two photos have the id {image['id']}")
    for place, annotation in enumerate(annotations, 1):
        key = _key(annotation["image_id"])
        if photo := photos.get(key):
            rows.append((place, {**photo, **annotation, "image_id": photo["id"]}))
        elif photos:
            table.skipped.append(table.at(place, f"no photo in `images` has the id {key}"))
    return table.fill(rows if photos else enumerate(annotations, 1))


def _key(image_id: Any) -> str:
    """7, 7.0 and "7" are one id."""
    return str(image_id).removesuffix(".0")
