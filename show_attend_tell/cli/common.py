"""Arguments and output that several commands share."""

import argparse
import contextlib
import gc
import importlib
import json
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..captioning.run_folder import locate, read_manifest
from ..search.options import BeamOptions, Decoding, Steering
from ..support.errors import InputError
from ..support.progress import say
from ..support.tensorflow_setup import import_quietly, optional_packages_hidden, prefer_onednn
from .flags import add_flags, given
from .names import add_names_argument, read_names

if TYPE_CHECKING:
    from ..captioning.captioner import Captioner

SEARCH = (*BeamOptions.declared(), "min_length", "hard_mode", "seed")


def add_model_arguments(parser: argparse.ArgumentParser, int8: bool = True) -> None:
    add = parser.add_argument
    models = "a run folder, hf://owner/name, named (the default), coco or flickr8k"
    add("--model", metavar="RUN", help=models)
    either: Any = parser.add_mutually_exclusive_group()
    add_names_argument(either)
    either.add_argument(
        "--no-naming",
        dest="naming",
        action="store_const",
        const=False,
        help="let the decoder write alone, with no names and no tags",
    )
    add("--encoder-weights", metavar="PATH", help="a local copy of the encoder's weights")
    add_import_argument(parser)
    if int8:
        add("--int8", action="store_true", help="encode in 8 bits, which is faster on a CPU")


def add_import_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--import",
        dest="modules",
        metavar="MODULE",
        action="append",
        default=[],
        help="run this module of yours first, for a model that uses its classes",
    )


def add_search_arguments(
    parser: argparse.ArgumentParser, decoding: Iterable[str] | None, steering: Iterable[str] | None
) -> None:
    group = parser.add_argument_group(
        "the search", "Beam 3, or 6 with naming, and the model's own length and repeat settings."
    )
    add_flags(group, Decoding, decoding)
    add_flags(group, Steering, steering)


def search_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return given(arguments, Decoding, Steering)


def load_captioner(
    arguments: argparse.Namespace, model: str | None, quiet: bool = False
) -> "Captioner":
    """With `quiet`, the device is named only on a machine that has a GPU."""
    read_manifest(folder := locate(model))  # a mistyped folder need not wait for TensorFlow
    flags = vars(arguments)
    options = {name: flags[name] for name in ("encoder_weights", "int8", "naming") if name in flags}
    names = read_names(flags["names"]) if flags.get("names") else []
    gc.disable()  # loading makes millions of objects, and next to no garbage
    try:
        with contextlib.nullcontext() if arguments.modules else optional_packages_hidden():
            import_tensorflow_quietly()
        from ..captioning.captioner import Captioner
        from ..support.hardware import describe_device, has_gpu

        if has_gpu() or not quiet:
            say(describe_device(flags.get("int8", False)))
        import_modules(arguments.modules)
        captioner = Captioner.load(folder, **options)
    finally:
        gc.freeze()
        gc.enable()
    try:
        return captioner.with_names(names) if names else captioner
    except InputError as error:
        raise InputError(f"--names {arguments.names}: {error}") from None


def import_modules(names: list[str]) -> None:
    """Only the user names these, and never a file."""
    if names:
        sys.path.append(os.getcwd())
    for name in names:
        try:
            importlib.import_module(name.removesuffix(".py"))
        except ImportError as error:
            raise InputError(f"--import {name}: {error}") from None


def import_tensorflow_quietly() -> None:
    # The command line is a program of its own, so another backend's setting is not meant for it.
    if os.environ.get("KERAS_BACKEND", "tensorflow") not in ("tensorflow", ""):
        say(f"KERAS_BACKEND is {os.environ['KERAS_BACKEND']}; this command uses tensorflow instead")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    prefer_onednn()
    import_quietly()


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def print_scores(scores: dict[str, float], intervals: dict[str, list[float]]) -> None:
    width = max(13, *map(len, scores))
    for name, value in scores.items():
        line = f"{name:<{width}} {value:{',' if isinstance(value, int) else '.4f'}}"
        if name in intervals:
            line += "  95% interval {:.3f} to {:.3f}".format(*intervals[name])
        print(line)
