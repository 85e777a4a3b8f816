"""Giving each noun in a finished caption its article: "an ostrich", "some white sunglasses".

The decoder chooses between "a" and "an" before it knows the noun, so they are mended afterwards.
"""

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import NULL
from ..search.rules import Rules
from . import english
from .nouns import Nouns
from .trimming import following

MOST_ADJECTIVES = 4


def with_articles(tokens: tf.Tensor, nouns: Nouns, rules: Rules) -> tf.Tensor:
    """(N, K, T). A prefix stays as it is, and so do the articles if a rule speaks of one."""
    words = nouns.vocabulary.plain.words
    ids: dict[str, int] = {word: words.index(word) for word in ("a", "an", "some") if word in words}
    a, an, some = (ids.get(word, -1) for word in ("a", "an", "some"))
    if {a, an, some} & {token for phrase in (*rules.banned, *rules.required) for token in phrase}:
        return tokens
    by_token = np.array([ids.get(article, NULL) for article in _articles(nouns)], np.int32)
    articles = tf.gather(by_token, tokens)
    own_words = tf.where(tokens < len(words), tokens, NULL)
    # In "a sports car" the article belongs to the second noun.
    is_first_of_two = following(tf.gather(nouns.is_thing | nouns.is_person, own_words))
    wanted = following(tf.where(is_first_of_two & (articles == some), NULL, articles))
    is_adjective = tf.gather(nouns.among(english.ADJECTIVES), own_words)
    for _ in range(MOST_ADJECTIVES):
        wanted = tf.where(following(is_adjective & (wanted == some)), some, wanted)
    is_free = (tf.range(tokens.shape[-1]) >= len(rules.prefix)) & (wanted != NULL)
    return tf.where(((tokens == a) | (tokens == an)) & is_free, wanted, tokens)


def _articles(nouns: Nouns) -> list[str]:
    """By token. The decoder knows better than the lexicon which of its own words are counted."""
    of_words = np.array([nouns.lexicon.entries[row].article for row in nouns.rows])
    of_words[~nouns.has_entry | (of_words == "some")] = ""
    of_names = [entry.article for entry in nouns.lexicon.names for _ in ("singular", "plural")]
    return [*np.where(nouns.is_plural, "some", of_words), *of_names]
