"""How many captions of everyday pictures are true and sensible, and how well doubt finds the rest.

    python -m benchmarks.world PICTURES

The verdicts are those of `data/world/scored.tsv`, and are model-labelled. A caption that has
changed since it was judged is printed, and is not counted.
"""

import argparse
import csv
from pathlib import Path

from benchmarks.common import report

VERDICTS = Path(__file__).parents[1] / "data" / "world" / "scored.tsv"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pictures", type=Path)
    paths = {path.name: path for path in parser.parse_args().pictures.rglob("*")}

    import show_attend_tell as sat

    rows = list(csv.DictReader(VERDICTS.read_text("utf-8").splitlines(), delimiter="\t"))
    captions = sat.Captioner.load().caption(paths[row["picture"]] for row in rows)
    by_verdict: dict[str, list[sat.Caption]] = {"yes": [], "no": []}
    for row, caption in zip(rows, captions, strict=True):
        if caption.text == row["caption"]:
            by_verdict[row["true and sensible"]].append(caption)
        else:
            print(f"{row['picture']}\t{caption.text}")
    true, false = by_verdict.values()
    report(
        {
            "judged": len(true) + len(false),
            "true_and_sensible": len(true),
            "of_wikipedia": sum(Path(x.image).name.startswith("wiki") for x in true),
            "mean_words": sum(len(x.words) for x in captions) / len(captions),
            "doubtful_of_true": sum(bool(x.doubtful) for x in true),
            "doubtful_of_false": sum(bool(x.doubtful) for x in false),
        }
    )
