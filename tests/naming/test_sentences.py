"""Names in sentences, in a world that is small enough to know the right answer."""

import numpy as np
import pytest
import tensorflow as tf

import show_attend_tell as sat
from show_attend_tell.naming import text_cache
from show_attend_tell.naming.own_names import from_json, to_json
from tests.naming.world import ROWS, WIDTH, grid, photo_of, reciting, said, tagged

IN_GRASS = {"grass": 0.05}


@pytest.fixture(scope="module")
def zebra():
    return reciting("a zebra lying in the grass")


@pytest.mark.parametrize("beam_size", [1, 3])
def test_the_subject_takes_the_wrong_noun_s_place_with_its_article(zebra, beam_size):
    wanted = {
        "zebra": "a zebra",
        "tiger": "a tiger",
        "ostrich": "an ostrich",
        "king_snake": "a king snake",
    }
    grids = np.concatenate([grid(**{name: 0.12}, **IN_GRASS) for name in wanted])
    found = said(zebra, grids, beam_size=beam_size)
    assert found == [f"{subject} lying in the grass" for subject in wanted.values()]


def test_in_doubt_between_species_it_says_the_kind(zebra):
    both = grid(king_snake=0.12, water_snake=0.12, **IN_GRASS)
    assert said(zebra, both) == ["a snake lying in the grass"]


@pytest.mark.parametrize(
    ("sentence", "cosines", "wanted"),
    [
        ("two zebras lying", {"ostrich": 0.12}, "two ostriches lying"),
        ("the zebras lying", {"sunglasses": 0.12}, "the sunglasses lying"),
        ("a small zebra", {"ostrich": 0.12}, "a small ostrich"),
        ("a dog in the grass", {"dog": 0.12, "grass": 0.05}, "a dog in the grass"),
        ("a dog lying", {"beagle": 0.12}, "a beagle lying"),
        ("a man lying", {"astronaut": 0.12}, "an astronaut lying"),
        ("a man on a zebra", {"ostrich": 0.12, "person": 0.1}, "a man on an ostrich"),
        ("a man lying", {"person": 0.12, "ostrich": 0.119}, "a man lying"),
        ("a black man|dog", {"person": 0.12, "dog": 0.11}, "a black dog"),
        ("a dog on the table|grass", {"dog": 0.12, "grass": 0.05}, "a dog on the grass"),
        ("a dog on a dog|table", {"dog": 0.12, "table": 0.05}, "a dog on a table"),
        ("a white and white|black dog", {"dog": 0.12}, "a white and black dog"),
        ("a dog on a black <END>|table", {"dog": 0.12, "table": 0.05}, "a dog on a black table"),
        ("a dog lying lying|sitting", {"dog": 0.12}, "a dog lying sitting"),
        ("a grass|zebra lying", {"ostrich": 0.12}, "an ostrich lying"),
        ("a drawing of a zebra", {"ostrich": 0.12}, "a drawing of an ostrich"),
        (
            "an airplane on a zebra|table",
            {"airplane": 0.12, "glider": 0.12, "blimp": 0.12, "table": 0.05},
            "an airplane on a table",
        ),
        ("a photo|dog", {"dog": 0.12}, "a dog"),
        ("a small dog is small|black", {"dog": 0.12}, "a small dog is black"),
        ("a european dog", {"dog": 0.12}, "a european dog"),
        ("a animal", {"animal": 0.12}, "an animal"),
        ("a zebra", {"ethiopian_banana": 0.12}, "an ethiopian banana"),
        (
            "a man on a zebra|table",
            {"ethiopian_banana": 0.12, "person": 0.105, "table": 0.05},
            "a man on a table",
        ),
    ],
)
def test_sentences(sentence, cosines, wanted):
    assert said(reciting(sentence), grid(**cosines), beam_size=1) == [wanted]


def test_each_word_of_a_name_has_the_map_and_the_probability_of_the_noun_it_replaces(zebra):
    [caption] = zebra.caption([photo_of("king snake")])
    assert caption.words == ["a", "king", "snake", "lying", "in", "the", "grass"]
    assert caption.alphas.reshape(7, 4).argmax(axis=1).tolist() == [0, 1, 1, 2, 3, 0, 1]
    assert caption.probabilities[1:3] == pytest.approx([1, 1], abs=0.01)  # zebra's and <UNK>'s
    assert caption.boxes.shape == (7, 4)
    assert len({x.text for x in (caption, *caption.alternatives)}) == 1 + len(caption.alternatives)


def test_tags_are_the_subject_its_kind_and_the_caption_s_things_and_no_rival(zebra):
    cosines = {"king_snake": 0.12, "water_snake": 0.11, "tiger": 0.1}
    king, water, _ = (x := np.exp(130 * np.array(list(cosines.values())))) / x.sum()
    tags = tagged(zebra, grid(**cosines, **IN_GRASS))
    assert tags.keys() == {"snake", "king snake", "grass"}
    assert [tags["snake"], tags["king snake"]] == pytest.approx([king + water, king], abs=1e-3)
    assert list(tags.values()) == sorted(tags.values(), reverse=True)


