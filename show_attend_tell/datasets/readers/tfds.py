"""TFDS data sets shaped like `coco_captions`: an `image`, and `captions` with their `text`."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from hashlib import sha256
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np

from ...support.errors import InputError
from ...support.files import cache_folder, write_text
from ...support.progress import progress, say
from ..dataset import split_name
from ..names import caption_fields
from ..table import Table
from .photo_store import store_photo
from .text import json_values, read_text

# TFDS learns sizes from its bucket, and knows none where that is out of reach. This is the sum of
# the eight archives that it fetches for coco_captions, by its own list of checksums.
KNOWN_DOWNLOADS = {"coco_captions": 40_378_880_879}


def read_tfds(name: str) -> Table:
    """Read a registered or prepared data set, or the folder of one.

    TFDS can only be read in order, so the photos are unpacked into the cache once, undecoded.
    """
    try:
        builder = _prepared_builder(name)
        described = f"{builder.data_dir} {builder.info.as_json}".encode()
        index = cache_folder() / "tfds" / sha256(described).hexdigest()[:16] / "captions-v1.jsonl"
        if not index.exists():
            _require_space(
                "Unpacking its photos", builder.info.dataset_size, cache_folder(), "SAT_CACHE_DIR"
            )
            write_text(index, "\n".join(map(json.dumps, _unpack(builder, index.parent))))
    except Exception as error:  # TFDS and its downloader raise many kinds
        raise InputError(f"tfds:{name}: {str(error).strip().splitlines()[0]}") from None
    table = Table(index, "tfds").fill(json_values(index, read_text(index)))
    for split in filterfalse(split_name, builder.info.splits):
        table.skipped.append(f"tfds:{name}: its split {split!r} is none of train, val and test")
    return table


def _prepared_builder(name: str) -> Any:
    import tensorflow_datasets as tfds

    if Path(name, "dataset_info.json").is_file():
        builder = tfds.builder_from_directory(name)
    elif ":" in name.rstrip("0123456789.*")[:-1]:
        raise InputError("community data sets run their own code, and are not loaded")
    else:  # TFDS itself reads the variable only once, when it is imported
        builder = tfds.builder(name, data_dir=os.getenv("TFDS_DATA_DIR"))
    keys = tuple(builder.info.features.keys())
    if "image" not in keys or not caption_fields(keys):
        raise InputError(f"it needs an `image` and `captions`, and has: {keys}")
    if not builder.is_prepared():
        download = builder.info.download_size or KNOWN_DOWNLOADS.get(builder.name, 0)
        size = f"{download / 1e9:.1f} GB" if download else "unknown size"
        # The archives stay beside their unpacked files and the prepared records. What an
        # interrupted download left is not fetched again.
        root = Path(builder.data_dir_root)
        done = sum(file.lstat().st_size for file in root.glob("downloads/**/*"))
        needed = 2.5 * download - min(done, 2 * download)
        _require_space(f"tfds:{name} is a download of {size}, which", needed, root, "TFDS_DATA_DIR")
        with redirect_stdout(sys.stderr):
            builder.download_and_prepare()
    return builder


def _require_space(work: str, needed: float, folder: Path, variable: str) -> None:
    amount = f"{needed / 1e9:.1f} GB"
    say(f"{work} needs about {amount} in {folder}")
    existing = next(filter(Path.exists, [folder, *folder.absolute().parents]))
    if (free := shutil.disk_usage(existing).free) < needed:
        raise InputError(
            f"{folder} needs {amount}, and its disk has {free / 1e9:.1f} GB free. "
            f"Make room, or set {variable} to a folder on a larger disk"
        )


def _unpack(builder: Any, folder: Path) -> Iterator[dict]:
    import tensorflow_datasets as tfds

    for split in filter(split_name, builder.info.splits):
        dataset = builder.as_dataset(split, decoders={"image": tfds.decode.SkipDecoding()})
        for example in progress(tfds.as_numpy(dataset), f"Unpacking {split}", unit="photo"):
            given = example.get("image/filename", b"").decode(errors="replace")
            name, home = store_photo(folder, example["image"], given)
            texts = example[caption_fields(tuple(example))[0]]
            texts = np.ravel(texts["text"] if type(texts) is dict else texts)
            yield {
                "filename": name,
                "filepath": Path(home).name,
                "split": split,
                "image_id": np.array(example.get("image/id")).item(),
                "captions": [text.decode() for text in texts],
            }
