"""The app, in headless Chromium as wide as a phone."""

import contextlib
import csv

import numpy as np
import pytest
from playwright.sync_api import expect

from show_attend_tell import sample_photos
from show_attend_tell.app.options import Listening
from show_attend_tell.app.page import MAX_FILE_BYTES
from show_attend_tell.app.server import RunningApp
from tests.helpers.photos import encoded, small_photo
from tests.helpers.stand_in import read_back
from tests.outputs.viz.browser import chromium, lit

WIDTH = 375
MARKUP = "<img src=x onerror=window.ran=1>${1+1}{{value}}&amp;"
PHOTOS = [encoded(small_photo(index), "PNG") for index in range(2)]
# A file's content is its bytes, or how many zeros it has.
GIVE_FILES = """([type, files]) => {
  const data = new DataTransfer();
  for (const [name, content] of files) data.items.add(new File([new Uint8Array(content)], name));
  const options = { dataTransfer: data, clipboardData: data, bubbles: true, cancelable: true };
  document.body.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
}"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def app(named, uploads):
    with contextlib.closing(RunningApp(named, Listening())) as app:
        yield app
    assert list(uploads.rglob("*.png")) == []


@pytest.fixture(scope="module")
def phone(app):
    camera = "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"
    with chromium(*camera) as browser:
        yield browser.new_context(viewport={"width": WIDTH, "height": 800}, has_touch=True)


@pytest.fixture
def page(phone, app):
    with phone.new_page() as page:
        elsewhere = []
        page.route(lambda url: not url.startswith(app.url), lambda x: elsewhere.append(x.request))
        page.set_default_timeout(60_000)
        page.goto(app.url)
        expect(page.get_by_text("The caption will appear here")).to_be_visible()
        yield page
        assert page.evaluate("[window.ran ?? 0, document.documentElement.scrollWidth]") == [
            0,
            WIDTH,
        ]
        assert elsewhere == []


def give(page, event, files):
    contents = [[name, x if isinstance(x, int) else list(x)] for name, x in files.items()]
    page.evaluate(GIVE_FILES, [event, contents])


def words(page):
    return page.locator(".sat-best .sat-word")


def test_a_dropped_photo_gets_its_caption_and_the_attention_follows_the_words(page, captioner):
    [caption] = captioner.caption(PHOTOS[0])
    give(page, "drop", {"a.png": PHOTOS[0]})
    expect(words(page)).to_have_text(caption.words)
    expect(page.locator(".sat-tags li")).to_have_text(["cat 50%"])
    expect(page.locator(".sat-best b")).to_have_text("doubtful")

    maps = np.rint(255 * caption.alphas / caption.alphas.max(axis=(1, 2), keepdims=True))
    other = next(t for t, x in enumerate(maps) if x.flat[maps[0].argmax()] < 240)
    for t in (0, other):
        words(page).nth(t).hover()
        assert maps[t][lit(page)] > 252
    page.mouse.move(0, 0)
    assert lit(page) is None
    words(page).nth(other).tap()
    assert maps[other][lit(page)] > 252
    assert page.locator("canvas").bounding_box()["width"] > 0.9 * WIDTH


def test_bad_files_get_a_message_and_the_others_a_table(page, captioner, tmp_path):
    photos = {"=wow!.png": PHOTOS[0], f"{MARKUP}.png": PHOTOS[1]}
    bad = {f"{MARKUP}.jpg": MAX_FILE_BYTES + 1, f"{MARKUP}.txt": b"no photo"}
    give(page, "paste", photos | bad)
    expect(page.locator(".sat-name")).to_have_text(list(photos))
    huge, text = page.locator(".sat-message").all_inner_texts()
    assert huge == f"{MARKUP}.jpg: the file is past the limit of 100 MB"
    assert text.startswith(f"{MARKUP}.txt: not an image in a known format")

    with page.expect_download() as download:
        page.get_by_text("Download the table").tap()
    download.value.save_as(table := tmp_path / download.value.suggested_filename)
    for name, content in photos.items():
        (tmp_path / name).write_bytes(content)
    captions = captioner.caption(PHOTOS)
    assert read_back(table) == {
        tmp_path / name: (x.text,) for name, x in zip(photos, captions, strict=True)
    }
    row = list(csv.reader(table.read_text("utf-8-sig").splitlines()))[1]
    assert (row[0], row[3:]) == ("'=wow!.png", ["yes", "0.250", "cat (0.50)"])


def test_steering_names_and_a_sentence_of_one_s_own(page, captioner):
    steering = {"prefix": "blue", "required": ["red"], "banned": ["a", "and"]}
    [steered] = captioner.caption(sample_photos()[2], **steering)
    page.get_by_text("Steer the caption").tap()
    page.get_by_label("Starts with").fill("blue")
    page.get_by_label("Must have").fill("red")
    page.get_by_label("Must not have").fill("a, and,")
    page.get_by_text("Add your own names").tap()
    page.get_by_label("Names").fill(f"{MARKUP}\n\nkea ")
    page.get_by_role("button", name="cat").tap()
    expect(words(page)).to_have_text(steered.words)
    expect(page.locator(".sat-tags li")).to_have_text([f"{MARKUP} 50%", "kea 50%"])

    page.get_by_label("Your own sentence").fill("A red zebra")
    page.get_by_label("Your own sentence").press("Enter")
    expect(page.locator(".sat-message")).to_contain_text("Steering has no effect")
    for label in ("Starts with", "Must have", "Must not have"):
        page.get_by_label(label).clear()
    page.get_by_text("Caption again").tap()
    expect(words(page)).to_have_text(["a", "red", "zebra"])
    expect(page.locator(".sat-message")).to_have_text("The model does not know these words: zebra")


@pytest.mark.slow
def test_the_camera(page):
    page.get_by_text("Use the camera").tap()
    page.get_by_text("Click to Access Webcam").tap()
    page.wait_for_function("document.querySelector('video')?.currentTime > 0")
    page.get_by_role("button", name="capture photo").tap()
    expect(page.locator(".sat-name")).to_have_text("camera.png")
    expect(page.locator("video")).to_have_count(0)
