"""Fetching published weights from Hugging Face, each at a fixed revision, and checking them."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import filelock
import huggingface_hub.constants

from ..support.errors import InputError
from ..support.progress import progress, say
from . import checksums

WEIGHTS = "model.safetensors"
_PRESET_FILES = ["*.json", "*.safetensors", "*.weights.h5"]
_WORTH_A_RETRY = (429, 500, 502, 503, 504)
_PARTIAL_CONTENT = 206


class Source(NamedTuple):
    repository: str
    revision: str | None


def hub_file(source: Source, name: str, sha256: str | None = None) -> Path:
    """One whole file, such as a tokenizer. Without `sha256`, it is checked against the hub's."""
    repository, revision = source
    with explained(repository):  # downloading sets up a client, even if it has nothing to fetch
        path = _cached(source, name) or huggingface_hub.hf_hub_download(
            repository, name, revision=revision
        )
    return _checked(Path(path), sha256)


def snapshot(source: Source) -> Path:
    """A folder, named after its revision, with what keras-hub needs of a model."""
    repository, revision = source
    with explained(repository):  # with no network, the library gives what it has downloaded
        folder = huggingface_hub.snapshot_download(
            repository, revision=revision, allow_patterns=_PRESET_FILES
        )
    for pattern in _PRESET_FILES:
        for path in Path(folder).rglob(pattern):
            _checked(path)
    return Path(folder)


def tensors_file(source: Source, prefix: str, sha256: str) -> Path:
    """A safetensors file of those tensors of a larger one whose names start with `prefix`.

    It lies among the repository's files in the hub's cache, where `hf cache` sees it.
    """
    name, revision = source.repository.replace("/", "--"), str(source.revision)
    cache, assets = (
        huggingface_hub.constants.HF_HUB_CACHE,
        huggingface_hub.constants.HF_ASSETS_CACHE,
    )
    path = Path(cache, f"models--{name}", "snapshots", revision, prefix + WEIGHTS)
    # Users may have it among the hub's assets, and no network to fetch it again.
    stored = Path(
        assets, "show_attend_tell", name, revision, path.name.removeprefix("vision_model.")
    )
    if stored.exists():
        return _checked(stored, sha256)
    if not path.exists():
        if whole := _cached(source, WEIGHTS):  # another program may have fetched the whole file
            return _checked(Path(whole))
        with explained(source.repository), filelock.FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with (partial := path.with_suffix(".part")).open("ab") as file:
                    _append_tensors(source, prefix, file)
                if checksums.of_file(partial) != sha256:
                    partial.unlink()
                    raise OSError("the download is damaged; please try again")
                partial.rename(path)
    return _checked(path, sha256)


@contextlib.contextmanager
def explained(name: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the clients raise errors of their own
        cause = (str(error) or type(error).__name__).splitlines()[0]
        raise InputError(
            f"{name}: the encoder's weights could not be loaded ({cause}). They are downloaded on "
            "first use: check the name and the network, or copy them to this machine and give "
            "them as --encoder-weights."
        ) from None


def _cached(source: Source, name: str) -> str | None:
    path = huggingface_hub.try_to_load_from_cache(source.repository, name, revision=source.revision)
    return path if isinstance(path, str) else None


def _checked(path: Path, sha256: str | None = None) -> Path:
    blob = path.readlink().name if path.is_symlink() else ""
    if not sha256 and re.fullmatch("[0-9a-f]{64}", blob):
        sha256 = blob  # the hub's cache names a large file after its digest
    with checksums.remembered("downloads", checksums.of_file) as checksum:
        if sha256 and checksum(path) != sha256:
            raise InputError(
                f"{path.resolve()} is damaged: it is not the file that was published. Delete it, "
                "and it will be downloaded again."
            )
    return path


def _append_tensors(source: Source, prefix: str, file: IO[bytes]) -> None:
    """Go on from the end of `file`. The format is a header's length, the header, and the data."""
    url = huggingface_hub.hf_hub_url(source.repository, WEIGHTS, revision=source.revision)
    data_start = 8 + int.from_bytes(b"".join(_fetch(url, 0, 8)), "little")
    everything = json.loads(b"".join(_fetch(url, 8, data_start)))
    tensors = {name: entry for name, entry in everything.items() if name.startswith(prefix)}
    first, *_, last = sorted(x for entry in tensors.values() for x in entry["data_offsets"])
    for entry in tensors.values():
        entry["data_offsets"] = [offset - first for offset in entry["data_offsets"]]
    header = json.dumps(tensors).encode()
    header += b" " * (-len(header) % 8)
    file.write((len(header).to_bytes(8, "little") + header)[file.tell() :])

    start, end = data_start + first + file.tell() - 8 - len(header), data_start + last
    say(f"Downloading {(end - start) / 1e6:.0f} MB of {source.repository}, once")
    with progress(None, "Downloading", total=end - start, unit="B", unit_scale=True) as bar:
        for chunk in _fetch(url, start, end) if start < end else ():
            bar.update(file.write(chunk))


def _fetch(url: str, start: int, end: int) -> Iterator[bytes]:
    """Those bytes of a file, with the token, the proxy and the timeout that the hub is set to."""
    from huggingface_hub import utils  # slow to import, and a warm cache does without it

    headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
    with utils.http_stream_backoff(
        "GET",
        url,
        headers=utils.build_hf_headers() | headers,
        timeout=huggingface_hub.constants.HF_HUB_DOWNLOAD_TIMEOUT,
        retry_on_status_codes=_WORTH_A_RETRY,
        retry_on_exceptions=(),  # with no network, say so at once
    ) as response:
        utils.hf_raise_for_status(response)
        # A proxy that ignores the range sends the file from its start.
        position = start if response.status_code == _PARTIAL_CONTENT else 0
        if start - position > 1e6:
            say(f"The server sends no parts of files, so {start / 1e6:.0f} MB more come first")
        for chunk in response.iter_bytes():
            yield chunk[max(start - position, 0) : end - position]
            position += len(chunk)
            if position >= end:
                return
    raise ConnectionError("the connection broke off; what has come is kept")
