"""Tell whether model B beats model A, on the same photos."""

import argparse
from pathlib import Path

from ..datasets.dataset import Example
from ..metrics.comparison import Comparison, Difference
from ..support.errors import InputError
from ..support.progress import say
from ..support.user_files import PAGE, UserFile, check_outputs
from . import common
from .data import add_data_arguments, load_data
from .split import add_split_argument, chosen_split

LEAST_PHOTOS = 20  # a bootstrap over fewer gives intervals that are too narrow


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("a", metavar="A", help="a run folder, named, coco, flickr8k, or a file of captions")
    add("b", metavar="B", help="the same")
    add_data_arguments(parser)
    for side in "ab":
        for flag, content in (("caption", "captions"), ("image", "photos")):
            explanation = f"the column of {content}, if {side.upper()} is a file"
            add(f"--{side}-{flag}-column", metavar="NAME", help=explanation)
    add_split_argument(parser)
    add("--html", metavar="FILE", type=Path, help="write a page of where they differ most")
    common.add_import_argument(parser)
    common.add_search_arguments(parser, common.SEARCH, None)


def run(arguments: argparse.Namespace) -> int:
    from ..captioning.run_folder import locate, read_manifest
    from ..outputs.viz.comparison import HEADINGS, write_comparison

    names = arguments.a, arguments.b
    if arguments.html:
        check_outputs([UserFile(arguments.html, PAGE)], inputs=[*names, arguments.data])
    for model in (name for name in names if not Path(name).is_file()):
        read_manifest(locate(model))  # a mistyped B need not wait for A's captions
    data = load_data(arguments)
    split, examples = chosen_split(data, arguments.split, names)
    everything = [example for each in data.splits.values() for example in each]
    found = {"a": _captions("a", examples, everything, arguments)}
    is_one_model = arguments.a == arguments.b and not Path(arguments.b).is_file()
    found["b"] = found["a"] if is_one_model else _captions("b", examples, everything, arguments)
    shared = [example for example in examples if all(example in each for each in found.values())]
    if not shared:
        raise InputError(f"no photo of {split} has a caption from both; try another --split")
    if len(shared) < len(examples):
        say(f"Comparing the {len(shared):,} of {len(examples):,} photos that both have captioned")

    a, b = ([found[side][example] for example in shared] for side in "ab")
    comparison = Comparison(a, b, [example.captions for example in shared])
    differences, enough = comparison.differences(), len(shared) >= LEAST_PHOTOS
    if not enough:
        differences = {name: x._replace(better=None) for name, x in differences.items()}
    verdict = _verdict(differences["cider"], names, len(shared))
    rows = [
        (
            *(name, f"{x.a:.4f}", f"{x.b:.4f}", f"{x.difference:+.4f}"),
            "{:+.4f} to {:+.4f}".format(*x.interval),
            f"{x.better.upper()} is better" if x.better else "no clear difference" * enough,
        )
        for name, x in differences.items()
    ]
    if arguments.html:
        write_comparison(arguments.html, names, rows, comparison, shared, verdict)
    if arguments.json:
        scores = {name: x._asdict() for name, x in differences.items()}
        common.print_json({**scores, "split": split, "images": len(shared)})
    else:
        print(verdict)
        print(f"{split}: {len(shared):,} photos. A is {names[0]}, and B is {names[1]}")
        for row in (HEADINGS, *rows):
            print("{:<13} {:>7} {:>7} {:>8}  {:<19} {}".format(*row).rstrip())
    return 0


def _verdict(cider: Difference, names: tuple[str, str], photos: int) -> str:
    a, b = f"A ({names[0]})", f"B ({names[1]})"
    if photos < LEAST_PHOTOS:
        return f"There are too few photos to tell which is better: {photos}, not {LEAST_PHOTOS}."
    if cider.better is None:
        return f"Neither is clearly better than the other on these {photos:,} photos, by CIDEr-D."
    winner, loser = (a, b) if cider.better == "a" else (b, a)
    return f"{winner} is better than {loser} on these {photos:,} photos, by CIDEr-D."


def _captions(
    side: str, examples: list[Example], everything: list[Example], arguments: argparse.Namespace
) -> dict[Example, str]:
    name = getattr(arguments, side)
    if Path(name).is_file():
        from ..datasets.candidates import match_candidates, read_candidates

        caption, image = (getattr(arguments, f"{side}_{x}_column") for x in ("caption", "image"))
        candidates = read_candidates(name, None, caption, image, flag_prefix=f"--{side}-")
        try:
            pool, matched = examples, match_candidates(candidates, examples)
        except InputError:  # the file may cover other splits too
            pool, matched = everything, match_candidates(candidates, everything)
        return {pool[index]: caption for index, caption in matched.items()}
    captioner = common.load_captioner(arguments, name, quiet=name != arguments.a)
    from ..captioning.evaluation import evaluate

    result = evaluate(captioner, examples, **common.search_options(arguments))
    return dict(zip(result.examples, result.captions, strict=True))
