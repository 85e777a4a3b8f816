"""Lists of records: which field is the caption, who speaks, and which photo a text belongs to."""

import pytest

import show_attend_tell as sat
from show_attend_tell import InputError
from tests.datasets.files import captions_of, json_lines, lay_out, photos

A, B, C = "A dog runs home", "A cat sits still", "A hen pecks corn"
PAIRS = {"a.jpg": A, "b.jpg": B}
READ = {name: [text] for name, text in PAIRS.items()}


@pytest.fixture
def load(tmp_path):
    def from_records(records, **flags):
        lay_out(tmp_path, photos("a.jpg b.jpg c.jpg") | {"x.jsonl": json_lines(records)})
        return sat.load_dataset(tmp_path, **flags)

    return from_records


@pytest.mark.parametrize("outer", ["captions", "sentences", "Titel"])
@pytest.mark.parametrize("inner", ["text", "caption", "comment", "tokens"])
@pytest.mark.parametrize("beside", ["author", "speaker", "prompt"])
def test_a_short_caption_wins_over_the_rest_of_its_record(outer, inner, beside, load):
    def record(text):
        return {beside: f"Jo Ann of {text}", inner: text.split() if inner == "tokens" else text}

    want = {"a.jpg": ["a dog", "a pup"], "b.jpg": ["a cat", "a kitten"]}
    records = [{"image": x, outer: list(map(record, texts))} for x, texts in want.items()]
    assert captions_of(load(records)) == want
    assert captions_of(load(records, caption_column=outer)) == want
    named = load(records, caption_column=f"{outer}.{beside}")
    assert captions_of(named)["a.jpg"] == ["Jo Ann of a dog", "Jo Ann of a pup"]


def test_a_list_may_mix_texts_and_records_of_several_kinds(load):
    records = [{"image": "a.jpg", "captions": [{"caption": A, "id": 1}, B, {"raw": C}]}]
    assert captions_of(load(records)) == {"a.jpg": [A, B, C]}


def test_short_captions_in_a_list_named_for_them_leave_a_doubt_beside_notes(load):
    records = [
        {"image": x, "caption": [{"sentence": f"{x[0]} pet"}], "notes": y} for x, y in PAIRS.items()
    ]
    with pytest.raises(InputError, match=r"'caption', 'notes' could each"):
        load(records)


def test_a_blank_field_hides_no_other(load):
    media = [{"uri": x, "alt": "", "title": text} for x, text in PAIRS.items()]
    assert captions_of(load([{"media": [item]} for item in media])) == READ


@pytest.mark.parametrize(
    ("key", "asker", "answerer"),
    [
        ("type", "human", "ai"),
        ("Role", "User", "Assistant"),
        ("author", "user", "bot"),
        ("role", "prompter", "assistant"),
        ("role", "<|User|>", "<|Assistant|>"),
        ("speaker", "question", "answer"),
    ],
)
def test_a_chat_s_questions_are_no_captions(key, asker, answerer, load):
    records = [
        {"image": x, "chat": [{key: asker, "text": f"What is {x[0]}?"}, {key: answerer, "text": y}]}
        for x, y in PAIRS.items()
    ]
    assert captions_of(load(records)) == READ


def test_a_question_does_not_win_over_a_short_answer(load):
    records = [{"image": f"{x}.jpg", "question": f"What is in {x}?", "answer": x} for x in "ab"]
    assert captions_of(load(records)) == {"a.jpg": ["a"], "b.jpg": ["b"]}


def test_a_chat_without_speakers_gets_a_warning(load, capsys):
    load([{"image": x, "chat": [f"<image> What is {x[0]}?", y]} for x, y in PAIRS.items()])
    assert "may be a chat's questions" in capsys.readouterr().err


@pytest.mark.parametrize(
    "fields",
    [
        lambda text: {"annotations": [{"from": "human", "text": text}]},
        lambda text: {"descriptions": {"human": text}},
        lambda text: {"meta": {"user": {"caption": text}}},
    ],
)
def test_what_a_person_wrote_outside_a_chat_is_no_question(fields, load):
    assert captions_of(load([{"image": x, **fields(y)} for x, y in PAIRS.items()])) == READ


def test_a_model_s_text_does_not_win_over_a_person_s(load):
    records = [{"image": x, "texts": {"human": y, "model": C + x[0]}} for x, y in PAIRS.items()]
    with pytest.raises(InputError, match=r"'texts.human', 'texts.model' could each"):
        load(records)


def test_a_text_stays_with_the_photo_of_its_own_record(load):
    media = [{"src": "a.jpg", "alt": A}, {"src": "c.jpg"}, {"alt": C}, {"src": "b.jpg", "alt": B}]
    assert captions_of(load([{"albums": [{"photos": media}]}])) == READ
    assert captions_of(load([{"media": media[2:]}, {"media": media[:1]}])) == READ


def test_a_damaged_record_is_named_and_the_rest_is_read(load):
    data = load([{"image": "c.jpYpecks corn"}, *({"image": x, "text": PAIRS[x]} for x in PAIRS)])
    assert captions_of(data) == READ
    assert "line 1: c.jpYpecks corn has no caption" in data.skipped[0]


def test_a_name_without_its_extension_may_stand_among_others(load):
    records = [{"image": x, "text": text} for x, text in (PAIRS | {"c": C}).items()]
    assert captions_of(load(records)) == READ | {"c.jpg": [C]}


def test_a_text_among_records_hides_none_of_their_fields(load):
    posts = [{"object": {"attachment": [{"url": x, "name": y}]}} for x, y in PAIRS.items()]
    assert captions_of(load([{"object": "https://example.org/shared"}, *posts])) == READ


def test_naming_a_record_does_not_make_its_longest_field_the_caption(load):
    records = [{"image": f"{x}.jpg", "it": {"en": f"{x} pet", "by": f"Jo Ann {x}"}} for x in "ab"]
    with pytest.raises(InputError, match=r"'it.en', 'it.by' could each"):
        load(records, caption_column="it")
