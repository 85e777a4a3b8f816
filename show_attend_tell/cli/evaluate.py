"""Score a model on a split of a data set."""

import argparse
from pathlib import Path

from ..support.files import json_bytes
from ..support.user_files import PAGE, Kind, UserFile, check_outputs
from . import common
from .data import add_data_arguments, load_data
from .split import add_split_argument, chosen_split

# People write captions under these keys too, so it is our layout that tells the two apart.
RESULTS = Kind("an earlier file of --results", rb'\[\n \{\n  "image_id": [^\n]*\n  "caption": ')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add = parser.add_argument
    add_split_argument(parser)
    add("--results", metavar="FILE", type=Path, help="write the captions as COCO's results JSON")
    add("--html", metavar="FILE", type=Path, help="write a page of the best and worst captions")
    add("--meteor", action="store_true", help="also METEOR 1.5 (needs pycocoevalcap and Java)")
    add(
        "--objects",
        metavar="FILE",
        type=Path,
        help="COCO's instances, or each photo's objects: scores invented objects and pointing",
    )
    common.add_model_arguments(parser)
    common.add_search_arguments(parser, common.SEARCH, None)


def run(arguments: argparse.Namespace) -> int:
    from ..datasets.objects import read_objects
    from ..metrics import summarize
    from ..metrics.meteor import require_meteor
    from ..support.progress import say

    named = (arguments.results, RESULTS), (arguments.html, PAGE)
    outputs = [UserFile(path, kind) for path, kind in named if path]
    check_outputs(
        outputs, inputs=filter(None, [arguments.data, arguments.objects, arguments.names])
    )
    if arguments.meteor:
        require_meteor()
    data = load_data(arguments)
    split, examples = chosen_split(data, arguments.split, [arguments.model])
    objects = read_objects(arguments.objects, examples) if arguments.objects else None
    captioner = common.load_captioner(arguments, arguments.model)
    from ..captioning.evaluation import evaluate

    result = evaluate(captioner, examples, **common.search_options(arguments))
    if arguments.results:
        UserFile(arguments.results, RESULTS).write(json_bytes(result.coco_results()))
    if arguments.html:
        from ..outputs.viz.viewer import write_page

        write_page(arguments.html, f"Captions of {split}", result.extremes())
    scores, intervals = summarize(result.scores, arguments.meteor), result.scores.intervals()
    if objects:
        scores |= result.object_scores(objects)
    if arguments.json:
        counts = {"split": split, "images": len(result.examples)}
        common.print_json({**scores, "intervals": intervals, **counts})
    else:
        print(f"{split}: {len(result.examples):,} photos")
        common.print_scores(scores, intervals)
    unreadable = len(examples) - len(result.examples)
    if unreadable or data.missing:
        say(f"Left out: {unreadable:,} unreadable photos, and {len(data.missing):,} missing ones")
    return 1 if unreadable or data.missing else 0
