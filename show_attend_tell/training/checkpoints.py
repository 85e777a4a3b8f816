"""What a run keeps in its folder so that it can be resumed.

`training.json` holds the settings, a fingerprint of the data, and whether the run has finished.
`checkpoint.npz` holds the weights, the optimiser, the random state and the `Position`.

A run whose record has version 1 keeps it, and goes on by the first release's recipe: its batches,
its `fine-tune` preset and its VGG features.
"""

import contextlib
import dataclasses
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from ..captioning import run_folder
from ..encoders import Encoder
from ..layers.serialization import name_of_class, to_json, unnumbered
from ..support import files
from ..support.errors import InputError
from .presets import renamed, resolve
from .settings import Settings

FORMAT_VERSION = 1  # of the checkpoint
RECORD_VERSION = 3
RECORD = run_folder.RECORD
CHECKPOINT = "checkpoint.npz"
_FREE_TO_CHANGE = ("checkpoint_seconds", "encoder_weights", "xla")


@dataclasses.dataclass
class Position:
    """How far a run has come."""

    stage: int = 0
    epoch: int = 0  # within the stage
    batch: int = 0  # within the epoch
    step: int = 0  # in all
    best: float | None = None
    epochs_since_best: int = 0
    sums: dict[str, float] = dataclasses.field(default_factory=dict)  # this epoch's losses
    seconds: float = 0.0  # this epoch's
    history: list[dict[str, Any]] = dataclasses.field(default_factory=list)


def read_record(folder: Path) -> dict[str, Any]:
    """The record of the run that the folder holds. It is empty if there is none yet."""
    path = folder / RECORD
    if not path.exists():
        if (folder / run_folder.MANIFEST).exists() or (folder / CHECKPOINT).exists():
            raise InputError(
                f"{folder} already holds a model, and no {RECORD}. Choose another --out."
            )
        return {}
    record = files.read_versioned(path, RECORD_VERSION)
    if not isinstance(record.get("settings"), dict):
        raise InputError(f"{path} is damaged: it has no settings")
    return record


def is_finished(folder: Path, settings: Settings, data_fingerprint: str) -> bool:
    """Whether this very run has finished. If the folder holds another, raise InputError."""
    if not (record := read_record(folder)):
        return False
    before = {**resolve("default").values(), **renamed(record["settings"])}
    changes = [
        f"{name} was {_shown(before[name])} and is now {_shown(value)}"
        for name, value in _as_json(settings).items()
        if _comparable(before[name]) != _comparable(value) and name not in _FREE_TO_CHANGE
    ]
    if record.get("data") != data_fingerprint:
        changes.append("the photos' names, captions or splits have changed")
    if changes:
        raise InputError(
            f"{folder} holds a run with other settings: {'; '.join(changes)}. Repeat the old ones "
            f"to resume it, or choose another --out (--init {folder} starts from its model)."
        )
    return record.get("finished") is True


def has_first_recipe(folder: Path) -> bool:
    return read_record(folder).get("format_version") == 1


def write_record(folder: Path, settings: Settings, data_fingerprint: str, finished: bool) -> None:
    record = {"finished": finished, "data": data_fingerprint, "settings": _as_json(settings)}
    version = 1 if has_first_recipe(folder) else RECORD_VERSION
    files.write_json(folder / RECORD, {"format_version": version, **record})


def _as_json(settings: Settings) -> dict[str, Any]:
    def stored(value: Any) -> Any:
        if isinstance(value, Encoder):
            return {"class_name": value.name, "fingerprint": value.fingerprint()}
        return name_of_class(value) if isinstance(value, type) else to_json(value)

    return {name: stored(value) for name, value in settings.values().items()}


def _comparable(value: Any) -> Any:
    if isinstance(value, dict):  # neither building a layer nor moving its class changes it
        return unnumbered(value, without=("build_config", "module"))
    return list(value) if isinstance(value, tuple) else value


def _shown(value: Any) -> str:
    if not isinstance(value, dict):
        return repr(value)
    config = {k: x for k, x in value.get("config", {}).items() if isinstance(x, (int, float))}
    return f"{value.get('class_name')} {config or value.get('fingerprint', '')}".strip()


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder against other processes. The system lets go if this one is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"{folder} is in use by another training process. Wait for it, or choose another --out."
        ) from None
    try:
        files.remove_partials(folder)
        yield
    finally:
        lock.release()


def save(folder: Path, position: Position, arrays: Mapping[str, np.ndarray], encoder: str) -> None:
    state = {"format_version": FORMAT_VERSION, "encoder": encoder, **dataclasses.asdict(position)}
    with files.atomic_write(folder / CHECKPOINT) as file:
        np.savez(file, allow_pickle=False, position=np.array(json.dumps(state)), **arrays)


def load(folder: Path, encoder: str) -> tuple[Position, Mapping[str, np.ndarray]]:
    """Where to go on from. A run with no checkpoint is at its start, and has no arrays."""
    path = folder / CHECKPOINT
    if not path.exists():
        return Position(), {}
    try:
        arrays = files.read_arrays(path)
        state = files.check_version(json.loads(str(arrays["position"])), FORMAT_VERSION, path)
        position = Position(
            **{field.name: state[field.name] for field in dataclasses.fields(Position)}
        )
    except files.NewerFormatError:
        raise
    except (KeyError, ValueError):
        raise InputError(
            f"{path} is damaged, so this run cannot resume. Its best model so far is not affected: "
            f"go on from that with --init {folder} and another --out."
        ) from None
    if state.get("encoder") != encoder:
        raise InputError(
            f"{folder} was started with other encoder weights than the ones loaded now"
        )
    return position, arrays
