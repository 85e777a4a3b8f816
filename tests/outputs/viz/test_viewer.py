"""The viewer, in headless Chromium."""

import dataclasses

import numpy as np
import pytest

from show_attend_tell import Caption
from show_attend_tell.outputs.viz.viewer import Card, write_page
from tests.helpers.photos import encoded, small_photo
from tests.outputs.viz.browser import chromium, lit

MARKUP = '<img src=x onerror="window.ran=1">&amp;'
PEAKS = [(2, 3), (10, 12), (7, 0)]


def caption(words=("left", MARKUP, "end"), alternatives=()):
    alphas = np.full((3, 1, 14, 14), 1e-3)
    for t, (row, column) in enumerate(PEAKS):
        alphas[t, 0, row, column] = 0.8
    betas, probabilities = np.array([0.1, 0.2, 0.3]), np.array([0.7, 0.8, 0.9])
    preview = encoded(small_photo(), "JPEG")
    facts = list(words), -1.0, alphas, betas, probabilities, MARKUP, preview, alternatives
    return Caption(*facts, confidence=0.25, size=(600, 400))


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, tmp_path):
    card = Card(caption(alternatives=(caption(["other", "beam", "here"]),)), [MARKUP])
    write_page(tmp_path / "page.html", MARKUP, {MARKUP: [card] * 20})
    with browser.new_page(viewport={"width": 375, "height": 700}, has_touch=True) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        yield page
        assert [url for url in requests if not url.startswith("data:")] == [page.url]


def test_the_overlay_follows_the_mouse_and_the_finger(page):
    words = page.locator(".sat-word")
    words.nth(1).hover()
    assert lit(page) == PEAKS[1]
    assert page.locator(".sat-status").first.inner_text().endswith("probability 80%, gate β 20%")
    page.mouse.move(0, 0)
    assert lit(page) is None
    page.locator("summary").first.tap()
    page.get_by_text("here", exact=True).first.tap()
    assert lit(page) == PEAKS[2]


def test_the_keyboard(page):
    for key, peak in [
        ("Tab", 0),
        ("ArrowRight", 1),
        ("ArrowRight", 2),
        ("ArrowLeft", 1),
        ("Escape", None),
    ]:
        page.keyboard.press(key)
        assert lit(page) == (None if peak is None else PEAKS[peak])


def test_markup_stays_text_and_photos_keep_their_proportions_on_a_phone(page):
    for selector in ("h1", "h2", ".sat-name", ".sat-references", ".sat-word >> nth=1"):
        assert page.locator(selector).first.inner_text().strip() == MARKUP
    assert page.evaluate("[window.ran ?? 0, document.images.length]") == [0, 20]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    box = page.locator("img").first.bounding_box()
    assert box["width"] / box["height"] == pytest.approx(60 / 40, rel=0.01)


def test_two_captions_in_a_notebook(browser):
    with browser.new_page() as page:
        page.set_content(caption()._repr_html_() * 2)
        page.locator(".sat-word").first.hover()
        assert lit(page) == PEAKS[0]
        assert not page.locator("canvas").last.is_visible()


def test_a_notebook_shows_tags_as_text_and_marks_doubt(browser):
    named = dataclasses.replace(caption(), tags=[(MARKUP, 0.9), ("cat", 0.05)], agreement=0.1)
    with browser.new_page() as page:
        page.set_content(caption()._repr_html_() + named._repr_html_())
        assert page.locator(".sat-tags li").all_inner_texts() == [f"{MARKUP} 90%", "cat 5%"]
        plain, doubted = page.locator(".sat-best").all_inner_texts()
        assert plain.endswith("end\nconfidence 25%")
        assert doubted.endswith("end\ndoubtful confidence 25%, agreement 10%")


def test_a_word_s_box_and_the_confidence_are_shown(page):
    page.locator(".sat-word").first.hover()
    photo, box = (page.locator(name).first.bounding_box() for name in ("canvas", ".sat-box"))
    corner = np.array([box["x"] - photo["x"], box["y"] - photo["y"]])
    drawn = (
        np.hstack([corner, np.add(corner, [box["width"], box["height"]])]) * 600 / photo["width"]
    )
    assert drawn == pytest.approx(caption().boxes[0], abs=2)
    assert "confidence 25%" in page.locator(".sat-score").first.inner_text()
