"""Photos that come inside a file go into the cache, so that they need not all fit in memory."""

from hashlib import sha256
from pathlib import Path

from ...support.files import atomic_write
from ..cells import NamedPhoto


def store_photo(cache: Path, content: bytes, given_name: str) -> NamedPhoto:
    """Its folder is named by its digest, so a photo that is repeated is stored once."""
    folder = cache.absolute() / sha256(content).hexdigest()[:20]
    name = Path(given_name.replace("\0", "")).name.lstrip(".")[-200:] or f"{folder.name}.jpg"
    if not (folder / name).exists():
        with atomic_write(folder / name) as file:
            file.write(content)
    return NamedPhoto(name, str(folder))
