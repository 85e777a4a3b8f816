"""`caption one.jpg` with a warm cache: its time and memory, and where they go.

python -m benchmarks.startup [--release CHECKOUT]
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any
from unittest import mock

import show_attend_tell as sat
from benchmarks.common import CLI, report
from show_attend_tell.support.progress import progress

HERE = Path(__file__).parents[1]

Figures = dict[str, float]


def run(command: list[str], checkout: Path = HERE, output: IO[str] | None = None) -> Figures:
    """A whole command, from its start to its exit, with that checkout's package."""
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=checkout, env=environment, stdout=output or log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed in {checkout}:\n{log.read()}")
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
    }


def medians(sides: Mapping[str, Callable[[], Figures]], rounds: int) -> dict[str, Figures]:
    """The sides take turns, so that a change in the machine's speed falls on all."""
    turns = [
        {name: way() for name, way in sides.items()} for _ in progress(range(rounds), "Rounds")
    ]
    return {
        name: {key: statistics.median(turn[name][key] for turn in turns) for key in figures}
        for name, figures in turns[0].items()
    }


def checkout(text: str) -> Path:
    """Without the check, Python would fall back on the installed package."""
    if not Path(text, "show_attend_tell", "__main__.py").is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a checkout of this project")
    return Path(text)


def stages(photo: Path) -> Figures:
    """Seconds in each stage of the command. "rest" has Python's start, other imports and exit."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stages.json")
        command = [sys.executable, "-m", "benchmarks.startup", "--photo", str(photo)]
        whole = run([*command, "--stages-into", str(path)])["seconds"]
        seconds = json.loads(path.read_text())
    return seconds | {"rest": whole - sum(seconds.values())}


def _time_stages(photo: Path) -> Figures:
    from show_attend_tell import cli

    seconds: Figures = {}

    @contextlib.contextmanager
    def clock(stage: str) -> Iterator[None]:
        start, counted = time.perf_counter(), sum(seconds.values())
        yield
        inner = sum(seconds.values()) - counted
        seconds[stage] = seconds.get(stage, 0) + time.perf_counter() - start - inner

    def watch(owner: Any, name: str, stage: str) -> None:
        mock.patch.object(owner, name, clock(stage)(getattr(owner, name))).start()

    def import_and_watch(*arguments: Any, **options: Any) -> None:
        with clock("import_tensorflow"):
            import_tensorflow(*arguments, **options)
        from show_attend_tell.captioning import storage
        from show_attend_tell.encoders.joined import JoinedEncoder

        watch(storage, "described", "load_encoder")
        watch(JoinedEncoder, "encode_batch", "encode")
        watch(sat.Captioner, "write", "search")

    import_tensorflow = cli.common.import_tensorflow_quietly
    mock.patch.object(cli.common, "import_tensorflow_quietly", import_and_watch).start()
    watch(cli.common, "load_captioner", "load_decoder")
    if status := cli.main(["caption", str(photo)]):
        sys.exit(status)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--release", type=checkout, help="a checkout to compare with")
    parser.add_argument("--photo", type=Path, default=sat.sample_photos()[0])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--stages-into", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    photo = arguments.photo.resolve()
    if arguments.stages_into:
        arguments.stages_into.write_text(json.dumps(_time_stages(photo)))
        return
    sides = {
        "help": lambda: run([*CLI, "--help"]),
        "import_tensorflow": lambda: run([sys.executable, "-c", "import tensorflow"]),
        "caption": lambda: run([*CLI, "caption", str(photo)]),
        "stages": lambda: stages(photo),
    }
    if arguments.release:
        sides["release"] = lambda: run([*CLI, "caption", str(photo)], arguments.release)
    for name in sides.keys() & {"caption", "release"}:  # downloads, checksums and bytecode
        sides[name]()
    figures: dict[str, Any] = medians(sides, arguments.rounds)
    if arguments.release:
        figures["share_of_release"] = figures["caption"]["seconds"] / figures["release"]["seconds"]
    report(figures)


if __name__ == "__main__":
    main()
