"""Has a teacher caption the pictures of `data/world/sources.toml`, for `data/world/captions.tsv`.

    python -m tools.teacher CLONES PICTURES --held-out FOLDER [FOLDER ...] [--sheets]

CLONES has a git clone of each source at OWNER/NAME, and the chosen pictures are written to
PICTURES. A picture that looks like one in a held-out folder is dropped, since those are for
scoring. So is one that a `pictures.tsv` there lists, by its repository and path in the second and
third columns. It resumes, and passes over what the table has. data/README.md describes the two
teachers.
"""

import argparse
from functools import partial
from pathlib import Path

from more_itertools import chunked

from show_attend_tell.datasets.photos.reading import is_photo_file
from show_attend_tell.support.progress import progress

from . import sheets
from .checking import Checker
from .sources import extract, read_sources
from .table import TABLE, read_table, write_table

ROUND = 480  # pictures from one writing of the table to the next

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--held-out", type=Path, nargs="+", required=True)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--sheets", action="store_true", help="write sheets, and read the answers")
    either.add_argument("--dtype", default="float32", help="SmolVLM's; bfloat16 is faster with AMX")
    arguments = parser.parse_args()
    folder, table = arguments.pictures, read_table()

    lists = [x.read_text("utf-8") for home in arguments.held_out for x in home.glob("pictures.tsv")]
    listed = {(row.split("\t")[1], row.split("\t")[2]) for x in lists for row in x.splitlines()}

    # Each source advances at the same rate, so a run that is stopped has some of all.
    chosen = [source.chosen(arguments.clones, listed) for source in read_sources()]
    ranked = [(i / len(some), x) for some in chosen for i, x in enumerate(some)]
    wanted = [x for _, x in sorted(ranked, key=lambda pair: pair[0]) if x.name not in table]

    held_out = [x for home in arguments.held_out for x in home.rglob("*") if is_photo_file(x)]
    checker = Checker(sorted(held_out))
    if arguments.sheets:
        ask, read_answers = sheets.ask, sheets.read_sheets
    else:
        from . import answers, teacher  # these need PyTorch

        ask, read_answers = partial(answers.ask, teacher.Teacher(arguments.dtype)), answers.read

    for some in progress(list(chunked(wanted, ROUND)), "Rounds"):
        pictures = [x for x in some if extract(x, arguments.clones, folder)]
        said = read_answers(folder)
        ask([x for x in pictures if x.name not in said], folder)
        said = read_answers(folder)
        pictures = [x for x in pictures if x.name in said]
        kept = checker.checked({folder / x.name: said[x.name] for x in pictures})
        table |= {x.name: (x, texts) for x, texts in zip(pictures, kept, strict=True)}
        write_table(table)
    print(f"{TABLE} keeps {sum(bool(x) for _, x in table.values()):,} of {len(table):,} pictures")
