"""The page of `caption --html`, in headless Chromium as wide as a phone."""

import dataclasses
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from show_attend_tell.outputs.authors import MODEL, Entry
from show_attend_tell.outputs.review import card_html
from show_attend_tell.outputs.table import CaptionTable
from tests.helpers.photos import encoded, small_photo
from tests.helpers.stand_in import add_photos, caption_of, read_back, rows_of
from tests.outputs.exiftool import fields, needs_exiftool
from tests.outputs.viz.browser import card, chromium, correct, download, shown

WIDTH = 375
MINE = '=Rex, "our" dog: 1 < 2 & כלב!'
MARKUP = "<img src=x onerror=window.ran=1>"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def review(browser, cli, doubting, here):
    """Runs `caption` with these flags, and opens its page."""
    size = {"width": WIDTH, "height": 800}
    with browser.new_context(viewport=size, permissions=["clipboard-read"]) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda x: x.url.startswith(("file:", "data:")) or faults.append(x))

        def run(*flags):
            cli("caption", ".", "--html", "p.html", *flags)
            page.goto((here / "p.html").as_uri())
            return page

        yield run
        facts = page.evaluate("[window.ran ?? 0, document.documentElement.scrollWidth]")
        assert (facts, faults) == ([0, WIDTH], [])


def counts(page):
    return page.get_by_role("radiogroup").locator("label")


@needs_exiftool
@pytest.mark.parametrize("flags", [["--csv", "captions.csv"], []])
def test_a_correction_goes_from_the_page_through_the_table_into_xmp(flags, review, here):
    page = review("--xmp", *flags)
    correct(page, "b.jpg", MINE)
    card(page, "c.jpg").get_by_text("Other captions").click()
    card(page, "c.jpg").get_by_role("button", name="Use").click()
    page.reload()
    expect(page.locator("#sat-state")).to_contain_text("2 corrections to download")
    table = download(page, here)
    wanted = {"a.jpg": "a new caption", "b.jpg": MINE, "c.jpg": "the second beam"}
    assert read_back(table) == {here / name: (text,) for name, text in wanted.items()}
    assert [row["doubtful"] for row in rows_of(table)] == ["no", "", ""]
    assert rows_of(table)[1]["caption"] == f"'{MINE}"

    page = review("--xmp", *flags)
    assert fields("b.jpg.xmp")["XMP-dc:Description"] == MINE
    expect(page.locator(".sat-own")).to_have_text([MINE, "the second beam"])
    expect(counts(page)).to_have_text(["All 3", "Doubtful 0", "Corrected 2"])
    expect(page.locator("#sat-state")).to_have_text("3 photos.")


def test_the_download_keeps_all_else_that_the_table_had(review, here):
    lines = [
        "My trip",
        "Notes;Image;Caption;Tags",
        '"ask; Jo";a.jpg;Old words;mine',
        ";far.jpg;Far;",
    ]
    Path("t.csv").write_text("\n".join(lines))
    Path("c.txt").write_text("From a sidecar")
    page = review("--csv", "t.csv", "--sidecars")
    correct(page, "a.jpg", "New; words")
    correct(page, "c.jpg", "Better words")
    saved = download(page, here).read_text("utf-8-sig").splitlines()
    assert saved[0] == "My trip"
    assert saved[2].startswith('"ask; Jo";a.jpg;"New; words";mine;')
    assert saved[3].rstrip(";") == ";far.jpg;Far"
    review("--csv", "t.csv", "--sidecars")
    assert [Path(x).read_text() for x in ("a.txt", "c.txt")] == ["New; words\n", "Better words\n"]