def test_people_are_tagged_as_such_and_two_words_as_one_thing():
    photo = grid(person=0.12, teddy_bear=0.05, bear=0.05)
    assert tagged(reciting("a man and a teddy bear"), photo).keys() == {"person", "teddy bear"}


@pytest.mark.parametrize("word", ["snake", "Snakes", "king"])
def test_a_ban_reaches_the_tags_and_the_words_inside_a_name(zebra, word, capsys):
    photo, options = grid(king_snake=0.12, **IN_GRASS), {"banned": [word, "grass"]}
    assert tagged(zebra, photo, **options).keys() <= {"snake"} - {word.lower().rstrip("s")}
    assert word.lower().rstrip("s") not in said(zebra, photo, **options)[0]
    assert "Warning" not in capsys.readouterr().err


def test_a_required_name_may_not_hold_a_banned_word(zebra):
    with pytest.raises(sat.InputError, match="'king' is banned, and is in the required"):
        said(zebra, grid(), required=["king snake"], banned=["king"])


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"required": ["water snake"]}, "a water snake lying in the grass"),
        ({"prefix": "a ostrich"}, "a ostrich lying in the grass"),
        ({"prefix": "a zebra"}, "a zebra lying in the grass"),
        ({"banned": ["king snake"]}, "an animal lying in the grass"),
        ({"banned": ["tiger"]}, "a king snake lying in the grass"),
    ],
)
def test_steering_takes_the_lexicon_s_words(zebra, options, wanted):
    assert said(zebra, grid(king_snake=0.12, **IN_GRASS), **options) == [wanted]


def test_explain_takes_them_too_and_prefers_the_right_one(zebra):
    right, wrong = (
        zebra.explain(photo_of("king snake"), f"{x} lying in the grass")
        for x in ("a king snake", "an ostrich")
    )
    assert right.words[:3] == ["a", "king", "snake"]
    assert (right.unknown_words, right.doubtful, wrong.doubtful) == ((), False, True)
    assert right.probabilities[1] == pytest.approx(1, abs=0.01)
    assert wrong.probabilities[0] == pytest.approx(0.9, abs=0.01)  # "an" is as good as "a"
    assert wrong.probabilities[1] < 1e-5


def test_a_rare_name_that_a_person_gives_is_scored_even_in_a_photo_of_people():
    writer = reciting("a man on a zebra").writer()
    tokens = np.int32([writer.vocabulary.encode("a man on an ethiopian banana")])
    photo = grid(ethiopian_banana=0.12, person=0.12)
    (log_probs, *_), naming = writer.read(tf.constant(photo), tf.constant(tokens))
    banana, person = np.exp(0.5 * np.array([2.0, 3.0]))  # their priors, by familiarity
    assert np.exp(log_probs[0, 4]) == pytest.approx(banana / (banana + person), abs=0.02)
    assert writer.vocabulary.decode(naming.tags[0]) == ["person"]


def test_a_picture_of_nothing_is_doubtful_and_has_no_such_tag(zebra):
    blank, real = zebra.caption([photo_of(""), photo_of("zebra")])
    assert (blank.doubtful, real.doubtful) == (True, False)
    assert blank.agreement < 0.01
    assert all(name for name, _ in blank.tags)


def test_one_s_own_name_wins_over_the_lexicon_s_and_is_kept_without_the_tower(zebra, monkeypatch):
    like_a_beagle = np.eye(1, WIDTH, ROWS["beagle"], dtype=np.int8)
    monkeypatch.setattr(text_cache, "embedded", lambda texts: like_a_beagle)
    mine = zebra.with_names(["Alpine  Hound"])
    photo = grid(beagle=0.12, **IN_GRASS)
    assert said(mine, photo) == ["an Alpine Hound lying in the grass"]
    assert said(mine, photo, required=["alpine hounds"])[0].count("Alpine Hounds") == 1
    assert said(zebra, photo) == ["a beagle lying in the grass"]
    assert mine.naming.entries[-1].kind == ROWS["dog"]

    monkeypatch.setattr(type(zebra.naming), "read", lambda: zebra.naming)
    back = from_json(to_json(mine.naming))
    assert (back.entries, back.own) == (mine.naming.entries, 1)
    np.testing.assert_array_equal(back.vectors, mine.naming.vectors)


@pytest.mark.parametrize(
    "names", ["kea", [""], [3], ["..."], ["a " * 9], ["a" * 201], ["a"] * 10_001]
)
def test_bad_names_are_refused(zebra, names):
    with pytest.raises(sat.InputError, match="name"):
        zebra.with_names(names)


def test_a_model_that_cannot_name_says_so(captioner):
    [caption] = captioner.caption([photo_of("tiger")])
    assert (caption.tags, caption.doubtful) == ([], None)
    with pytest.raises(sat.InputError, match="takes no names"):
        captioner.with_names(["kea"])
    with pytest.raises(sat.InputError, match="needs SigLIP 2"):
        sat.Captioner(captioner.encoder, captioner.model, captioner.vocabulary, naming=True)
