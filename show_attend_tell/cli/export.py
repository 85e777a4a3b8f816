"""Export a model: for TF Serving, for a phone, or as a run folder that needs no network."""

import argparse
from pathlib import Path

from ..captioning.run_folder import MANIFEST, locate
from ..outputs.folders import EXPORTS, check_output_folder
from ..serving.limits import Limits
from ..support.errors import InputError
from . import common
from .flags import add_flags, given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="a SavedModel goes into DIR/1, and the next into DIR/2")
    add(
        "--format",
        choices=list(EXPORTS),
        default="savedmodel",
        help="savedmodel (the default), litert, or a run folder with the encoder's weights inside",
    )
    add("--quantize", action="store_true", help="write smaller files, with --format litert")
    common.add_model_arguments(parser, int8=False)
    add_flags(parser, Limits)
    common.add_search_arguments(parser, common.SEARCH, ["banned"])


def run(arguments: argparse.Namespace) -> int:
    options = common.search_options(arguments) | given(arguments, Limits)
    if arguments.quantize:
        if arguments.format != "litert":
            arguments.parser.error("--quantize has no effect without --format litert")
        options["quantize"] = True
    if arguments.format == "run" and options:
        arguments.parser.error(f"--{min(options).replace('_', '-')} has no effect on a run folder")
    if arguments.format == "run" and Path(arguments.folder, MANIFEST).exists():
        source = locate(arguments.model)
        if not (source.exists() and source.samefile(arguments.folder)):
            raise InputError(f"{arguments.folder} already holds another model")
    check_output_folder(Path(arguments.folder), EXPORTS[arguments.format])
    captioner = common.load_captioner(arguments, arguments.model, quiet=True)
    if arguments.format == "run":
        captioner.save(path := Path(arguments.folder), self_contained=True)
    else:
        path = captioner.export(arguments.folder, format=arguments.format, **options)
    if arguments.json:
        version = {"version": int(path.name)} if arguments.format == "savedmodel" else {}
        common.print_json({"path": str(path), **version})
    else:
        print(path)
    return 0
