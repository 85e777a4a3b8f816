"""The lexicon and the model that ship."""

import json
import re
import tomllib

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

import show_attend_tell as sat
from benchmarks.naming import naming_scores, stutters, subjects
from show_attend_tell.captioning.run_folder import PRETRAINED
from show_attend_tell.datasets.text.tokenizer import tokenize
from show_attend_tell.naming import text_cache
from show_attend_tell.naming.lexicon import Lexicon, description
from show_attend_tell.naming.vocabulary import spelled
from tests.helpers import ROOT
from tests.helpers.photos import write_photo_folder
from tests.helpers.runs import start_cli
from tests.naming.world import photo_of, reciting
from tests.serving.test_export import serve, unservable

DEMEANING = {
    *("harem", "blackface", "orphanage", "gulag", "poorhouse", "prison", "opium den", "sickbed"),
    *("panty", "underpants", "lingerie", "bra", "dashiki", "face veil", "purdah", "negligee"),
}


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon.read()


def is_a(kind, name, lexicon):
    return lexicon.ids[kind] in lexicon.lineages[lexicon.rows[name]]


def test_the_lexicon_has_modern_words_their_kinds_and_no_slur(lexicon):
    assert len(lexicon.names) > 19_000
    assert {"smartphone", "drone", "selfie", "trumpet", "lighthouse"} <= lexicon.ids.keys()
    for name, kind in {"king snake": "snake", "beagle": "dog", "smartphone": "phone"}.items():
        assert is_a(kind, name, lexicon)
    rules = tomllib.loads((ROOT / "tools" / "lexicon" / "rules.toml").read_text("utf-8"))
    assert re.search(rules["offensive"], "gypsy moth")
    assert list(filter(re.compile(rules["offensive"]).search, lexicon.ids)) == ["maine coon"]
    assert not {"hijab", "yarmulke", "hearing aid", "muslim", "jew"} & lexicon.ids.keys()
    assert not DEMEANING & lexicon.ids.keys()


def test_photos_of_people_get_neutral_names(named, shared):
    """Each of these was once given a name in DEMEANING, or that of a plant or a fish."""
    folder = next(shared.glob("flickr8k/**/Flicker8k_Dataset"))
    numbers = 3159569570, 3533660418, 2860202109, 2488795251, 3679502342
    for caption in named.caption(next(folder.glob(f"{x}_*.jpg")) for x in numbers):
        tags = [name for name, _ in caption.tags]
        assert "person" in tags
        assert not any(
            is_a(kind, name, named.naming) for name in tags for kind in ("plant", "animal")
        )
        assert set(caption.words) <= set(named.vocabulary.words) - DEMEANING


def test_a_name_is_spelled_as_the_tokenizer_cuts_it(lexicon):
    names = {form for entry in lexicon.names for form in entry[:2] if "'" in form}
    for name in (*names, "T-shirt", "don't walk sign", "R2-D2", "St. Bernard", "m&m's"):
        assert spelled(name) == " ".join(tokenize(name))


@pytest.mark.slow
def test_one_photo_needs_no_heavy_package():
    unused = [
        "keras_hub",
        "matplotlib",
        "nltk",
        "onnxruntime",
        "pandas",
        "tensorflow_datasets",
    ]
    prelude = f"sys.modules.update(dict.fromkeys({unused}))"
    out, errors = start_cli("caption", sat.sample_photos()[0], prelude=prelude).communicate()
    assert ": an astronaut" in out, errors


def test_naming_adds_at_most_40_megabytes():
    folders = PRETRAINED / "named", PRETRAINED / "lexicon"
    assert sum(file.stat().st_size for x in folders for file in x.iterdir()) <= 40e6


def test_the_default_names_the_samples_and_doubts_a_blank_frame_and_noise(named):
    noise = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
    astronaut, _, cat, coffee, *empty = named.caption([*sat.sample_photos(), 0 * noise, noise])
    assert astronaut.text.startswith("an astronaut")
    assert ("cat" in cat.words, cat.doubtful) == (True, False)
    assert "coffee" in dict(coffee.tags)
    assert [caption.doubtful for caption in empty] == [True, True]


