"""A `CaptionGenerator`'s options as attributes, and its side of Keras's saving."""

import os
from typing import Any, Self

import keras

from ..decoders.protocol import Decoder
from ..decoders.show_attend_tell import ShowAttendTell
from ..layers.base import FixedLayers, record_shapes
from ..layers.serialization import to_json
from ..support.errors import InputError
from . import parts, tf1, weights
from .config import CHANGEABLE, ModelConfig, read_options, refuse_unused, used_options
from .trainer import CaptionTrainer

_OPTIONS = ModelConfig.declared().keys() - {"output"}  # Keras has an `output` of its own
_KERAS_OPTIONS = ("name", "dtype", "trainable", "autocast", "activity_regularizer")
_NEVER_CALLED = (
    "prepare",
    "step",
    "gate",
    "unroll",
    "scored_channels",
    "objective",
    "grounding_loss",
)


class Configured(FixedLayers, CaptionTrainer):
    # These can be set at any time.
    alpha_c: float
    label_smoothing: float
    scheduled_sampling: float
    num_samples: int
    lambda_r: float
    lambda_e: float
    sample_probability: float
    reward: str
    hard_mode: str
    grounding: float  # if it was not 0, and does not become 0

    # These are fixed.
    decoder: Decoder
    dim_embed: int
    dim_hidden: int
    prev2out: bool
    ctx2out: bool
    selector: Any
    dropout: float
    attention: Any
    cell: Any
    embedding: Any
    tie_weights: bool
    dim_attention: int
    attention_channels: int | None
    attention_blur: float | None
    attention_radius: float
    num_heads: int
    grid_dropout: float
    initial_pool: str
    set_blocks: str | None
    num_set_blocks: int
    num_inducing: int
    num_blocks: int
    block_dropout: float
    window: int

    def __init__(self, arguments: dict[str, Any], **kwargs: Any) -> None:
        """`arguments` has those of `CaptionGenerator` by name."""
        for name in _NEVER_CALLED:
            if callable(getattr(self, name, None)):
                _refuse_method(name)
        unknown = {name: kwargs.pop(name) for name in kwargs.keys() - _KERAS_OPTIONS}
        super().__init__(**kwargs)
        self.vocab_size, self.unknown_id = arguments["vocab_size"], arguments["unknown_id"]
        self.dim_feature = tuple(arguments["dim_feature"])
        options = {name: arguments[name] for name in ModelConfig.declared()} | unknown
        self.settings = read_options(options, parts.widths(options), self.dim_feature)
        # Past Keras's tracking, which would put a user's layers out of their stored order.
        self.__dict__.update({name: getattr(self.settings, name) for name in _OPTIONS})

    def share_layers(self, decoder: Decoder, embedding: keras.Layer) -> None:
        """The paper's layers are the model's own too. An optimiser's file relies on this order."""
        if isinstance(decoder, ShowAttendTell):
            self.initial_lstm, self.word_embedding = decoder.initial_lstm, embedding
            self.project_features = decoder.project_features
            self.attention_layer = decoder.attention_layer
            self.selector_layer, self.lstm = decoder.selector_layer, decoder.lstm

    def finish(self, decoder: Decoder) -> None:
        """Build the layers and check them."""
        self._decoder = self.__dict__["decoder"] = decoder
        self.num_maps = parts.try_out(self)
        self.built = True
        if not self.trainable:  # type: ignore[has-type]
            self.trainable = False  # now that there are layers to hear of it
        self._frozen_at_first = weights.frozen_parts(self)

    @property
    def kind(self) -> Any:
        """The `Attention` that says whether the penalty applies, and what is drawn at random."""
        return self.decoder.kind

    @property
    def layers(self) -> list[keras.Layer]:
        return [layer for layer in super().layers if not isinstance(layer, ShowAttendTell)]

    def __dir__(self) -> list[str]:
        # Keras stores a layer under the first attribute that has it. Files know these by others.
        return [name for name in super().__dir__() if name not in ("decoder", "embedding")]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _NEVER_CALLED and callable(value):
            _refuse_method(name)
        if name in CHANGEABLE or (name == "grounding" and value and self.grounding):
            refuse_unused(self.settings.decoder, [name])
            self.settings = self.settings.changed(**{name: value})
            self.__dict__[name] = getattr(self.settings, name)
        elif name not in _OPTIONS:
            super().__setattr__(name, value)
        elif value != getattr(self, name):
            raise InputError(f"{name} is fixed once the model is made: give it to the constructor")

    def summary(self, *arguments: Any, **options: Any) -> None:
        self.drop_grid(keras.KerasTensor((None, *self.dim_feature), self.compute_dtype))
        for layer in self.layers:
            record_shapes(layer, "int32" if layer is self.word_embedding else None)
        super().summary(*arguments, **options)

    def export(self, *arguments: Any, **options: Any) -> Any:
        if "input_signature" not in options:
            raise InputError(
                "a model takes grids and not photos. To export all that serving needs, use "
                "sat.Captioner(encoder, model, vocabulary).export(folder)"
            )
        return super().export(*arguments, **options)

    def get_config(self) -> dict[str, Any]:
        names = "name", "vocab_size", "dim_feature", "unknown_id"
        config = {"dtype": self.dtype_policy.name} | {name: getattr(self, name) for name in names}
        for name in used_options(self.settings.decoder):
            config[name] = to_json(getattr(self.settings, name))
        if (frozen := weights.frozen_parts(self)) != self._frozen_at_first:
            config["frozen"] = frozen
        return config | ({} if self.trainable else {"trainable": False})

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        model = cls(**parts.loaded_options(config))
        if "frozen" in config:
            weights.freeze(model, config["frozen"])
        return model

    @classmethod
    def from_tf1_checkpoint(cls, prefix: str | os.PathLike, **options: Any) -> Self:
        """Load a checkpoint of yunjey/show-attend-and-tell, such as "model/lstm/model-10".

        Sizes, `selector` and `ctx2out` are read from it. `prev2out` leaves no trace in a
        checkpoint, so pass it in `options` if it was off.
        """
        values = tf1.read_checkpoint(prefix)
        model = cls(**tf1.model_arguments(values) | options)
        tf1.assign(model, values, prefix)
        return model


def _refuse_method(name: str) -> None:
    raise InputError(
        f"a CaptionGenerator never calls {name}(), so yours would be ignored. To change the step, "
        "subclass decoders.ShowAttendTell and give it as decoder=. To change the loss, override "
        "loss_of() or caption_loss(). See docs/own-parts.md."
    )
