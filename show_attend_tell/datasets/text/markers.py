"""The start and end markers that other programs leave in captions."""

import re

_NAMES = "s|start|end|sos|bos|eos|cls|sep|pad|null|(?:start|end)_?(?:seq|token|of_?(?:text|seq))"
_MARKER = re.compile(rf"(?i)<[/|]?(?:{_NAMES})\|?>|\[(?:{_NAMES})\]|\b(?:start|end)_?seq\b")
# These are words too ("a Canon EOS"), so they count only as a pair.
_PAIR = re.compile(r"(?s)[sb]os (.*) eos|START (.*) END|ssss (.*) eeee")


def without_markers(caption: str) -> str:
    """The caption itself, unchanged if it has no marker.

    >>> without_markers("<start> A dog runs. <end> <pad>"), without_markers("the end")
    ('A dog runs.', 'the end')
    """
    if _MARKER.search(caption):
        return " ".join(_MARKER.sub(" ", caption).split())
    pair = _PAIR.fullmatch(caption)
    return pair.expand(r"\1\2\3").strip() if pair else caption
