"""The folders that we write, which may hold files of the user's under our names."""

from collections.abc import Mapping
from pathlib import Path

from ..support.user_files import PICTURE, Kind, UserFile, check_folder, check_outputs

_LITERT = Kind("a LiteRT model", rb"....TFL3")
_LICENCE = Kind("the licence of an export", rb"This model holds weights of")

SAVED = {"run.json": Kind("a model's manifest", rb'\s*\{.*?"format_version"')}
RUN = {
    **SAVED,
    "history.csv": Kind("the history of a run", rb"epoch,stage,step,"),
    "curves.png": PICTURE,
}
EXPORTS: dict[str, Mapping[str, Kind]] = {
    "savedmodel": {},  # each export is a new numbered folder
    "litert": {
        "resize.tflite": _LITERT,
        "encoder.tflite": _LITERT,
        "decoder.tflite": _LITERT,
        "vocabulary.json": Kind("a model's vocabulary", rb'\[\s*"<NULL>"'),
        "ENCODER_LICENSE.txt": _LICENCE,
    },
    "run": {**SAVED, "ENCODER_LICENSE.txt": _LICENCE},
}


def check_output_folder(folder: Path, contents: Mapping[str, Kind]) -> None:
    """Raise InputError unless the folder can take these files, and nothing else is lost by that."""
    check_folder(folder)
    check_outputs(UserFile(folder / name, kind) for name, kind in contents.items())
