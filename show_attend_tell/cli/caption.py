"""Caption photos."""

import argparse
import contextlib
import dataclasses
import os
from pathlib import Path

from ..outputs.plots import is_plot
from ..support.errors import InputError
from ..support.options import SHARE, Options, option
from ..support.progress import progress, say
from ..support.tensorflow_setup import graphs_as_traced
from ..support.user_files import TEXT, UserFile, check_outputs
from . import common
from .flags import add_flags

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
    add("--html", metavar="FILE", type=Path, help="write a page to review and correct them on")
    add("--csv", metavar="FILE", type=Path, help="write a table, or go on with one")
    add("--sidecars", action="store_true", help="write a .txt beside each photo that has none")
    add("--xmp", action="store_true", help="write an .xmp beside each photo, for a photo library")
    add("--overwrite", action="store_true", help="replace the captions that the photos have")
    add("--encoding", help="of the table, if it is not Unicode and the guess is wrong")
    add_flags(group, Marking)
    common.add_search_arguments(parser, None, None)


def run(arguments: argparse.Namespace) -> int:
    from ..datasets.photos.samples import sample_photos
    from ..outputs.embedded import require_exiftool
    from ..outputs.library import Library
    from ..outputs.table import CaptionTable
    from .caption_report import Report

    options = common.search_options(arguments)
    _check(arguments, options)
    if arguments.xmp:
        require_exiftool()
    photos, passed_over = _expand(arguments)
    photos += [str(photo) for photo in sample_photos() if arguments.samples]
    table = arguments.csv and CaptionTable(arguments.csv, arguments.encoding)
    folders = [path if path.is_dir() else path.parent for path in map(Path, arguments.photos)]
    library = Library(photos, folders or [Path()], table)
    beside = [library.texts] * arguments.sidecars + [library.xmp] * arguments.xmp
    stores = [table, *beside] if table else beside
    report = Report(arguments, photos, library.tables[0])
    report.problems += [f"{path}: passed over, and not read as a photo" for path in passed_over]

    # With nowhere to keep it, a sentence of --text is scored whatever caption the photo has.
    overwrite = arguments.overwrite or (arguments.text is not None and not stores)
    choices = {photo: library.choose(photo, stores, overwrite) for photo in photos}
    new = [photo for photo, choice in choices.items() if choice.is_new]
    due = [x for x in photos if choices[x].is_new or arguments.html or report.lacks_plot(x)]

    outputs = report.files_for(due) + ([table.file] if table and new else [])
    _check_files(arguments, photos, outputs, [x.path_for(photo) for x in beside for photo in new])

    if count := sum(choice.kept is not None for choice in choices.values()):
        say(f"{count:,} photos have a caption already, and keep it (--overwrite replaces it)")
    if not due:
        return int(library.has_failed)

    captioner = common.load_captioner(arguments, arguments.model, quiet=True)
    if arguments.text is None:
        if len(due) >= MANY_PHOTOS and not arguments.int8:
            say("On a CPU, --int8 is faster, and changes a few captions")
        results = captioner.caption_each(due, **options)
    else:
        results = captioner.explain_each(due, arguments.text)
    try:
        with graphs_as_traced() if len(due) <= FEW_PHOTOS else contextlib.nullcontext():
            for photo, result in zip(progress(due, "Captioning"), results, strict=True):
                choice = choices[photo]
                text = not isinstance(result, InputError) and choice.to_read(result, arguments.plot)
                if text:
                    [result] = captioner.explain_each([photo], text)  # the caption that it keeps
                report.add(photo, result, choice)
    finally:  # also after Ctrl-C, since the next run skips these photos
        is_saved = not table or table.finish()
        report.name_doubtful_sidecars()
    return int(report.finish() or library.has_failed or not is_saved)


def _check_files(
    arguments: argparse.Namespace, photos: list[str], outputs: list[UserFile], sidecars: list[Path]
) -> None:
    """A sidecar that cannot be written costs only its photo, so only a clash stops the run."""
    named = {os.path.realpath(x) for x in (arguments.csv, arguments.html, arguments.names) if x}
    clashing = [UserFile(path, TEXT) for path in sidecars if os.path.realpath(path) in named]
    check_outputs(clashing + outputs, inputs=filter(None, [*photos, arguments.names]))


def _check(arguments: argparse.Namespace, options: dict) -> None:
    if not arguments.photos and not arguments.samples:
        arguments.parser.error("give a photo or a folder, or --samples")
    if arguments.text is not None and (unused := options.keys() - {"beam_size"}):
        arguments.parser.error(f"--{min(unused).replace('_', '-')} has no effect with --text")
    beside = "--sidecars" if arguments.sidecars else "--xmp" if arguments.xmp else None
    if arguments.samples and beside:
        arguments.parser.error(f"{beside} would write into the package: leave --samples out")
    if arguments.encoding and not arguments.csv:
        arguments.parser.error("--encoding has no effect without --csv")


def _expand(arguments: argparse.Namespace) -> tuple[list[str], list[Path]]:
    """The photos, and the files that are passed over."""
    from ..datasets.listing import find_photos, say_passed_over

    photos: list[str] = []
    passed_over: list[Path] = []
    for name in arguments.photos:
        if not Path(name).is_dir():
            photos.append(name)
            continue
        inside, others = find_photos(Path(name))
        others = [x for x in others if x.suffix.lower() not in (".csv", ".html")]  # as we write
        say_passed_over(others)
        inside = [x for x in inside if not (arguments.plot and is_plot(x, arguments.plot))]
        if not inside:
            raise InputError(f"{name}: there are no photos in this folder")
        photos += map(str, inside)
        passed_over += others
    return photos, passed_over
