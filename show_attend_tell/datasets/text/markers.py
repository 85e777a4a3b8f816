"""The start and end markers that other programs leave in captions."""

import re
from collections.abc import Iterable

_NAMES = "s|start|end|sos|bos|eos|cls|sep|pad|null|(?:start|end)_?(?:seq|token|of_?(?:text|seq))"
_MARKER = rf"(?:<[/|]?(?:{_NAMES})\|?>|\[(?:{_NAMES})\]|\b(?:start|end)_?seq\b)"
_ANY = re.compile(_MARKER, re.IGNORECASE)
# These are words too ("a Canon EOS"), so they count only as a pair.
_PAIRS = (("sos ", " eos"), ("bos ", " eos"), ("START ", " END"), ("ssss ", " eeee"))


def without_markers(caption: str) -> str:
    """The caption itself, unchanged if it has no marker.

    >>> without_markers("<start> A dog runs. <end> <pad>"), without_markers("the end")
    ('A dog runs.', 'the end')
    """
    if "<" in caption or "[" in caption or "seq" in caption.lower():
        bare, count = _ANY.subn(" ", caption)
        return " ".join(bare.split()) if count else caption
    for start, end in _PAIRS:
        if caption.startswith(start) and caption.endswith(end):
            return caption[len(start) : -len(end)].strip()
    return caption


def markers_notice(captions: Iterable[str]) -> str | None:
    marked = [caption for caption in captions if without_markers(caption) != caption]
    if not marked:
        return None
    return (
        f"Start and end markers are dropped from {len(marked):,} captions, as in {marked[0][:80]!r}"
    )
