import json
import shutil

import numpy as np
import pytest
from nltk.translate.bleu_score import corpus_bleu
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

import show_attend_tell as sat
from show_attend_tell.datasets.candidates import as_examples
from show_attend_tell.datasets.discovery import CaptionFiles
from show_attend_tell.datasets.read_options import ReadOptions
from show_attend_tell.metrics.scoring import Scores

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="pycocoevalcap needs Java")


def random_corpus(seed, shortest, photos=60):
    random = np.random.default_rng(seed)

    def sentence():
        return " ".join(
            random.choice(["ox", "red", "runs", "on", "hill"], random.integers(shortest, 12))
        )

    references = {i: [sentence() for _ in range(random.integers(1, 6))] for i in range(photos)}
    return {i: [sentence()] for i in references}, references


def coco_caption(candidates, references):
    bleu = Bleu(4).compute_score(references, candidates, verbose=0)[0]
    return {
        **{f"bleu_{n}": x for n, x in enumerate(bleu, 1)},
        "rouge_l": Rouge().compute_score(references, candidates)[0],
        "cider": Cider().compute_score(references, candidates)[0],
    }


def assert_scores(actual, expected, tolerance):
    assert {name: actual[name] for name in expected} == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_equal_to_pycocoevalcap(seed):
    corpus = random_corpus(seed, shortest=1)
    assert_scores(sat.score(*corpus), coco_caption(*corpus), 1e-9)


def test_bleu_equals_nltk_s_with_and_without_the_brevity_penalty():
    candidates, references = random_corpus(0, shortest=6)
    guesses = [c[0].split()[:5] for c in candidates.values()]
    truths = [[r.split() for r in photo] for photo in references.values()]
    scores = sat.score(dict(enumerate(map(" ".join, guesses))), references)
    penalty = np.exp(1 - sum(min(map(len, photo)) for photo in truths) / (5 * len(guesses)))
    for n in range(1, 5):
        expected = corpus_bleu(truths, guesses, [1 / n] * n)
        assert scores[f"bleu_{n}"] == pytest.approx(expected, abs=1e-9)
        assert scores[f"bleu_{n}_no_bp"] == pytest.approx(expected / penalty, abs=1e-9)


@pytest.mark.slow
def test_the_stored_coco_caption_scores(shared, cli):
    folder, meteor = shared / "metrics_reference", bool(shutil.which("java"))
    files = folder / "candidates.json", folder / "references.json"
    status, out, _ = cli("score", *files, "--json", *["--meteor"] * meteor)
    expected = json.loads((folder / "expected.json").read_text())
    assert status == 0
    assert_scores(
        json.loads(out), {k: x for k, x in expected.items() if meteor or k != "meteor"}, 1e-6
    )


@needs_java
@pytest.mark.parametrize(
    "name",
    [
        "flickr8k/Flickr8k_text/Flickr8k.token.txt",
        "coco_sample/annotations/captions_train2017.json",
    ],
)
def test_raw_captions_score_as_in_the_whole_pipeline(shared, name):
    files = CaptionFiles(shared / name, ReadOptions(use="references"))
    photos = [photo.captions for photo in as_examples(files)[:1500]]
    corpus = [
        {i: photo[part] for i, photo in enumerate(photos)} for part in (slice(1), slice(1, 9))
    ]
    tokenized = [
        PTBTokenizer().tokenize({i: [{"caption": c} for c in photo] for i, photo in side.items()})
        for side in corpus
    ]
    assert_scores(sat.score(*corpus), coco_caption(*tokenized), 0.002)


def test_intervals_have_the_width_that_theory_gives():
    candidates, references = random_corpus(1, shortest=3, photos=400)
    scores = Scores([c[0] for c in candidates.values()], list(references.values()))
    low, high = scores.intervals()["cider"]
    assert low < scores.summary()["cider"] < high
    assert high - low == pytest.approx(2 * 1.96 * scores.cider_by_photo.std() / 20, rel=0.15)
    assert scores.intervals(minus=scores)["cider"] == [0, 0]


def test_score_reads_coco_files_and_counts_an_empty_candidate(cli, tmp_path):
    results, truth = tmp_path / "results.json", tmp_path / "truth.json"
    results.write_text('[{"image_id": 1, "caption": "A dog."}, {"image_id": 2, "caption": ""}]')
    annotations = [{"image_id": i, "caption": "a dog"} for i in (1, 2)]
    truth.write_text(json.dumps({"images": [{"id": 1}, {"id": 2}], "annotations": annotations}))
    assert json.loads(cli("score", results, truth, "--json")[1])["rouge_l"] == pytest.approx(0.5)
    results.write_text('{"9": ["a cat"]}')
    status, _, err = cli("score", results, truth)
    assert status == 1
    assert "photo 9 has a candidate caption but no references" in err


CANDIDATE, REFERENCE = "a dog runs on grass", "the dog is running on grass"


@pytest.fixture(scope="module")
def meteor_in_english():
    return Meteor().compute_score({1: [REFERENCE]}, {1: [CANDIDATE]})[0]


@pytest.mark.slow
@needs_java
@pytest.mark.parametrize("variable", ["JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"])
def test_meteor_where_java_s_locale_has_decimal_commas(variable, meteor_in_english, monkeypatch):
    monkeypatch.setenv(variable, "-Duser.language=de -Duser.country=DE -Duser.language.format=de")
    scores = sat.score({1: CANDIDATE}, {1: [REFERENCE]}, meteor=True)
    assert scores["meteor"] == pytest.approx(meteor_in_english)


@needs_java
def test_a_java_that_dies_gives_a_message(monkeypatch):
    monkeypatch.setenv("_JAVA_OPTIONS", "-Xmx16m")
    with pytest.raises(sat.InputError, match=r"METEOR's Java program stopped: .*OutOfMemory"):
        sat.score({1: "a dog"}, {1: ["a dog"]}, meteor=True)
