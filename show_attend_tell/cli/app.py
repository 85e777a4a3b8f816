"""Open a page to drop photos on."""

import argparse

from ..app.options import Listening
from ..app.server import RunningApp, check_can_start
from ..support.progress import say
from . import common
from .flags import add_flags, given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model_arguments(parser)
    add_flags(parser, Listening)


def run(arguments: argparse.Namespace) -> int:
    listening = Listening(**given(arguments, Listening))
    check_can_start(listening)  # before the model is loaded, which takes a while
    app = RunningApp(common.load_captioner(arguments, arguments.model, quiet=True), listening)
    if arguments.json:
        common.print_json({"url": app.url})
    else:
        print(app.url, flush=True)
    say("Open that address in your browser. Ctrl-C stops the app.")
    app.wait()
    return 0
