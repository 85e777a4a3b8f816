"""What the name of a column, a file or a folder says about it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from more_itertools import first_true, flatten

from .dataset import split_name
from .grouping import grouped

# The surest comes last, since a file may have both `image` and `file_name`.
_PHOTO_COLUMNS = (
    "index", "key", "id", "name", "cocoid", "photoid", "imgid", "imageid", "sourcefile", "path",
    "file", "pic", "picture", "photo", "img", "image", "filepath", "photoname", "photopath",
    "imgname", "imgpath", "imagepath", "imagename", "imagefile", "imagefilename", "filename",
)  # fmt: skip
VAGUE = 4  # up to this rank, a name fits a table of anything
# CAPTION settles a choice, TEXT settles it where there is no CAPTION, and a REMARK often stands
# beside the real captions, so it settles nothing.
CAPTION, TEXT, REMARK = 3, 2, 1
CAPTION_WORDS = {
    CAPTION: {"caption", "imagecaption", "captiontext"},
    TEXT: {"text", "sentence", "raw", "description", "desc", "alt", "alttext"},
    REMARK: {"comment", "prompt", "reference", "label"},
}
_FILLERS = {
    "image", "img", "photo", "picture", "media", "str", "string", "text", "raw",
    "exif", "ifd", "iptc", "xmp", "dc",  # exiftool's groups
}  # fmt: skip
_FOLDER_FILLER = re.compile(r"(?:image|img|photo|picture|pic|set|data|split)s?")

# These are matched against `plain_name`.
SPLITS = ("split", "datasplit", "set", "setname", "subset", "partition")
IDS = ("cocoid", "imageid", "photoid")
FOLDERS = ("filepath", "folder", "subfolder", "dir", "directory")
LANGUAGES = ("lang", "language", "locale")
TAGS = ("tag", "keyword")
OUTPUT = re.compile(r"(model)?(pred(iction|icted)?|generated|output|response)(caption|text)?")
NOT_OUTPUT = re.compile(  # this one is sought in the name as it is written
    r"(?i)(tag|keyword|doubtful|prompt|instruction|category|(?<!candi)date|time|stamp)s?$"
    r"|^(author|boxes|error|other_samples|unknown_words)\b"  # of `caption --json`
)
REJECTED = ("isrejected", "isprecanned", "rejected", "precanned")
ASKERS = ("human", "user", "system", "developer", "prompter", "question")  # in a chat
ANSWERERS = ("gpt", "assistant", "ai", "bot", "answer")


@lru_cache(4096)
def words_in(name: str) -> tuple[str, ...]:
    """
    >>> words_in("ImageCaptions_2 (draft)")
    ('image', 'caption')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\([^()]*\)", " ", name).lower()
    spaced = spaced.replace("caption-abstract", "description")  # IPTC's
    return tuple(re.findall(r"([^\W\d_]{2,}?|[^\W\d_])s?(?![^\W\d_])", spaced))


@lru_cache(4096)
def plain_name(name: str) -> str:
    """ "Image Names" → "imagename"."""
    return "".join(words_in(name))


def photo_rank(column: str) -> int:
    """How surely a column's name means the photo. 0 if it does not."""
    plain = plain_name(column)
    return _PHOTO_COLUMNS.index(plain) + 1 if plain in _PHOTO_COLUMNS else 0


def caption_rank(column: str) -> int:
    """The row of CAPTION_WORDS that a name is from, or 0: "Image caption", not "caption_de"."""
    words = set(words_in(column))
    return next(
        (x for x, row in CAPTION_WORDS.items() if words & row and words <= row | _FILLERS), 0
    )


@lru_cache(4096)
def caption_fields(fields: tuple) -> list:
    """The best named of a record's fields. A prompt is none, since its answer may be meant."""
    ranks = grouped((caption_rank(str(field)), field) for field in fields if field != "prompt")
    ranks[0] = [field for field in fields if field == "tokens"]  # as Karpathy's are
    return ranks[max(ranks)]


def topic(column: str) -> frozenset[str]:
    """What a name says beyond "caption": nothing for "Image text", and "de" for "caption_de"."""
    return frozenset(words_in(column)) - _FILLERS - CAPTION_WORDS[CAPTION] - CAPTION_WORDS[TEXT]


def split_in(names: Iterable[str]) -> str | None:
    """The first split that is a word of one of the names, as in "captions_val2017"."""
    return first_true(map(split_name, flatten(map(words_in, names))))


@lru_cache(4096)
def split_of_folder(*steps: str) -> str | None:
    """The first split that is a step's whole name: "val2017", "Test images", not "test kitchen"."""
    return first_true(split_name(_FOLDER_FILLER.sub("", plain_name(step))) for step in steps)
