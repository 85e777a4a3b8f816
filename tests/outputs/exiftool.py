"""ExifTool, as the tests' own reader and writer of metadata."""

import json
import shutil
import subprocess

import pytest

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")


def fields(path):
    command = ["exiftool", "-json", "-G1", "-XMP:all", "-Warning", "-Error", path]
    [found] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {name: x for name, x in found.items() if name not in ("SourceFile", "XMP-sat:Stamp")}


def write_tags(path, *assignments):
    subprocess.run(["exiftool", "-q", "-overwrite_original", *assignments, path], check=True)
