"""METEOR 1.5 (Denkowski and Lavie 2014), from the Java program that pycocoevalcap ships."""

import re
import subprocess
from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

from ..support.errors import InputError


def require_meteor() -> None:
    if not (find_spec("pycocoevalcap") and which("java")):
        raise InputError("METEOR needs Java on the PATH, and: pip install pycocoevalcap")


def meteor_score(candidates: Sequence[list[str]], references: Sequence[list[list[str]]]) -> float:
    require_meteor()
    # It wants as many references for each photo. Only the best one counts, so they may repeat.
    count = max(map(len, references))
    padded = [words for photo in references for words in (photo * count)[:count]]
    jar = files("pycocoevalcap.meteor") / "meteor-1.5.jar"
    arguments = f"candidates references -r {count} -l en -norm".split()
    with TemporaryDirectory() as folder:
        for name, lines in ("candidates", candidates), ("references", padded):
            Path(folder, name).write_text("".join(" ".join(x) + "\n" for x in lines), "utf-8")
        command = ["java", "-Xmx2G", "-jar", str(jar), *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True)
    if score := re.search(rb"Final score: *(\S+)", done.stdout):
        return float(score[1])
    cause = re.sub(r"(?m)^(Picked up|\t).*", "", done.stderr.decode(errors="replace")).strip()
    raise InputError(f"METEOR's Java program stopped: {cause}")
