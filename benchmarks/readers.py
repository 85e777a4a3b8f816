"""Loading large caption files, and refusing files past each limit under caps on memory and time.

python -m benchmarks.readers
"""

import functools
import json
import resource
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import show_attend_tell as sat
from benchmarks.common import CLI, report, timed

MEMORY_CAP, SECONDS_CAP = 1024**3, 10
SIZES = {"flickr8k": 8000, "x3": 24_000, "x10": 80_000, "coco": 118_000}
READ_PHOTO = "import sys; from show_attend_tell.data.photos import *; read_photo(sys.argv[1])"


def loading(folder: Path) -> None:
    (folder / "images").mkdir()
    for photo in range(max(SIZES.values())):
        (folder / "images" / f"{photo}.jpg").touch()
    for name, photos in SIZES.items():
        rows = [(i % photos, f"A dog, number {i}, runs on the grass.") for i in range(5 * photos)]
        coco = {
            "images": [{"id": i, "file_name": f"{i}.jpg"} for i in range(photos)],
            "annotations": [{"image_id": i, "caption": text} for i, text in rows],
        }
        contents = {
            "json": json.dumps(coco),
            "csv": "".join(f'{i}.jpg,"{text}"\n' for i, text in rows),
            "jsonl": "".join(f'{{"image": "{i}.jpg", "text": "{text}"}}\n' for i, text in rows),
        }
        seconds = {}
        for kind, content in contents.items():
            (folder / kind).write_text(content)
            seconds[kind] = timed(functools.partial(sat.load_dataset, folder / kind))
        report({"size": name, "captions": len(rows), "seconds": seconds}, one_line=True)


def limits(folder: Path) -> None:
    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 20_000, 20_000, 8, 2, 0, 0, 0))
    (folder / "pixels.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    (folder / "nested.json").write_text('{"images":' + "[" * 1_000_000)
    (folder / "long.csv").write_text("a.jpg," + "word " * 2_000_000)
    for name in ("huge.jpg", "huge.csv"):
        with (folder / name).open("wb") as sparse:
            sparse.truncate(3 * 1024**3)
    for name in ("pixels.png", "huge.jpg", "huge.csv", "nested.json", "long.csv"):
        is_photo = name.endswith(("png", "jpg"))
        command = [sys.executable, "-c", READ_PHOTO] if is_photo else [*CLI, "inspect"]
        start = time.perf_counter()
        done = subprocess.run(
            [*command, str(folder / name)],
            capture_output=True,
            text=True,
            timeout=SECONDS_CAP,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
        )
        message = done.stderr.strip().rpartition(name)[2]
        report({"file": name, "seconds": time.perf_counter() - start, "message": message}, True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        limits(Path(temporary))
        loading(Path(temporary))