def test_litert_says_what_python_does_in_a_small_world(tmp_path):
    captioner, names = reciting("a zebra sitting on a table?"), ["ostrich", "king snake"]
    folder = captioner.export(tmp_path / "phone", 3, format="litert")
    words = json.loads((folder / "vocabulary.json").read_text("utf-8"))
    decode = Interpreter(str(folder / "decoder.tflite")).get_signature_runner()
    for name, caption in zip(names, captioner.caption(map(photo_of, names)), strict=True):
        out = decode(grid=captioner.encoder.encode([photo_of(name)]))
        assert " ".join(words[token] for token in out["tokens"] if token > 2) == caption.text
        assert name in caption.text
        assert [words[token] for token in out["tags"] if token] == [x for x, _ in caption.tags]
        assert out["agreement"] == pytest.approx(caption.agreement, abs=1e-3)


@pytest.mark.slow
def test_the_saved_model_gives_python_s_captions_and_tags(named, tmp_path):
    export, expected = named.export(tmp_path), named.caption(sat.sample_photos())
    served = serve(export, sat.sample_photos())["serving_default"]
    assert served["caption"] == [caption.text for caption in expected]
    tags = [list(filter(None, some)) for some in served["tags"]]
    assert tags == [[name for name, _ in caption.tags] for caption in expected]
    assert served["agreement"] == pytest.approx([x.agreement for x in expected], abs=1e-2)
    assert not unservable(export)


@pytest.mark.slow
@pytest.mark.parametrize(("quantize", "megabytes"), [(False, 310), (True, 150)])
def test_the_litert_files_give_python_s_captions(named, quantize, megabytes, tmp_path):
    folder = named.export(tmp_path / "phone", format="litert", quantize=quantize)
    assert sum(file.stat().st_size for file in folder.iterdir()) < megabytes * 1e6
    words = json.loads((folder / "vocabulary.json").read_text("utf-8"))
    resize, encode, decode = (
        Interpreter(str(folder / f"{name}.tflite")).get_signature_runner()
        for name in ("resize", "encoder", "decoder")
    )
    for caption in named.caption(sat.sample_photos(), beam_size=1):
        out = decode(
            **encode(**resize(pixels=np.asarray(Image.open(caption.image).convert("RGB"))))
        )
        found = " ".join(words[token] for token in out["tokens"] if token > 2)
        assert found.split()[:2] == caption.words[:2] if quantize else found == caption.text


@pytest.mark.slow
def test_it_names_most_subjects(named, shared):
    truth = dict(list(subjects(shared / "subjects", "even").items())[::5])
    texts = [caption.text for caption in named.caption(truth)]
    assert naming_scores(texts, list(truth.values()))["exact_or_kind"] > 0.55
    assert not any(map(stutters, texts))


@pytest.mark.slow
def test_the_shipped_vectors_are_the_text_tower_s(lexicon):
    hints = {"king snake": "", "ostrich": "bird"}  # a name of several meanings has a hint
    rows = [lexicon.rows[name] for name in hints]
    texts = [description(lexicon.entries[lexicon.rows[x]], kind) for x, kind in hints.items()]
    fresh = text_cache.embedded(texts)
    assert np.abs(np.int32(fresh) - lexicon.vectors[rows]).max() <= 1


@pytest.mark.slow
def test_fine_tuning_keeps_the_naming_and_one_s_own_names(named, shapes, tmp_path):
    named.with_names(["kea"]).save(tmp_path / "mine")
    data = sat.load_dataset(write_photo_folder(shapes, tmp_path / "photos"))
    sat.train(data, tmp_path / "run", init=tmp_path / "mine", epochs=1, learning_rate=1e-6)
    tuned = sat.Captioner.load(tmp_path / "run")
    assert tuned.naming.entries[-1].name == "kea"
    assert "astronaut" in dict(tuned.caption(sat.sample_photos()[0])[0].tags)
