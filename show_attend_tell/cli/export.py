"""Export a SavedModel for TF Serving: photo bytes in, caption out."""

import argparse

from . import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="gets DIR/1, and DIR/2 the next time")
    common.add_model_arguments(parser)
    parser.add_argument(
        "--max-pixels",
        metavar="N",
        type=common.positive,
        help="refuse larger photos (default: 120M)",
    )


def run(arguments: argparse.Namespace) -> int:
    options = common.decoding_options(arguments)
    if arguments.max_pixels:
        options["max_pixels"] = arguments.max_pixels
    path = common.load_captioner(arguments).export(arguments.folder, **options)
    if arguments.json:
        common.print_json({"path": str(path), "version": int(path.name)})
    else:
        print(path)
    return 0
