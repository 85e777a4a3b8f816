"""A trained captioner on disk.

`run.json` holds the format's version, the model's settings, the vocabulary, the encoder's name and
checksum, and the name and checksum of the weights file, an .npz of plain arrays. It is written
last, so the folder goes from one whole captioner to the next in a single step.

Version 2 adds users' classes, by name, and an encoder that lies in the folder. Version 3 adds
other decoders, and naming. The earlier ones read as they are.
"""

import hashlib
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..support import files
from ..support.errors import InputError
from . import hub

FORMAT_VERSION = 3
PRETRAINED = Path(__file__).parents[1] / "pretrained"
BUNDLED = ("named", "coco", "flickr8k")
RECORD = "training.json"
MANIFEST = "run.json"
_SECTIONS = {"model": dict, "encoder": dict, "decoding": dict, "weights": dict, "vocabulary": list}


def locate(run: files.PathLike | None) -> Path:
    """The folder of a run, of "hf://owner/name", or of a bundled model, over which a run wins."""
    if run is None:
        return PRETRAINED / "named"
    if isinstance(run, str) and run.startswith(hub.PREFIX):
        return hub.download(run)
    if run in BUNDLED and not any(Path(run, name).exists() for name in (MANIFEST, RECORD)):
        return PRETRAINED / run
    return Path(run)


def write(folder: Path, manifest: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    checksum = hashlib.sha256(content := buffer.getbuffer()).hexdigest()
    with files.atomic_write(path := folder / f"weights-{checksum[:12]}.npz") as file:
        file.write(content)
    weights = {"file": path.name, "sha256": checksum, "vocabulary_sha256": _digest(manifest)}
    record = {"format_version": FORMAT_VERSION, "weights": weights, **manifest}
    files.write_json(folder / MANIFEST, record)
    for old in set(folder.glob(f"weights-{'[0-9a-f]' * 12}.npz")) - {path}:
        old.unlink()


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        if (folder / RECORD).exists():
            cause = "its training has not finished an epoch yet"
        elif folder.suffix == ".keras":
            cause = (
                "a .keras file has only the decoder. Open it with model = keras.models.load_model"
                "(path), and give it the encoder and the vocabulary that it was trained with: "
                "Captioner(encoder, model, vocabulary).save(folder) writes a run folder"
            )
        elif len(folder.parts) == 1:
            cause += f" (the bundled models are {', '.join(BUNDLED)})"
        raise InputError(f"{folder} does not hold a trained model: {cause}")
    manifest = files.read_versioned(path, FORMAT_VERSION)
    for section, kind in _SECTIONS.items():
        if not isinstance(manifest.get(section), kind):
            raise InputError(f"{path} is damaged: it has no {section!r}")
    if _digest(manifest) != manifest["weights"].get("vocabulary_sha256"):
        raise InputError(f"{path} is damaged: its vocabulary is not the one that was trained with")
    return manifest


def read_weights(folder: Path, manifest: Mapping[str, Any]) -> Mapping[str, np.ndarray]:
    path = folder / Path(str(manifest["weights"].get("file"))).name
    if not path.is_file():
        raise InputError(f"{path} is missing")
    if hashlib.sha256(path.read_bytes()).hexdigest() != manifest["weights"].get("sha256"):
        raise InputError(f"{path} is damaged: it does not match the checksum in {MANIFEST}")
    return files.read_arrays(path)


def assign(variables: Mapping[str, Any], arrays: Mapping[str, np.ndarray], source: Path) -> None:
    for name, variable in variables.items():
        if name not in arrays or arrays[name].shape != tuple(variable.shape):
            raise InputError(f"{source} is damaged: it has no {name} of shape {variable.shape}")
        variable.assign(arrays[name].astype(variable.dtype))


def _digest(manifest: Mapping[str, Any]) -> str:
    return hashlib.sha256(ascii(list(manifest["vocabulary"])).encode()).hexdigest()
