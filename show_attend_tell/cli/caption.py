"""Caption photos."""

import argparse
import contextlib
import dataclasses
from pathlib import Path

from ..outputs.plots import is_plot
from ..outputs.store import Store
from ..support.errors import InputError
from ..support.options import SHARE, Options, option
from ..support.progress import progress, say
from ..support.tensorflow_setup import graphs_as_traced
from ..support.user_files import check_outputs
from . import common
from .flags import add_flags, given

FEW_PHOTOS = 8  # one batch
MANY_PHOTOS = 200  # a minute or so


@dataclasses.dataclass(frozen=True)
class Marking(Options):
    min_confidence: float | None = option(
        None, "mark as doubtful by this confidence, and not by agreement", SHARE
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("photos", metavar="PHOTO_OR_FOLDER", nargs="*", help="folders are searched in depth")
    add("--samples", action="store_true", help="caption the photos that ship with the package")
    add("--text", metavar="SENTENCE", help="follow and score this sentence instead of writing one")
    common.add_model_arguments(parser)
    group = parser.add_argument_group("output")
    add = group.add_argument
    add("--plot", metavar="DIR", type=Path, help="save each photo's attention picture there")
    add("--heads", action="store_true", help="plot each head of multi-head attention")
    add("--boxes", action="store_true", help="add each word's box to --json and --plot")
    add("--html", metavar="FILE", type=Path, help="write a page to explore the attention in")
    add("--csv", metavar="FILE", type=Path, help="write a table, or go on with one")
    add("--sidecars", action="store_true", help="write a .txt beside each photo that has none")
    add("--xmp", action="store_true", help="write an .xmp beside each photo, for a photo library")
    add("--overwrite", action="store_true", help="replace the captions that the last three have")
    add("--encoding", help="of the table, if it is not Unicode and the guess is wrong")
    add_flags(group, Marking)
    common.add_search_arguments(parser, None, None)


def run(arguments: argparse.Namespace) -> int:
    from ..datasets.photos.samples import sample_photos
    from .caption_report import Report

    options = common.search_options(arguments)
    _check(arguments, options)
    photos = _expand(arguments.photos, arguments.plot)
    photos += [str(photo) for photo in sample_photos() if arguments.samples]
    stores = _stores(arguments, photos)
    report = Report(arguments, photos, Marking(**given(arguments, Marking)).min_confidence)

    lacking = {
        photo: [store for store in stores if arguments.overwrite or store.caption_of(photo) is None]
        for photo in photos
    }
    kept = {x: stores[0].caption_of(x) or "" for x in photos if stores and not lacking[x]}
    new = [photo for photo in photos if photo not in kept]
    outputs = report.files_for(new)
    for store in stores:
        outputs += store.files_for(photo for photo in new if store in lacking[photo])
    check_outputs(outputs, inputs=filter(None, [*photos, arguments.names]))

    if kept:
        say(f"{len(kept):,} photos have a caption already, and keep it (--overwrite replaces it)")
    to_draw = {photo: text for photo, text in kept.items() if report.has_to_draw(photo)}
    if not new and not to_draw:
        return 0

    captioner = common.load_captioner(arguments, arguments.model, quiet=True)
    if arguments.text is None:
        if len(new) >= MANY_PHOTOS and not arguments.int8:
            say("On a CPU, --int8 is faster, and changes a few captions")
        results = captioner.caption_each(new, **options)
    else:
        results = captioner.explain_each(new, arguments.text)
    with contextlib.ExitStack() as stack:
        if len(new) <= FEW_PHOTOS:
            stack.enter_context(graphs_as_traced())
        stack.callback(report.name_doubtful_sidecars)  # also after Ctrl-C: the next run skips them
        for store in stores:
            stack.callback(store.save)
        for photo, result in zip(new, progress(results, "Captioning", total=len(new)), strict=True):
            if not isinstance(result, InputError):
                report.keep(photo, result, lacking[photo])
            report.add(photo, result)
    for photo, text in progress(to_draw.items(), "Drawing the earlier captions"):
        report.add_earlier(photo, *captioner.explain_each([photo], text))
    return report.finish(len(new) + len(to_draw))


def _stores(arguments: argparse.Namespace, photos: list[str]) -> list[Store]:
    if not (arguments.csv or arguments.sidecars or arguments.xmp):
        return []  # their readers are slow to import
    from ..outputs.sidecars import Sidecars
    from ..outputs.table import CaptionTable
    from ..outputs.xmp import XmpSidecars

    stores: list[Store] = []
    if arguments.csv:
        stores.append(CaptionTable(arguments.csv, arguments.encoding))
    if arguments.sidecars:
        stores.append(Sidecars(photos))
    if arguments.xmp:
        stores.append(XmpSidecars(photos, arguments.overwrite))
    return stores


def _check(arguments: argparse.Namespace, options: dict) -> None:
    if not arguments.photos and not arguments.samples:
        arguments.parser.error("give a photo or a folder, or --samples")
    if arguments.text is not None and (unused := options.keys() - {"beam_size"}):
        arguments.parser.error(f"--{min(unused).replace('_', '-')} has no effect with --text")
    beside = "--sidecars" if arguments.sidecars else "--xmp" if arguments.xmp else None
    if arguments.samples and beside:
        arguments.parser.error(f"{beside} would write into the package: leave --samples out")
    if arguments.overwrite and not (arguments.csv or beside):
        arguments.parser.error("--overwrite has no effect without --csv, --sidecars or --xmp")
    if arguments.encoding and not arguments.csv:
        arguments.parser.error("--encoding has no effect without --csv")


def _expand(names: list[str], plots: Path | None) -> list[str]:
    from ..datasets.listing import list_files
    from ..datasets.photos.reading import is_photo_file

    photos = []
    for name in names:
        if not Path(name).is_dir():
            photos.append(name)
            continue
        files = [file for file in list_files(Path(name)) if not (plots and is_plot(file, plots))]
        if not (inside := [str(file) for file in files if is_photo_file(file)]):
            raise InputError(f"{name}: there are no photos in this folder")
        photos += inside
    return photos
