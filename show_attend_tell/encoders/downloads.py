"""Fetching published weights from Hugging Face, each at a fixed revision, and checking them."""

import contextlib
import hashlib
import http
import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import filelock
import huggingface_hub.constants

from ..support.errors import InputError
from ..support.progress import progress, say
from .remembered import remembered

WEIGHTS = "model.safetensors"
_PRESET_FILES = ["*.json", "*.safetensors", "*.weights.h5"]
_FIRST_PREFIX = "vision_model."  # users' caches have its tensors under the plain name WEIGHTS
_WORTH_A_RETRY = (429, 500, 502, 503, 504)


class Source(NamedTuple):
    repository: str
    revision: str | None


def hub_file(source: Source, name: str, sha256: str | None = None) -> Path:
    """One whole file, such as a tokenizer. Without `sha256`, it is checked against the hub's."""
    path = _cached(source, name)  # downloading sets up a client, even if it has nothing to fetch
    if not path:
        with _explained(source):
            repository, revision = source
            path = huggingface_hub.hf_hub_download(repository, name, revision=revision)
    return _checked(Path(path), sha256)


def snapshot(source: Source) -> Path:
    """A folder, named after its revision, with what keras-hub needs of a model."""
    with _explained(source):  # with no network, the library gives what it has downloaded
        folder = huggingface_hub.snapshot_download(
            source.repository, revision=source.revision, allow_patterns=_PRESET_FILES
        )
    for pattern in _PRESET_FILES:
        for path in Path(folder).rglob(pattern):
            _checked(path)
    return Path(folder)


def tensors_file(source: Source, prefix: str, sha256: str) -> Path:
    """A safetensors file of those tensors of a larger one whose names start with `prefix`."""
    folder = huggingface_hub.cached_assets_path("show_attend_tell", *map(str, source))
    path = folder / (WEIGHTS if prefix == _FIRST_PREFIX else prefix + WEIGHTS)
    if not path.exists():
        if whole := _cached(source, WEIGHTS):  # another program may have fetched the whole file
            return _checked(Path(whole))
        with filelock.FileLock(folder / "lock"):
            if not path.exists():
                _download_tensors(source, prefix, sha256, path)
    return _checked(path, sha256)


def weights_in(path: Path) -> Path:
    """The safetensors file that is at `path`, or in it."""
    return path / WEIGHTS if path.is_dir() else path


def copied(path: Path, folder: Path) -> Path:
    """`folder`, now with the weights that are at `path`."""
    if path.is_dir():
        return Path(shutil.copytree(path, folder, dirs_exist_ok=True))
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, folder / WEIGHTS)
    return folder


def _cached(source: Source, name: str) -> str | None:
    path = huggingface_hub.try_to_load_from_cache(source.repository, name, revision=source.revision)
    return path if isinstance(path, str) else None


def _checked(path: Path, sha256: str | None = None) -> Path:
    blob = path.readlink().name if path.is_symlink() else ""
    if sha256 is None and re.fullmatch("[0-9a-f]{64}", blob):
        sha256 = blob  # the hub's cache names a large file after its digest
    if sha256 and remembered("sha256", path, lambda: _sha256(path)) != sha256:
        raise InputError(
            f"{path.resolve()} is damaged: it is not the file that was published. Delete it, and "
            "it will be downloaded again."
        )
    return path


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download_tensors(source: Source, prefix: str, sha256: str, path: Path) -> None:
    partial = path.with_name(f"{path.name}.part")
    with _explained(source), partial.open("ab") as file:
        _append_tensors(source, prefix, file)
    if _sha256(partial) != sha256:
        partial.unlink()
        raise InputError(f"{source.repository}: the download is damaged. Please try again.")
    partial.rename(path)


def _append_tensors(source: Source, prefix: str, file: IO[bytes]) -> None:
    """Go on from the end of `file`. The format is a header's length, the header, and the data."""
    url = huggingface_hub.hf_hub_url(source.repository, WEIGHTS, revision=source.revision)
    data_start = 8 + int.from_bytes(b"".join(_fetch(url, 0, 8)), "little")
    everything = json.loads(b"".join(_fetch(url, 8, data_start)))
    tensors = {name: entry for name, entry in everything.items() if name.startswith(prefix)}
    offsets = [offset for entry in tensors.values() for offset in entry["data_offsets"]]
    first, size = min(offsets), max(offsets) - min(offsets)
    for entry in tensors.values():
        entry["data_offsets"] = [offset - first for offset in entry["data_offsets"]]
    header = json.dumps(tensors).encode()
    header += b" " * (-len(header) % 8)
    file.write((len(header).to_bytes(8, "little") + header)[file.tell() :])

    done, start = file.tell() - 8 - len(header), data_start + first
    say(f"Downloading {(size - done) / 1e6:.0f} MB of {source.repository}, once")
    with progress(None, "Downloading", total=size, initial=done, unit="B", unit_scale=True) as bar:
        for chunk in _fetch(url, start + done, start + size) if done < size else ():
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
        position = start if response.status_code == http.HTTPStatus.PARTIAL_CONTENT else 0
        if start - position > 1e6:
            say(f"The server sends no parts of files, so {start / 1e6:.0f} MB more come first")
        for chunk in response.iter_bytes():
            yield chunk[max(start - position, 0) : end - position]
            position += len(chunk)
            if position >= end:
                return
    raise ConnectionError("the connection broke off; what has come is kept")


@contextlib.contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the clients raise errors of their own
        raise unavailable(source.repository, error) from None


def unavailable(name: str, error: Exception) -> InputError:
    cause = (str(error).splitlines() or [type(error).__name__])[0]
    return InputError(
        f"{name}: the encoder's weights could not be loaded ({cause}). They are downloaded on "
        "first use: check the name and the network, or copy the model's folder to this machine "
        "and give it as --encoder-weights."
    )
