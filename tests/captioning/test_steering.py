import pytest

from show_attend_tell import Captioner, InputError
from tests.helpers.photos import small_photo

PHOTOS = [small_photo(index) for index in range(4)]


def test_a_prefix_bans_and_required_words_hold_in_every_beam(captioner):
    free = {word for caption in captioner.caption(PHOTOS) for word in caption.words}
    banned = sorted(free - {"a", "red", "blue", "cross"})[:2]
    assert banned
    rules = {"prefix": "A red", "banned": banned, "required": ["blue cross"], "no_repeat_ngram": 2}
    for best in captioner.caption(PHOTOS, beam_size=5, **rules):
        for caption in (best, *best.alternatives):
            pairs = list(zip(caption.words, caption.words[1:], strict=False))
            assert (pairs[0], ("blue", "cross") in pairs) == (("a", "red"), True)
            assert len(set(pairs)) == len(pairs)
            assert not set(banned) & set(caption.words)


def test_samples_differ_follow_their_seed_and_ignore_their_batch(captioner):
    def texts(photos, seed):
        last = captioner.caption(photos, num_samples=4, temperature=2.0, top_p=0.99, seed=seed)[-1]
        return [caption.text for caption in (last, *last.alternatives)]

    assert len(set(texts(PHOTOS, 1))) == 4
    assert texts(PHOTOS, 1) == texts(PHOTOS[-1:], 1) != texts(PHOTOS, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prefix": "a zebra"}, "does not know 'zebra', in the prefix"),
        ({"required": "circl"}, r"does not know 'circl' \(it knows 'circle'\)"),
        ({"required": ["?"]}, "has no word in it"),
        ({"required": ["red"], "banned": ["Red"]}, "'red' is banned, and is in the required"),
        ({"prefix": "a red", "banned": ["red"]}, "'red' is banned, and is in the prefix"),
        ({"prefix": "a red a", "no_repeat_ngram": 1}, "'a' may not be repeated"),
        ({"prefix": "a red cross", "max_length": 2}, "too short for the prefix 'a red cross'"),
        ({"required": ["red", "blue"], "max_length": 1}, "up to 1 words has 'red', and has 'blue'"),
        ({"required": ["a", "red", "blue", "circle", "square", "and", "cross"]}, "too many"),
        ({"prefix": "a red " * 8000}, "has 48,000 characters, and the most is 2,000"),
        ({"baned": ["red"]}, "no setting 'baned'"),
    ],
)
def test_what_cannot_hold_names_the_word(options, message, captioner):
    with pytest.raises(InputError, match=message):
        captioner.caption(PHOTOS[:1], **options)


def test_banning_an_unknown_word_says_so_once(captioner, capsys):
    assert captioner.caption(PHOTOS * 3, banned=["zebra"])
    assert capsys.readouterr().err.count("does not know 'zebra'") == 1


def test_a_model_keeps_its_own_no_repeat_rule_and_a_call_can_lift_it(captioner, tmp_path):
    parts = captioner.encoder, captioner.model, captioner.vocabulary
    Captioner(*parts, no_repeat_ngram=1).save(tmp_path)
    loaded = Captioner.load(tmp_path)
    with pytest.raises(InputError, match="no_repeat_ngram is 1"):
        loaded.caption(PHOTOS, prefix="a a")
    assert loaded.caption(PHOTOS, prefix="a a", no_repeat_ngram=0)[0].words[:2] == ["a", "a"]
