"""Everything that a training run can be told. Nothing here needs TensorFlow."""

import dataclasses
from typing import Any

from ..model.config import ModelConfig
from ..search.options import BeamOptions
from ..support.errors import InputError
from ..support.options import COUNT, RATE, SHARE, WEIGHT, Range, option

EPOCHS = Range(0, 1_000_000)
STEP_SIZE = Range(0, 1e30, above=True)
SCHEDULES = ("one-cycle", "constant")


@dataclasses.dataclass(frozen=True)
class Settings(BeamOptions, ModelConfig):
    """The model's options and the search's, and these. `presets.py` changes some defaults."""

    encoder: str | Any = option(
        "dinov2-small",
        "siglip2-base, dinov2-small, resnet50, vgg19, pixels, hf://owner/model, A+B, ...",
        takes_object=True,
    )
    encoder_weights: str | None = option(None, "a local copy of the encoder's weights")
    int8: bool = option(False, "encode the photos in 8 bits, which is faster on a CPU")
    tune_blocks: int = option(0, "train this many of the encoder's last blocks too", Range(0, 1000))
    encoder_rate_factor: float = option(0.02, "those blocks' share of the learning rate", SHARE)
    naming: bool = option(False, "name things that the captions lack; needs siglip2-base")
    model_class: Any | None = option(None, "a subclass of CaptionGenerator", takes_object=True)

    min_count: int | None = option(None, "how often a word must occur; up to 5 if none", COUNT)
    max_words: int = option(50, "longer captions are cut", Range(1, 1000))
    batch_size: int = option(16, "photos a batch", COUNT)
    captions_per_photo: int = option(5, "the most that share a photo's grid in a batch", COUNT)
    bucket: bool = option(True, "a batch holds captions of like length")
    flip: bool = option(False, "mirror half of the photos")
    train_photos: int | None = option(None, "train on only this many photos", COUNT)
    val_photos: int | None = option(None, "validate on only this many photos", COUNT)

    epochs: int = option(8, "of cross-entropy training", EPOCHS)
    optimizer: str = option("adamw", "adam, adamw, rmsprop or any other of Keras's")
    learning_rate: float = option(2e-3, "at its peak", STEP_SIZE)
    schedule: str = option("one-cycle", "of the learning rate", SCHEDULES)
    warmup: float = option(0.08, "the share of a cycle in which the rate rises", RATE)
    weight_decay: float = option(0.05, "as in AdamW", WEIGHT)
    clip_norm: float | None = option(5.0, "the limit on the gradient's norm", STEP_SIZE)
    weight_averaging: float = option(0.0, "the momentum of a moving average of the weights", RATE)
    precision: str = option(
        "float32", "of the decoder's products", ("float32", "mixed_float16", "mixed_bfloat16")
    )
    xla: bool | None = option(None, "compile the whole step, or nothing; by default, some parts")

    self_critical_epochs: int = option(0, "of training on CIDEr-D, afterwards", EPOCHS)
    self_critical_rate: float = option(1e-4, "that stage's learning rate", STEP_SIZE)
    self_critical_schedule: str = option("constant", "of that rate", SCHEDULES)
    self_critical_samples: int = option(5, "captions drawn for each photo", Range(2, 1024))
    self_critical_temperature: float = option(0.7, "of those draws", Range(0.01, 100))
    self_critical_bleu_weight: float = option(0.0, "how much BLEU-4 adds to the reward", WEIGHT)
    self_critical_min_captions: int = option(1, "that stage skips photos with fewer", Range(1, 5))

    monitor: str = option(
        "cider",
        "what chooses the best epoch",
        ("cider", "bleu_4", "rouge_l", "cross_entropy", "last"),
    )
    patience: int = option(4, "stop after this many epochs that are no better", COUNT)

    init: str | None = option(None, "fine-tune this run folder's model, or named, coco or flickr8k")
    seed: int = option(0, "fixes the weights, the batches and the dropout", Range(0, 2**32 - 1))
    checkpoint_seconds: float = option(60.0, "the time between checkpoints", Range(0, 1e30))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epochs + self.self_critical_epochs == 0:
            raise InputError("epochs and self_critical_epochs are both 0")
        if self.int8 and self.tune_blocks:
            raise InputError("an encoder cannot be fine-tuned in int8: leave one of the two out")
