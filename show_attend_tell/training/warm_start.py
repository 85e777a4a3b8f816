"""The captioner that a run starts from: a new one, or a trained one that learns more words."""

import math
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np

from ..captioning import run_folder, storage
from ..captioning.captioner import Captioner
from ..datasets.text.vocabulary import Vocabulary
from ..encoders import Encoder
from ..encoders.encoder import PREPROCESSING
from ..encoders.loading import described
from ..layers.serialization import from_json, to_json
from ..model.config import ARCHITECTURE, ModelConfig, used_options
from ..model.generator import CaptionGenerator
from ..model.parts import loaded_options
from ..model.weights import named_weights
from ..support.errors import InputError
from ..support.progress import say
from .settings import Settings

_WHERE_IT_LOOKS = ("alpha_c", "grounding")


def inherited_settings(init: str, given: Mapping[str, Any], first_recipe: bool) -> dict[str, Any]:
    """The settings that follow from the model to start from. `given` may not change its shape."""
    folder = run_folder.locate(init)
    manifest = run_folder.read_manifest(folder)
    with storage.blamed_on(folder):
        options, kind = loaded_options(manifest["model"]), storage.model_class(manifest)
    options = ModelConfig().values() | options
    fixed = {name: options[name] for name in ARCHITECTURE}
    fixed["encoder"] = manifest["encoder"].get("name")
    for name, value in fixed.items():
        wanted = given.get(name, value)
        if isinstance(wanted, Encoder):
            wanted = wanted.describe()["name"]
        if wanted != value and not (callable(value) and type(wanted) is type(value)):
            raise InputError(f"{init} has {name} = {value!r}, which fine-tuning cannot change")
    kept = {
        name: options[name]
        for name in _WHERE_IT_LOOKS
        if name in manifest["model"] and not first_recipe
    }
    kept["model_class"] = None if kind is CaptionGenerator else kind
    kept |= {"naming": True} if "naming" in manifest else {}
    return {**fixed, **kept, **manifest["decoding"]}


def starting_captioner(
    settings: Settings, captions: list[str], first_recipe: bool, trained: Captioner | None = None
) -> Captioner:
    """`trained` is the model that `settings.init` names."""
    if trained:
        encoder = trained.encoder
        vocabulary = trained.vocabulary
        if settings.embedding or settings.output:
            say(f"{settings.init} has a word layer of your own, so it learns no new words")
        else:
            vocabulary = vocabulary.extended(captions, settings.min_count)
    else:
        encoder = _new_encoder(settings, first_recipe)
        vocabulary = Vocabulary.build(captions, settings.min_count)
    encoder.tuned_blocks = max(encoder.tuned_blocks, settings.tune_blocks)
    encoder.xla = settings.xla is not False
    model = _new_model(settings, vocabulary, encoder.dim_feature)
    if trained:
        copy_weights(trained.model, model)
    return Captioner(
        encoder.in_int8() if settings.int8 else encoder,
        model,
        vocabulary,
        max_length=settings.max_length,
        length_penalty=settings.length_penalty,
        no_repeat_ngram=settings.no_repeat_ngram,
        naming=settings.naming and ((trained and trained.naming) or True),
    )


def _new_encoder(settings: Settings, first_recipe: bool) -> Encoder:
    if isinstance(settings.encoder, str):
        recipe = {"preprocessing": PREPROCESSING} if first_recipe else {}
        return described({"name": settings.encoder, **recipe}, settings.encoder_weights)
    if not isinstance(settings.encoder, Encoder):
        raise InputError("encoder must be a name or an Encoder; see Encoder.from_keras")
    settings.encoder.check_storable()
    return settings.encoder


def _new_model(settings: Settings, vocabulary: Vocabulary, shape: tuple) -> CaptionGenerator:
    """Users' layers are made anew from their configuration, just as the run folder will."""
    given = {name: getattr(settings, name) for name in used_options(settings.decoder)}
    options = {name: from_json(to_json(value)) for name, value in given.items()}
    kind = settings.model_class or CaptionGenerator
    if not (isinstance(kind, type) and issubclass(kind, CaptionGenerator)):
        raise InputError(f"model_class is {kind!r}, and must be a subclass of CaptionGenerator")
    try:
        rest: dict[str, Any] = {"unknown_id": vocabulary.unknown_id, "dtype": settings.precision}
        model = kind(len(vocabulary), shape, **options, **rest)
    except ValueError as error:
        raise InputError(f"these settings make no model: {error}") from None
    for name, layer in given.items():
        if isinstance(layer, keras.Layer) and layer.built and layer.weights and not settings.init:
            options[name].set_weights(layer.get_weights())
    return model


def copy_weights(old: CaptionGenerator, new: CaptionGenerator) -> None:
    """Give `new` the weights of `old`, whose vocabulary is the start of its own.

    To the old model, every new word was `<UNK>`. So each starts as a copy of it, and they share
    its probability: every old word's stays exactly as it was. A new word's embedding also keeps its
    random start, or the decoder could not tell which of them it has just read.
    """
    arrays = {name: weight.numpy() for name, weight in named_weights(old).items()}
    added, bias = new.vocab_size - old.vocab_size, old.deep_output.weights[-1]
    parent = int(np.argmin(bias.numpy())) if old.unknown_id is None else old.unknown_id
    source = [*range(old.vocab_size), *[parent] * added]
    for name, weight in named_weights(new).items():
        if (array := arrays.get(name)) is None:
            continue
        for axis in np.flatnonzero(np.not_equal(array.shape, weight.shape)):  # the words' axis
            if array.ndim == 1:
                array[parent] -= math.log(added + 1)
            array = np.take(array, source, axis)
        if name == "word_embedding/w" and not new.tie_weights:
            array[old.vocab_size :] += weight.numpy()[old.vocab_size :]
        weight.assign(array)
