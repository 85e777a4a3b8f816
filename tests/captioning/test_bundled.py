"""The models that ship with the package."""

import json

import pytest

import show_attend_tell as sat
from show_attend_tell.captioning.run_folder import BUNDLED, PRETRAINED, locate
from show_attend_tell.metrics.object_words import mentions

# What the first release's default model says of the sample photos.
FLICKR8K = {
    "a man in a red jacket is holding a helmet": -0.2878,
    "a man in a black shirt is holding a camera": -0.1660,
    "a brown and white dog is licking its nose": -0.7818,
    "a man in a blue shirt is sitting on a blue and blue": -0.8957,
}


def test_coco_names_the_cat_and_the_coffee_and_puts_a_person_in_neither(coco):
    captions = dict(
        zip(
            ("astronaut", "cameraman", "cat", "coffee"),
            coco.caption(sat.sample_photos()),
            strict=True,
        )
    )
    for name, caption in captions.items():
        has_person = "person" in dict(mentions(caption.words))
        assert has_person == (name in ("astronaut", "cameraman"))
        assert has_person or name in caption.words


def test_flickr8k_gives_the_first_release_s_captions(flickr8k):
    found = {caption.text: caption.score for caption in flickr8k.caption(sat.sample_photos())}
    assert found == pytest.approx(FLICKR8K, abs=1e-3)


def test_what_each_name_means(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "flickr8k").mkdir()  # stands for the data set
    assert locate(None) == locate("named") == PRETRAINED / "named"
    assert locate("coco") == PRETRAINED / "coco"
    assert locate("flickr8k") == PRETRAINED / "flickr8k"
    (tmp_path / "flickr8k" / "run.json").touch()
    assert locate("flickr8k").absolute() == tmp_path / "flickr8k"


@pytest.mark.parametrize("name", BUNDLED)
def test_each_is_small_and_has_a_model_card(name):
    sizes = {file.name: file.stat().st_size for file in (PRETRAINED / name).iterdir()}
    assert "README.md" in sizes
    assert sum(sizes.values()) <= 20e6


def test_without_naming_the_decoder_writes_alone(cli):
    status, out, _ = cli("caption", sat.sample_photos()[2], "--no-naming", "--json")
    said = json.loads(out)
    assert (status, "cat" in said["caption"].split(), "tags" in said) == (0, True, False)
