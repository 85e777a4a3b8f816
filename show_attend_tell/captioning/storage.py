"""A captioner's encoder and model, into a run folder and out of it."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np

from ..encoders import Encoder
from ..encoders.licences import write_licence
from ..encoders.loading import described
from ..layers.serialization import find_class, name_of_class
from ..model.generator import CaptionGenerator
from ..model.weights import named_weights
from ..support import files
from ..support.errors import InputError
from . import run_folder
from .model_card import write_card

_OF_THE_LOSS = {"caption_loss", "loss_of"}


def stored_weights(encoder: Encoder, model: CaptionGenerator) -> dict[str, keras.Variable]:
    """The model's, and those of the encoder that were not published."""
    own = encoder.weights if "keras" in encoder.record else encoder.tuned_weights()
    return named_weights(model) | {f"encoder/{i}": w for i, w in enumerate(reversed(own))}


def save(
    folder: Path,
    encoder: Encoder,
    model: CaptionGenerator,
    rest: Mapping[str, Any],
    half_precision: bool,
    self_contained: bool,
) -> None:
    arrays = {name: weight.numpy() for name, weight in stored_weights(encoder, model).items()}
    if half_precision:  # vectors are small, and a variance can be past float16's range
        arrays = {name: x.astype("float16") if x.ndim > 1 else x for name, x in arrays.items()}
    if broken := [name for name, x in arrays.items() if not np.isfinite(x).all()]:
        raise InputError(f"{folder} was not written, because {broken[0]} is not finite")
    options = {k: v for k, v in model.get_config().items() if k not in ("name", "dtype")}
    manifest = {"model": options, "encoder": encoder.describe(), **rest}
    if type(model) is not CaptionGenerator:
        optional = _changes_only_the_loss(type(model))
        manifest["model_class"] = name_of_class(type(model)) | {"optional": optional}
    if self_contained and encoder.full_name not in ("pixels", "keras"):
        manifest["encoder"] |= {"weights_file": None, "inside": _copy_encoder(encoder, folder)}
        write_licence(encoder.full_name, folder)
    run_folder.write(folder, manifest, arrays)
    write_card(folder, encoder.full_name, manifest["trained_on"])


def load(
    folder: Path, manifest: Mapping[str, Any], encoder_weights: files.PathLike | None
) -> tuple[Encoder, CaptionGenerator]:
    arrays = run_folder.read_weights(folder, manifest)
    with blamed_on(folder):
        model = model_class(manifest).from_config(manifest["model"])
        saved = manifest["encoder"]
        inside = folder / saved["inside"] if "inside" in saved else None
        encoder = described(saved, encoder_weights or inside)
        for key in "checksum", "image_size", "preprocessing":
            if encoder.describe()[key] != saved[key]:
                raise InputError(
                    f"it was trained with another {saved['name']} than the one that was loaded: "
                    f"its {key} differs. Give those weights as --encoder-weights."
                )
    run_folder.assign(stored_weights(encoder, model), arrays, folder)
    return encoder, model


def model_class(manifest: Mapping[str, Any]) -> type[CaptionGenerator]:
    entry = manifest.get("model_class")
    try:
        found = find_class(entry) if entry else CaptionGenerator
    except InputError:
        if not (entry and entry.get("optional")):
            raise
        return CaptionGenerator
    if not issubclass(found, CaptionGenerator):
        raise InputError(f"{found.__name__} is not a CaptionGenerator")
    return found


@contextlib.contextmanager
def blamed_on(folder: Path) -> Iterator[None]:
    """Name the manifest in whatever goes wrong with what it says."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{folder / run_folder.MANIFEST}: {error}") from None
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{folder / run_folder.MANIFEST} is damaged: {error!r}") from None


def _changes_only_the_loss(kind: type) -> bool:
    """Then the stock class writes the same captions, and can stand in where it is unknown."""
    owners = set(kind.__mro__) - set(CaptionGenerator.__mro__)
    methods = {name for owner in owners for name, x in vars(owner).items() if hasattr(x, "__get__")}
    return methods - {"__dict__", "__weakref__"} <= _OF_THE_LOSS


def _copy_encoder(encoder: Encoder, folder: Path) -> str:
    """Put the published weights in the run folder. Returns their path from there."""
    home = folder / f"encoder-{encoder.checksum[:12]}"
    partial = files.partial_name(home)
    try:
        inside = encoder.copy_to(partial).relative_to(partial)
        if not home.exists():
            partial.rename(home)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return (home.name / inside).as_posix()
