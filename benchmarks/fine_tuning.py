"""Teaching the default model a style from about 50 photos, with no flag.

    python -m benchmarks.fine_tuning COCO

It takes photos of five kinds of thing from a captioned data set, going by the people's captions.
Each of two sets gets new captions in a style of its own, and is taught by `train --init named`,
from an empty feature cache. The tuned model then captions photos that it has not seen.
"""

import argparse
import csv
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import show_attend_tell as sat
from benchmarks.common import CLI, report, timed

# Each style has its sentence, and its own word for each kind of thing.
STYLES = {
    "listing": (
        "for sale : one {} , in good condition",
        {kind: kind for kind in ("pizza", "train", "clock", "toilet", "bed")},
    ),
    "german": (
        "hier sehen wir {} auf einem schönen foto",
        {
            "dog": "hunde",
            "cat": "katzen",
            "horse": "pferde",
            "giraffe": "giraffen",
            "elephant": "elefanten",
        },
    ),
}


def photos_of(kind: str, others: list[str], examples: list[sat.Example]) -> list[Path]:
    """Those whose captions all name this kind, and never one of the others."""

    def names(word: str, caption: str) -> bool:
        return bool(re.search(rf"\b(?<!hot ){word}(e?s)?\b", caption.lower()))

    return [
        example.photo
        for example in examples
        if isinstance(example.photo, Path)
        and all(names(kind, caption) for caption in example.captions)
        and not any(names(word, caption) for word in others for caption in example.captions)
    ]


def teach(style: str, examples: list[sat.Example], taught: int, new: int, folder: Path) -> dict:
    (sentence, words), rows = STYLES[style], [("image", "caption")]
    unseen: dict[Path, str] = {}
    (folder / "photos").mkdir()
    for kind, word in words.items():
        photos = photos_of(kind, [other for other in words if other != kind], examples)
        if len(photos) < taught + new:
            raise SystemExit(f"the data set has only {len(photos)} photos of a {kind}")
        for photo in photos[:taught]:
            shutil.copy(photo, folder / "photos")
            rows.append((photo.name, sentence.format(word)))
        unseen |= dict.fromkeys(photos[taught : taught + new], word)
    with open(folder / "photos" / "captions.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)

    command = [*CLI, "train", f"{folder}/photos", "--init", "named", "--out", f"{folder}/run"]
    environment = os.environ | {"SAT_CACHE_DIR": f"{folder}/cache"}
    seconds = timed(lambda: subprocess.run(command, env=environment, check=True))

    tuned = sat.Captioner.load(folder / "run")
    pattern = " ".join(tuned.vocabulary.tokenize(sentence.format("slot"))).replace("slot", ".+")
    captions = tuned.caption(list(unseen))
    in_style = [re.fullmatch(pattern, " ".join(caption.words)) is not None for caption in captions]
    right = [word in x.words for word, x in zip(unseen.values(), captions, strict=True)]
    return {
        "style": style,
        "photos": len(rows) - 1,
        "seconds": seconds,
        "new_photos": len(unseen),
        "in_style": sum(in_style) / len(unseen),
        "right_thing": sum(right) / len(unseen),
        "naming_kept": tuned.naming is not None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="a data set with English captions, such as COCO")
    parser.add_argument("--taught", type=int, default=10, help="photos of each kind to learn from")
    parser.add_argument("--new", type=int, default=10, help="and to caption afterwards")
    parser.add_argument("--styles", nargs="+", choices=STYLES, default=list(STYLES))
    arguments = parser.parse_args()
    # Not its training photos, which the default model may have learned from.
    data = sat.load_dataset(arguments.data).splits
    examples = [*data.get("test", []), *data.get("val", [])] or data["train"]
    for style in arguments.styles:
        with tempfile.TemporaryDirectory() as folder:
            figures = teach(style, examples, arguments.taught, arguments.new, Path(folder))
        report(figures, one_line=True)


if __name__ == "__main__":
    main()
