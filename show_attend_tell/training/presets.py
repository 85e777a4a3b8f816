"""Named sets of settings, and files of them."""

import json
import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..support.errors import InputError
from .settings import Settings

# Every preset starts from this smaller and better regularised model than the TF1 code's.
BASE: dict[str, Any] = {
    "dim_embed": 256,
    "dim_hidden": 512,
    "dim_attention": 128,
    "grid_dropout": 0.1,
    "label_smoothing": 0.1,
    "lambda_r": 0.2,
    "lambda_e": 0.002,
}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "encoder": "vgg19-original",
        "dim_embed": 512,
        "dim_hidden": 1024,
        "dim_attention": None,
        "grid_dropout": 0.0,
        "label_smoothing": 0.0,
        "lambda_r": 6.4,
        "lambda_e": 0.128,
        "hard_mode": "expectation",
        "min_count": 1,
        "batch_size": 128,
        "captions_per_photo": 1,
        "bucket": False,
        "epochs": 20,
        "optimizer": "adam",
        "learning_rate": 1e-3,
        "schedule": "constant",
        "weight_decay": 0.0,
        "clip_norm": None,
        "monitor": "bleu_4",
    },
    "shapes": {
        "encoder": "pixels",
        "dim_embed": 32,
        "dim_hidden": 48,
        "dim_attention": 48,
        "alpha_c": 0.0,  # most of a picture is background, which no word should look at
        "dropout": 0.3,
        "grid_dropout": 0.0,
        "label_smoothing": 0.0,
        "batch_size": 32,
        "bucket": False,
        "epochs": 14,
        "patience": 14,
        "learning_rate": 6e-3,
        "monitor": "bleu_4",
    },
    "flickr8k": {
        "encoder": "dinov2-small+block9",
        "grid_dropout": 0.2,
        "epochs": 7,
        "weight_averaging": 0.995,
        "self_critical_epochs": 12,
        "self_critical_rate": 2.5e-4,
        "self_critical_schedule": "one-cycle",
        "self_critical_bleu_weight": 1.0,
        "monitor": "bleu_4",
        "patience": 12,
        "length_penalty": 1.0,
    },
    "coco": {
        # SigLIP 2 knows what is in a photo, and DINOv2 where. Attention reads the latter alone.
        "encoder": "siglip2-base+dinov2-small+block9",
        "attention_channels": 768,
        "attention_blur": 0.7,
        "grounding": 0.5,
        "alpha_c": 0.2,
        "grid_dropout": 0.0,
        "batch_size": 24,
        "epochs": 7,
        "self_critical_epochs": 1,
        "self_critical_bleu_weight": 1.0,
        "self_critical_min_captions": 5,
        "patience": 12,
        "length_penalty": 1.0,
        "no_repeat_ngram": 2,
    },
    # Caption scores on a few val photos are mostly noise, and would keep a barely tuned epoch.
    "fine-tune": {"learning_rate": 1e-3, "epochs": 4, "monitor": "cross_entropy"},
}
# CIDEr-D as a reward, and a high length penalty, pay for guessed endings.
PRESETS["named"] = PRESETS["coco"] | {
    "naming": True,
    "self_critical_epochs": 0,
    "length_penalty": 0.7,
}

# What a small set needs, if it is to learn anything. A tiny one needs larger steps as well, and
# has so few val photos that one odd photo would choose the epoch.
LEAST_UPDATES, MOST_EPOCHS = 120, 100
TINY_SET, FOR_A_TINY_SET = 100, {"learning_rate": 3e-3, "monitor": "last"}

# How presets have differed in earlier releases. A stopped run keeps the one that it began with.
EARLIER: dict[str, dict[str, Any]] = {
    "fine-tune": {"learning_rate": 5e-4, "epochs": 8, "patience": 4},
    "named": {"self_critical_epochs": 3, "length_penalty": 1.4},
}


def resolve(preset: str, *layers: Mapping[str, Any]) -> Settings:
    """A preset, with each of `layers` laid over it in turn."""
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    return Settings.of(
        {k: v for layer in (BASE, PRESETS[preset], *layers) for k, v in layer.items()}
    )


def lengthened(settings: Settings, photos: int) -> dict[str, Any]:
    """More epochs, and as much more patience, for so few photos that an epoch has few updates."""
    photos = min(photos, settings.train_photos or photos)
    batches = max(photos // settings.batch_size, 1)
    epochs = max(settings.epochs, min(math.ceil(LEAST_UPDATES / batches), MOST_EPOCHS))
    longer = {"epochs": epochs, "patience": settings.patience * epochs // settings.epochs}
    return longer | (FOR_A_TINY_SET if photos < TINY_SET else {})


def renamed(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Settings from a file, which may know `flickr8k` as `bundled`, and have a switch `fast`."""
    bundled = [name for name in ("preset", "init") if stored.get(name) == "bundled"]
    return {k: x for k, x in stored.items() if k != "fast"} | dict.fromkeys(bundled, "flickr8k")


def read_config(path: Path) -> dict[str, Any]:
    """Settings from a TOML or JSON file. It may also name a `preset`."""
    from ..datasets.readers.text import read_text  # slow to import, and every command lists presets

    text = read_text(path)
    try:
        values = json.loads(text) if text.lstrip()[:1] == "{" else tomllib.loads(text)
        values = {name.replace("-", "_"): value for name, value in values.items()}
        values = renamed(values)
        # TOML has no null, so "none" stands for it. For `attention` it is a choice of its own.
        values |= {k: None for k, value in values.items() if value == "none" and k != "attention"}
        resolve(values.get("preset", "default"), {k: v for k, v in values.items() if k != "preset"})
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: not a TOML or JSON file of settings: {error}") from None
    return values
