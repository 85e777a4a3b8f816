"""Our bundled models beside SmolVLM-256M, on the same photos: naming, CIDEr-D, speed and memory.

    python -m benchmarks.peer_captioner SUBJECTS COCO [--photos 100]

Each side is one whole command over both sets, so its start-up counts. The subjects are spread over
the odd ones, and COCO's photos are the first of its test split.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

import show_attend_tell as sat
from benchmarks import naming, smolvlm, startup
from benchmarks.common import CLI, report
from show_attend_tell.support.progress import progress

COMMANDS = {
    "named": [*CLI, "caption", "--json"],
    "coco": [*CLI, "caption", "--json", "--model", "coco"],
    "smolvlm": smolvlm.COMMAND,
}


def captioned(command: list[str], photos: list[str]) -> tuple[dict[str, str], startup.Figures]:
    startup.run([*command, photos[0]])  # downloads, checksums and bytecode
    with tempfile.TemporaryFile("w+") as output:
        cost = startup.run([*command, *photos], output=output)
        output.seek(0)
        return {row["image"]: row["caption"] for row in map(json.loads, output)}, cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("subjects", type=Path)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--photos", type=int, default=100, help="of each set")
    arguments = parser.parse_args()
    odd = list(naming.subjects(arguments.subjects.resolve(), "odd").items())
    places = np.linspace(0, len(odd) - 1, arguments.photos, dtype=int)  # the classes are in order
    names = {str(odd[place][0]): odd[place][1] for place in places}
    examples = sat.load_dataset(arguments.coco.resolve())["test"][: arguments.photos]
    references = {str(example.photo): list(example.captions) for example in examples}

    figures = {}
    for side, command in progress(COMMANDS.items(), "Captioners"):
        captions, cost = captioned(command, [*names, *references])
        figures[side] = {
            **naming.naming_scores([captions[photo] for photo in names], list(names.values())),
            "cider": sat.score({x: captions[x] for x in references}, references)["cider"],
            "photos_per_second": len(captions) / cost["seconds"],
            "peak_mb": cost["peak_mb"],
        }
    report(figures)


if __name__ == "__main__":
    main()
