"""SmolVLM's sentence → what a student at 224 pixels could say, in COCO's manner."""

import re

from tools.neutral_wording import neutral

FEWEST_WORDS, MOST_WORDS = 3, 16
# Told a picture's label, it may explain the word: "A tuba is a large brass instrument."
_DEFINITION = re.compile(r"\b(is|are) (a|an|the|used|known|called)\b")
# A student cannot read, and knows no one's name. Nor is it to guess aloud.
_BEYOND = re.compile(
    r"""["“”\d:(]|(?<=[ ])(?!T-shirt|TV|X-ray)[A-Z]|\b(say(s|ing)?|reads|titled?|named?|called|brand
    |label+ed|words?|letters?|there[ ](is|are)|possibly|likely|appears?|seems?|viewer
    |the[ ](image|picture|frame))\b""",
    re.X,
)
_QUOTED = re.compile(r'the (words?|letters?|text|title|name) "[^"]*"( written)?')
_CLAUSE = re.compile(
    r""",|[ ](?=(with|that|which|while|where|on|in|at|from|against|near|next|by|for|to|under|showing
    |featuring|shows|contains|has|is|are|and[ ](an?|the|some|many|other|there))\b|of[ ][A-Z])""",
    re.X,
)
_DANGLING = re.compile(
    r"""\b(an?|the|and|or|of|is|are|has|with|that|on|in|at|to|next|(?<!on[ ])top|(?<!the[ ])front
    |holding|wearing|showing|reading|looking|open|covered|filled|topped|surrounded|made|written
    |country)$""",
    re.X,
)
_PLAINER = {
    r"^a cartoon (image|illustration) of\b": "a cartoon of",
    r"^(an? (aerial view|screenshot|page) .*?) (shows|contains)\b": r"\1 with",
    r"\bphotograph\b": "photo",
    r"(painting|drawing|illustration|image|photo|picture|diagram) (depicts|shows)\b": r"\1 of",
    r"\bclose-up( shot| view| image)?": "close up",
    r" (is|are) (shown|displayed|depicted|placed|present(ed)?|visible|seen|positioned)\b": "",
    r"(?<!that) (is|are)(?= (\w+ing|\w+ed|laid|on|in|at|against|next|near|inside|under)\b)": "",
    r"\bfeaturing\b": "with",
}


def shortened(text: str, before: int) -> str:
    """The whole clauses that end by that place.

    >>> shortened("a plane on a runway with a logo that says", 36)
    'a plane on a runway with a logo'
    """
    for clause in reversed(list(_CLAUSE.finditer(text))):
        if clause.start() <= before and not _DANGLING.search(text[: clause.start()]):
            return text[: clause.start()].rstrip(",")
    return ""


def plain(answer: str) -> str | None:
    """
    >>> plain('A red car is parked on a street with a sign that says "Taxi".')
    'a red car parked on a street with a sign'
    >>> plain("A tuba is a large brass instrument."), plain("A map of Spain.")
    (None, None)
    """
    text = _QUOTED.sub("text", answer.strip())
    if beyond := _BEYOND.search(text):
        text = shortened(text, beyond.start())
    elif not text.endswith("."):
        text = shortened(text, len(text))
    text = text.rstrip(".").lower()
    if _DEFINITION.search(text):
        return None
    for pattern, plainer in _PLAINER.items():
        text = re.sub(pattern, plainer, text)
    while len(text.split()) > MOST_WORDS:
        text = shortened(text, len(text))
    is_whole = len(text.split()) >= FEWEST_WORDS and not _DANGLING.search(text)
    return neutral(text) if is_whole else None
