"""The model's options, beside its decoder's. Nothing here needs TensorFlow."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from ..decoders.options import FEW, WIDTH, AttentionOptions, PaperOptions, TransformerOptions
from ..support.errors import InputError
from ..support.options import RATE, SHARE, WEIGHT, Range, option

DECODERS: dict[str, tuple[str, Any]] = {
    "show-attend-tell": ("ShowAttendTell", PaperOptions),
    "adaptive": ("Adaptive", AttentionOptions),
    "up-down": ("UpDown", AttentionOptions),
    "transformer": ("Transformer", TransformerOptions),
}


@dataclasses.dataclass(frozen=True)
class ModelConfig(TransformerOptions, PaperOptions):
    """The defaults are the TF1 code's."""

    decoder: str | Any = option(
        "show-attend-tell", "what writes the caption", tuple(DECODERS), takes_object=True
    )
    dim_embed: int = option(512, "M, the width of a word; an `embedding` brings its own", WIDTH)
    embedding: Any | None = option(None, "a layer from word ids to vectors", takes_object=True)
    output: Any | None = option(None, "a layer from a vector to logits", takes_object=True)
    tie_weights: bool = option(False, "the word head scores each word by its embedding")

    set_blocks: str | None = option(None, "refine the grid with set attention", ("sab", "isab"))
    num_set_blocks: int = option(1, "how many set blocks", Range(0, 64))
    num_inducing: int = option(16, "ISAB's inducing points", FEW)
    grid_dropout: float = option(0.0, "the rate on the normalised grid", RATE)

    alpha_c: float = option(1.0, "λ, the weight of the doubly stochastic penalty", WEIGHT)
    grounding: float = option(
        0.0, "the weight of a loss for naming each word from the scored channels alone", WEIGHT
    )
    label_smoothing: float = option(0.0, "the share of a target that all words get", RATE)
    scheduled_sampling: float = option(
        0.0, "the chance, in training, that the model reads its own last word", SHARE
    )


LAYERS = tuple(name for name, x in ModelConfig.declared().items() if x.takes_object)

# What may be set on a model that has been made.
CHANGEABLE = (
    "alpha_c", "label_smoothing", "scheduled_sampling", "num_samples", "lambda_r", "lambda_e",
    "sample_probability", "reward", "hard_mode",
)  # fmt: skip

# What a trained model's weights fix.
ARCHITECTURE = tuple(
    name
    for name in ModelConfig.declared()
    if name not in (*CHANGEABLE, "dropout", "block_dropout", "grid_dropout", "grounding")
)

_OF_DECODERS = (PaperOptions.declared() | TransformerOptions.declared()).keys() - {"num_heads"}


def read_options(
    options: Mapping[str, Any], widths: Mapping[str, int], shape: tuple
) -> ModelConfig:
    """The constructor's arguments, checked, for users' layers of these `widths` and such a grid."""
    defaults = ModelConfig().values()
    chosen = {k: x for k, x in options.items() if k not in defaults or repr(x) != repr(defaults[k])}
    if callable(chosen.get("scheduled_sampling")):
        raise InputError(
            "scheduled_sampling is a number. To follow a schedule, set it in a callback"
        )
    for name, size in widths.items():
        if chosen.setdefault(name, size) != size:
            raise InputError(f"{name} is {chosen[name]}, but your layer's output is {size} wide")
    config = ModelConfig.of(chosen)
    refuse_unused(config.decoder, chosen)
    if config.tie_weights and config.output:
        raise InputError("tie_weights makes the word head, so leave it or `output` out")
    if (scored := config.attention_channels or shape[1]) > shape[1]:
        raise InputError(f"attention_channels is {scored}, and the grid has only {shape[1]}")
    if config.attention == "local" and not shape[0]:
        raise InputError("local attention needs to know the grid's size: give L in dim_feature")
    if config.attention != "local" and "attention_radius" in chosen:
        raise InputError('attention_radius is for attention="local" alone')
    return config.changed(dim_attention=config.dim_attention or scored)


def used_options(decoder: Any) -> list[str]:
    """The model's own options, and this decoder's."""
    own = (DECODERS[decoder][1] if isinstance(decoder, str) else decoder.Options).declared()
    return [name for name in ModelConfig.declared() if name in own or name not in _OF_DECODERS]


def refuse_unused(decoder: Any, given: Iterable[str]) -> None:
    used = used_options(decoder)
    if unused := [name for name in given if name in _OF_DECODERS and name not in used]:
        name = decoder if isinstance(decoder, str) else type(decoder).__name__
        raise InputError(f"the decoder {name} has no use for {unused[0]}")