def test_searching_counting_and_what_could_not_be_read(review, here):
    add_photos(here, "x/b.jpg")
    Path("empty.jpg").touch()
    Path("d.CR3").write_text("raw")
    Path("c.txt").write_text(f"Le Café {MARKUP}", "utf-8")
    page = review()
    expect(counts(page)).to_have_text(["All 4", "Doubtful 2", "Corrected 1"])
    expect(page.locator("#sat-problems li")).to_contain_text(
        ["d.CR3: passed", "empty.jpg: the file"]
    )
    for words, names in [("CAFE", ["c.jpg"]), ("tiger x/", ["x/b.jpg"]), ("beam", [])]:
        page.get_by_role("searchbox").fill(words)
        expect(shown(page)).to_have_text(names)
    expect(page.locator("#sat-state")).to_have_text("0 of 4 photos.")
    page.get_by_role("searchbox").clear()
    page.get_by_role("radio", name="Doubtful").check()
    expect(shown(page)).to_have_text(["b.jpg", "x/b.jpg"])
    correct(page, "x/b.jpg", MARKUP)
    expect(counts(page)).to_have_text(["All 4", "Doubtful 1", "Corrected 2"])
    page.get_by_role("radio", name="Corrected").check()
    expect(shown(page)).to_have_text(["c.jpg", "x/b.jpg"])
    card(page, "x/b.jpg").get_by_role("button", name="Undo").click()
    expect(card(page, "x/b.jpg").locator(".sat-best")).to_contain_text("a new caption doubtful")


def test_the_keyboard_alone_corrects_and_copies(review):
    page = review()
    page.get_by_role("button", name="Download the table").focus()
    for key in ("Tab", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".sat-status").first).to_contain_text("new: probability 100%")
    for text, key, caption in [
        ("dropped", "Escape", "a new caption"),
        ("Two\nlines", "Enter", "Two\nlines"),
    ]:
        if key == "Escape":
            page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.keyboard.press("Control+A")
        page.keyboard.insert_text(text)
        page.keyboard.press(key)
        assert page.locator(".sat-best bdi").first.inner_text() == caption
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate("navigator.clipboard.readText()") == "Two\nlines"


def test_a_caption_can_be_selected_and_runs_in_its_own_direction(review):
    Path("b.txt").write_text("הכלב שלנו, 1998!", "utf-8")
    page = review()
    first, last = (page.locator(".sat-word").nth(x).bounding_box() for x in (0, 2))
    page.mouse.move(first["x"] + 1, middle := first["y"] + first["height"] / 2)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] - 1, middle)
    page.mouse.up()
    assert page.evaluate("getSelection().toString()") == "a new caption"
    assert page.locator(".sat-own").evaluate("x => getComputedStyle(x).direction") == "rtl"


def test_dark_mode_has_light_words_on_a_dark_page(review):
    page, colours = review(), []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        script = "x => [getComputedStyle(x).color, getComputedStyle(x).backgroundColor]"
        style = page.locator("body").evaluate(script)
        colours.append([int(colour[4:].split(",")[0]) > 128 for colour in style])
    assert colours == [[False, True], [True, False]]


def test_the_download_replaces_a_row_of_the_model_s_and_never_a_person_s(
    review, cli, doubting, here
):
    doubting.text = "=un café"
    cli("caption", ".", "--csv", "captions.csv")
    table = Path("captions.csv")
    table.write_text(table.read_text("utf-8").replace("b.jpg,'=un café", "b.jpg,Older."), "utf-8")
    os.utime(table, (1, 1))
    for name in ("a.txt", "b.txt"):
        Path(name).write_text("Newer.")
    rows = rows_of(download(review(), here))
    assert [row["caption"] for row in rows] == ["Newer.", "Older.", "'=un café"]


@pytest.mark.parametrize(("count", "size"), [(200, (512, 256)), (201, (320, 160))])
def test_a_page_of_many_photos_holds_smaller_copies(count, size, tmp_path):
    jpeg = encoded(small_photo().resize((512, 256)), "JPEG")
    entry = Entry(
        "a cat", MODEL, dataclasses.replace(caption_of("a", "a cat"), preview=jpeg), None, []
    )
    text = card_html("a", "a", entry, CaptionTable(tmp_path / "t.csv"), count)
    assert 'width="{}" height="{}"'.format(*size) in text
