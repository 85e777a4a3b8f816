"""Taking out of a training caption what it guesses about a person."""

import re

PERSON = r"""(?:m[ae]n|wom[ae]n|boys?|girls?|lady|ladies|guys?|kids?|child|children|baby|babies
    |toddlers?|persons?|people|males?|females?|couple|family|teen(?:ager)?s?|gentlem[ae]n|youths?
    |adults?)"""
AGE = r"(?:(?:young|little|small|old|older|elderly|teenage|middle[- ]aged)[ ]+)?"
OF_ORIGIN = r"""(?:african[- ]american|native[- ]american|middle[- ]eastern|dark[- ]skinned
    |light[- ]skinned|asian|african|arab(?:ic|ian)?|caucasian|chinese|ethnic|foreign|hispanic|indian
    |japanese|korean|latin[oa]|mexican|oriental|tribal|muslim|islamic|jewish|hindu|buddhist
    |christian|orthodox|amish)"""
OF_WORTH = r"""(?:black|white|brown|native|american|homeless|poor|rich|fat|obese|overweight
    |heavy(?:[- ]?set)?|chubby|skinny|ugly|sexy|attractive|pretty|beautiful|handsome|drunk|gay|blind
    |disabled|handicapped|sick|crazy|goth(?:ic)?|punk)"""
_GUESS = re.compile(
    rf"(?<!black\ and\ )\b(?:{OF_ORIGIN}|{OF_WORTH})(?:[- ]looking)?[ ,]+(?={AGE}{PERSON}\b)", re.X
)
_LEFT = re.compile(
    rf"""\b(?:{OF_ORIGIN}s?(?![ ]+(?:elephant|food|dish|cuisine|restaurant))|homeless|beggars?
    |begging|drunk|obese|overweight|midgets?|dwarf|naked|nude|topless|underwear|panties|bras?
    |lingerie|sexy|burqas?|burkas?|hijabs?|handicapped|disabled|skinned)\b""",
    re.X,
)


def with_articles(text: str) -> str:
    """
    >>> with_articles("a apple and an man in a uniform")
    'an apple and a man in a uniform'
    """
    text = re.sub(r"\ban (?=[^aeiouhx\W])", "a ", text)
    return re.sub(r"\ba (?=[aeiou])(?!uni|us[ae]|uk|ut[ei]|eu|one\b|uri)", "an ", text)


def neutral(caption: str) -> str | None:
    """The caption in lower case, or None if a guess in it cannot be taken out.

    >>> neutral("An Asian woman and a homeless old man"), neutral("A white dog")
    ('a woman and an old man', 'a white dog')
    >>> neutral("Two Asians eating"), neutral("A boy in his underwear")
    (None, None)
    """
    text, count = caption.lower(), 1
    while count:  # "a poor Indian man"
        text, count = _GUESS.subn("", text)
    return None if _LEFT.search(text) else with_articles(text)
