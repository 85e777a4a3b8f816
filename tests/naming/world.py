"""A lexicon of a few things, a photo of each, and a decoder that always says one sentence."""

import keras
import numpy as np
import tensorflow as tf

import show_attend_tell as sat
from show_attend_tell.naming.lexicon import NO_KIND, Entry, Lexicon

WIDTH = 256
# name, plural, article, kind
THINGS = [
    ("animal", "animals", "an", None),
    *((x, f"{x}s", "a", "animal") for x in ("zebra", "tiger", "dog", "snake")),
    ("ostrich", "ostriches", "an", "animal"),
    ("beagle", "beagles", "a", "dog"),
    ("king snake", "king snakes", "a", "snake"),
    ("water snake", "water snakes", "a", "snake"),
    ("white stork", "white storks", "a", "animal"),
    ("sunglasses", "sunglasses", "some", None),
    ("grass", "grass", "some", None),
    ("table", "tables", "a", None),
    ("teddy bear", "teddy bears", "a", None),
    ("bear", "bears", "a", "animal"),
    ("person", "people", "a", None),
    ("astronaut", "astronauts", "an", "person"),
    ("drawing", "drawings", "a", None),
    ("ethiopian banana", "ethiopian bananas", "an", None),
    ("aircraft", "aircraft", "an", None),
    ("airplane", "airplanes", "an", "aircraft"),
    *((x, f"{x}s", "a", "aircraft") for x in ("glider", "blimp")),
    ("", "", "", None),
    *((f"thing{i}", f"thing{i}s", "a", "animal" if i >= 170 else None) for i in range(200)),
]
ROWS = {name: row for row, (name, *_) in enumerate(THINGS)}
WORDS = (
    "a an some the two in on and is white black small zebra zebras dog dogs table grass man person "
    "people lying sitting there animal teddy bear drawing of european photo airplane "
) + " ".join(f"thing{i}" for i in range(100))


def lexicon():
    entries = [Entry(*forms, ROWS.get(kind, NO_KIND), 3.0) for *forms, kind in THINGS]
    row = ROWS["ethiopian banana"]
    entries[row] = entries[row]._replace(familiarity=2.0)
    return Lexicon(entries, np.eye(len(THINGS), WIDTH, dtype=np.int8), np.zeros(WIDTH, np.float32))


def grid(**cosines):
    """(1, 4, WIDTH). A cosine of 0.12 makes a subject, and one of 0.05 something that is there."""
    vector = np.zeros(WIDTH, np.float32)
    for name, cosine in cosines.items():
        vector[ROWS[name.replace("_", " ").replace("nothing", "")]] = cosine
    return np.tile(vector, (1, 4, 1))


def encoder():
    """Its grid is the vector that a photo's top left red value picks, or the one that is given."""
    layers = [keras.layers.Resizing(2, 2, "nearest"), Painted()]
    made = sat.Encoder.from_keras(keras.Sequential(layers), image_size=8)
    made.photo_head = lambda: lambda grids: grids[:, 0]
    return made


def photo_of(name):
    return np.full((8, 8, 3), (ROWS[name], 128, 128), np.uint8)


@keras.saving.register_keras_serializable("tests")
class Painted(keras.layers.Layer):
    def call(self, pixels):
        rows = tf.one_hot(tf.cast(tf.round(pixels[..., 0]), tf.int32), WIDTH)
        return 0.12 * rows + 0.05 * tf.one_hot(ROWS["grass"], WIDTH)


class Recital(sat.Decoder):
    """Gives step t's word of its sentence the probability `sure`, and looks at place t mod 4."""

    def __init__(self, logits, **options):
        super().__init__(**options)
        self.logits = logits

    def start(self, features, training=False):
        return (), tf.zeros(tf.shape(features)[:1], tf.int32)

    def step(self, photo, x, t, training=False):
        logits = tf.gather(self.logits, tf.minimum(t, len(self.logits) - 1))
        return sat.Step(logits, tf.one_hot(t % 4, 4)), t + 1

    def word_head(self, vocab_size, last):
        return keras.layers.Identity()


def reciting(sentence, naming=None):
    """A captioner whose decoder says `sentence`. "x|y" is x with 0.6 and y with 0.3; "x?" 0.3."""
    vocabulary = sat.Vocabulary(["<NULL>", "<START>", "<END>", "<UNK>", *WORDS.split()])
    steps = [*sentence.split(), "<END>"]
    chances = np.full((len(steps), len(vocabulary)), 1e-5, np.float32)
    for row, step in zip(chances, steps, strict=True):
        words = [vocabulary.words.index(word) for word in step.rstrip("?").split("|")]
        row[words] = [0.6, 0.3] if len(words) > 1 else 0.3 if step.endswith("?") else 0.9
        row[vocabulary.unknown_id] = 1 - row.sum()
    model = sat.CaptionGenerator(len(vocabulary), (4, WIDTH), 4, decoder=Recital(np.log(chances)))
    options = {"max_length": 10, "length_penalty": 1.0, "naming": naming or lexicon()}
    return sat.Captioner(encoder(), model, vocabulary, **options)


def tagged(captioner, grids, **options):
    naming = captioner.write(grids, **options)[1]
    names = captioner.writer().vocabulary.decode(naming.tags[0])
    return dict(zip(names, naming.tag_probabilities[0].numpy(), strict=False))


def said(captioner, grids, **options):
    tokens = captioner.write(grids, **options)[0].tokens
    return [" ".join(captioner.writer().vocabulary.decode(row)) for row in tokens]
