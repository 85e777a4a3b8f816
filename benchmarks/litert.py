"""The default model's LiteRT files, plain and quantised: their size, latency and CIDEr-D.

python -m benchmarks.litert COCO [--photos 1000]
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import show_attend_tell as sat
from benchmarks.common import report

KINDS: dict[str, dict[str, Any]] = {"plain": {}, "quantized": {"quantize": True}}
PHOTOS_A_TURN = 50

# Runs the export's own example, in a process where any import of these fails.
ALONE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "show_attend_tell"]))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def run_example(folder: Path, photos: list[str]) -> tuple[list[str], list[float]]:
    """The captions, and the seconds that each one after the first took."""
    command = [sys.executable, "-uc", ALONE, str(folder / "example.py"), *photos]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as example:
        lines, times = zip(*((x, time.perf_counter()) for x in example.stdout or ()), strict=True)
    captions = [x.removeprefix(f"{photo}:").strip() for photo, x in zip(photos, lines, strict=True)]
    return captions, [after - before for before, after in itertools.pairwise(times)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--photos", type=int, default=1000, help="of the val split")
    arguments = parser.parse_args()
    examples = sat.load_dataset(arguments.data)["val"][: arguments.photos]
    photos, captioner = [str(example.photo) for example in examples], sat.Captioner.load()

    def cider(captions: list[str]) -> float:
        references = {x: list(e.captions) for x, e in zip(photos, examples, strict=True)}
        return sat.score(dict(zip(photos, captions, strict=True)), references)["cider"]

    expected = [caption.text for caption in captioner.caption(photos, beam_size=1)]
    figures: dict[str, Any] = {"python": {"photos": len(photos), "cider": cider(expected)}}
    with tempfile.TemporaryDirectory() as parent:
        folders = {x: captioner.export(Path(parent, x), format="litert", **KINDS[x]) for x in KINDS}
        turns = [
            {x: run_example(folders[x], photos[start : start + PHOTOS_A_TURN]) for x in KINDS}
            for start in range(0, len(photos), PHOTOS_A_TURN)
        ]
        for kind, folder in folders.items():
            captions = [caption for turn in turns for caption in turn[kind][0]]
            sizes = {path.name: path.stat().st_size / 1e6 for path in sorted(folder.iterdir())}
            figures[kind] = {
                "cider": cider(captions),
                "equal_to_python": sum(x == y for x, y in zip(expected, captions, strict=True)),
                "latency_seconds": statistics.median(x for turn in turns for x in turn[kind][1]),
                "megabytes": sizes | {"all": sum(sizes.values())},
            }
    report(figures)


if __name__ == "__main__":
    main()
