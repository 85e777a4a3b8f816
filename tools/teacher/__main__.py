"""Has a teacher caption the pictures of `data/world/sources.toml`, for `data/world/captions.tsv`.

    pip install ".[benchmarks]"
    python -m tools.teacher CLONES PICTURES --held-out FOLDER [FOLDER ...]

CLONES has a git clone of each source at OWNER/NAME, and the chosen pictures are written to
PICTURES. A picture that looks like one in a held-out folder is dropped, since those are for
scoring. So is one that a `pictures.tsv` there lists, by its repository and path in the second and
third columns. It takes one to three seconds a picture on two cores. It resumes, and passes over
what the table has.
"""

import argparse
from pathlib import Path

from show_attend_tell.datasets.photos.reading import is_photo_file
from show_attend_tell.support.progress import progress

from .answers import ask, read_answers
from .checking import Checker
from .sources import extract, read_sources
from .table import TABLE, read_table, write_table
from .teacher import Teacher
from .wording import plain

ROUND = 512  # pictures from one writing of the table to the next

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--held-out", type=Path, nargs="+", required=True)
    parser.add_argument("--dtype", default="float32", help="bfloat16 is faster on a CPU with AMX")
    arguments = parser.parse_args()
    folder, table = arguments.pictures, read_table()

    lists = [x.read_text("utf-8") for home in arguments.held_out for x in home.glob("pictures.tsv")]
    listed = {(row.split("\t")[1], row.split("\t")[2]) for x in lists for row in x.splitlines()}

    # Each source advances at the same rate, so a run that is stopped has some of all.
    chosen = [source.chosen(arguments.clones, listed) for source in read_sources()]
    ranked = [(i / len(some), x) for some in chosen for i, x in enumerate(some)]
    wanted = [x for _, x in sorted(ranked, key=lambda pair: pair[0]) if x.name not in table]

    held_out = [x for home in arguments.held_out for x in home.rglob("*") if is_photo_file(x)]
    teacher, checker = Teacher(arguments.dtype), Checker(arguments.dtype, sorted(held_out))
    for start in progress(range(0, len(wanted), ROUND), "Rounds"):
        pictures = [
            x for x in wanted[start : start + ROUND] if extract(x, arguments.clones, folder)
        ]
        answers = read_answers(folder)
        ask(teacher, [x for x in pictures if x.name not in answers], folder)
        answers = read_answers(folder)
        table |= {x.name: (x, "") for x in pictures}
        if said := {x: text for x in pictures if (text := plain(answers[x.name]))}:
            kept = checker.checked([folder / x.name for x in said], list(said.values()))
            table |= {x.name: (x, text) for x, text in zip(said, kept, strict=True)}
        write_table(table)
    print(f"{TABLE} has {sum(bool(x) for _, x in table.values()):,} captions of {len(table):,}")
