"""Public repositories of pictures → a folder of those that `data/world/sources.toml` asks for."""

import collections
import dataclasses
import hashlib
import io
import itertools
import re
import subprocess
import tomllib
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from show_attend_tell.datasets.photos.reading import read_photo
from show_attend_tell.support import files

WORLD = Path(__file__).parents[2] / "data" / "world"
LONGEST_SIDE, SHORTEST_SIDE = 512, 100


class Picture(NamedTuple):
    source: "Source"
    path: str  # in the source's repository
    label: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.source.repository}/{self.path}".encode()).hexdigest()

    @property
    def split(self) -> str:
        return "val" if int(self.digest, 16) % 20 == 0 else "train"

    @property
    def name(self) -> str:
        """Its path in the folder of pictures."""
        return f"{self.source.name}/{self.digest[:12]}.jpg"


@dataclasses.dataclass(frozen=True, eq=False)
class Source:
    name: str
    repository: str
    commit: str
    paths: str  # a regular expression; its group `label`, if any, says what a picture shows
    count: int
    makers: str
    terms: str
    about: str = "{label}"  # what the teacher is told that the picture shows
    opening: str = "A"  # how its answer is begun for it
    labels: dict[str, str] = dataclasses.field(default_factory=dict)  # put into plain English

    def git(self, clones: Path, *arguments: str) -> bytes:
        return subprocess.check_output(["git", "-C", clones / self.repository, *arguments])

    def chosen(self, clones: Path, held_out: set[tuple[str, str]]) -> list[Picture]:
        """`count` pictures, from each label in turn. Raising the count keeps the earlier ones."""
        listing = self.git(clones, "ls-tree", "-r", "-z", "--name-only", self.commit).decode()
        by_label = collections.defaultdict(list)
        for path in listing.split("\0"):
            match = re.fullmatch(self.paths, path)
            if match and (self.repository, path) not in held_out:
                label = re.sub("[-_ ]+", " ", match.groupdict().get("label", "")).lower().strip()
                by_label[label].append(Picture(self, path, self.labels.get(label, label)))
        groups = [sorted(x, key=lambda picture: picture.digest) for x in by_label.values()]
        turns = itertools.zip_longest(*sorted(groups, key=lambda group: group[0].digest))
        return [picture for turn in turns for picture in turn if picture][: self.count]


def read_sources() -> list[Source]:
    entries = tomllib.loads((WORLD / "sources.toml").read_text("utf-8"))
    return [Source(name, **entry) for name, entry in entries.items()]


def extract(picture: Picture, clones: Path, folder: Path) -> bool:
    """Write the picture as a JPEG, unless it is there. False if it is unreadable or too small."""
    if (folder / picture.name).exists():
        return True
    try:
        content = picture.source.git(clones, "show", f"{picture.source.commit}:{picture.path}")
        image = Image.fromarray(read_photo(content))
    except (ValueError, subprocess.CalledProcessError):
        return False
    if min(image.size) < SHORTEST_SIDE:
        return False
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.save(jpeg := io.BytesIO(), "JPEG", quality=90)
    with files.atomic_write(folder / picture.name) as file:
        file.write(jpeg.getbuffer())
    return True
