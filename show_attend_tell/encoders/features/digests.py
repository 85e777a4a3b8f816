"""Digests of photos' bytes, remembered so that COCO is not read again at every start."""

import contextlib
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from ...datasets.photos.reading import check_file
from ...support import files
from ...support.errors import InputError
from ...support.progress import progress

FORMAT_VERSION = 1


def photo_digests(photos: Sequence[Path | bytes]) -> list[str | InputError]:
    """Each photo's digest, or why it cannot be read."""
    memo_path = files.cache_folder() / "digests.json"
    memo: dict[str, list] = {}
    with contextlib.suppress(OSError, InputError, KeyError):
        memo = files.read_versioned(memo_path, FORMAT_VERSION)["photos"]
    learned = {}

    def digest(photo: Path | bytes) -> str | InputError:
        if isinstance(photo, bytes):
            return hashlib.sha256(photo).hexdigest()[:32]
        try:
            path, status = os.path.abspath(photo), os.stat(photo)
            # ctime moves with any write, even one that keeps the size and restores mtime.
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            if path in memo and memo[path][0] == stamp:
                return memo[path][1]
            check_file(Path(photo))
            with open(photo, "rb") as file:
                learned[path] = [stamp, hashlib.file_digest(file, "sha256").hexdigest()[:32]]
            return learned[path][1]
        except (OSError, InputError) as error:
            return InputError(f"{photo}: {getattr(error, 'strerror', None) or error}")

    digests = [digest(photo) for photo in progress(photos, "Checking photos", unit="photo")]
    if learned:
        files.write_json(memo_path, {"format_version": FORMAT_VERSION, "photos": memo | learned})
    return digests
