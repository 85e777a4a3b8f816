"""Loading large caption files, and refusing files past each limit under caps on memory and time.

python -m benchmarks.readers [limits] [flickr8k] [coco]
"""

import json
import resource
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import openpyxl
import pyarrow
from pyarrow import parquet

import show_attend_tell as sat
from benchmarks.common import CLI, report

MEMORY_CAP, SECONDS_CAP = 1024**3, 30
SIZES = {"flickr8k": 8000, "coco": 118_000}
READ_PHOTO = (
    "import sys; from show_attend_tell.datasets.photos.reading import *; read_photo(sys.argv[1])"
)
SHEET = "xl/worksheets/sheet1.xml"

Rows = list[tuple[str, str]]


def write_coco(path: Path, rows: Rows) -> None:
    ids = {name: i for i, name in enumerate(dict(rows))}
    images = [{"id": i, "file_name": name} for name, i in ids.items()]
    annotations = [{"image_id": ids[name], "caption": text} for name, text in rows]
    path.write_text(json.dumps({"images": images, "annotations": annotations}))


def write_karpathy(path: Path, rows: Rows) -> None:
    sentences: dict[str, list] = {}
    for i, (name, text) in enumerate(rows):
        sentences.setdefault(name, []).append({"tokens": text.split(), "raw": text, "sentid": i})
    images = [{"filename": x, "split": "train", "sentences": y} for x, y in sentences.items()]
    path.write_text(json.dumps({"images": images}))


def write_parquet(path: Path, rows: Rows) -> None:
    names, texts = zip(*rows, strict=True)
    parquet.write_table(pyarrow.table({"image": names, "caption": texts}), path)


def write_xlsx(path: Path, rows: Rows) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [("image", "caption"), *rows]:
        sheet.append(row)
    book.save(path)


def lines(pattern: str) -> Callable[[Path, Rows], object]:
    return lambda path, rows: path.write_text("".join(pattern % row + "\n" for row in rows))


WRITERS = {
    "coco": write_coco,
    "karpathy": write_karpathy,
    "csv": lines('%s,"%s"'),
    "jsonl": lines('{"image": "%s", "text": "%s"}'),
    "spaced": lines("%s#0 %s"),
    "parquet": write_parquet,
    "xlsx": write_xlsx,
}


def loading(folder: Path, photos: int) -> None:
    (folder / "images").mkdir()
    for photo in range(photos):
        (folder / "images" / f"{photo}.jpg").touch()
    rows = [
        (f"{i % photos}.jpg", f"A dog, the {i}th, runs on the wet grass.")
        for i in range(5 * photos)
    ]
    for kind, write in WRITERS.items():
        write(folder / kind, rows)
        cpu, wall = time.process_time(), time.perf_counter()
        data = sat.load_dataset(folder / kind)
        seconds = {"seconds": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
        captions = sum(len(data.captions(split)) for split in data.splits)
        report({"format": kind, "captions": captions, **seconds}, one_line=True)


def write_sheet(path: Path, pieces: Iterable[bytes], shared_text: bytes = b"") -> None:
    """A workbook whose sheet's rows are these pieces of XML."""
    write_xlsx(path, [])
    with zipfile.ZipFile(path) as empty:
        parts = {name: empty.read(name) for name in empty.namelist()}
    parts["xl/sharedStrings.xml"] = b"<sst><si><t>%s</t></si></sst>" % shared_text
    before, _, rest = parts.pop(SHEET).partition(b"<sheetData>")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in parts.items():
            book.writestr(name, content)
        with book.open(SHEET, "w") as sheet:
            after = rest[rest.index(b"</sheetData>") :]
            for piece in (before, b"<sheetData>", *pieces, after):
                sheet.write(piece)


def write_oversized_files(folder: Path) -> None:
    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 20_000, 20_000, 8, 2, 0, 0, 0))
    (folder / "pixels.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    (folder / "nested.json").write_text('{"images":' + "[" * 1_000_000)
    (folder / "long.csv").write_text("a.jpg," + "word " * 2_000_000)
    (folder / "wide.jsonl").write_text("".join(f'{{"k{i}": 1}}\n' for i in range(200_000)))
    for name in ("huge.jpg", "huge.csv"):
        with (folder / name).open("wb") as sparse:
            sparse.truncate(3 * 1024**3)

    write_sheet(folder / "packed.xlsx", [b" " * 2**20] * 1024)
    write_sheet(
        folder / "wide.xlsx", (b'<row><c r="XFD%d"><v>1</v></c></row>' % n for n in range(1, 9999))
    )
    write_sheet(folder / "tall.xlsx", [b'<row r="2000000000"><c><v>1</v></c></row>'])
    use = b'<row><c t="s"><v>0</v></c></row>'
    write_sheet(folder / "text.xlsx", [use * 100_000], shared_text=b"word " * 6000)
    repeated = pyarrow.DictionaryArray.from_arrays([0] * 20_000, ["word " * 20_000])
    listed = pyarrow.ListArray.from_arrays([0, 60_000_000], pyarrow.nulls(60_000_000, "string"))
    columns = {"rows": pyarrow.nulls(20_000_000, "string"), "text": repeated, "values": listed}
    for name, column in columns.items():
        parquet.write_table(pyarrow.table({"caption": column}), folder / f"{name}.parquet")


def limits(folder: Path) -> None:
    write_oversized_files(folder)
    for path in sorted(folder.iterdir()):
        is_photo = path.suffix in (".png", ".jpg")
        command = [sys.executable, "-c", READ_PHOTO] if is_photo else [*CLI, "inspect"]
        start = time.perf_counter()
        done = subprocess.run(
            [*command, str(path)],
            capture_output=True,
            text=True,
            timeout=SECONDS_CAP,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
        )
        seconds, message = time.perf_counter() - start, done.stderr.strip().rpartition(path.name)[2]
        report({"file": path.name, "seconds": seconds, "message": message}, one_line=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["limits", *SIZES]:
        with tempfile.TemporaryDirectory() as temporary:
            if part == "limits":
                limits(Path(temporary))
            else:
                loading(Path(temporary), SIZES[part])
