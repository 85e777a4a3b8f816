"""The app, in headless Chromium as wide as a phone."""

import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from show_attend_tell import InputError
from show_attend_tell.support.progress import say
from tests.helpers.stand_in import JPEG, add_photos, read_back
from tests.outputs.exiftool import fields, needs_exiftool, write_tags
from tests.outputs.viz.browser import card, chromium, correct, download, shown

WIDTH = 375
MARKUP = "<img src=x onerror=window.ran=1>${1+1}{{value}}&amp;"
# A file's content is its bytes, or how many zeros it has.
GIVE_FILES = """([type, files]) => {
  const data = new DataTransfer();
  for (const [name, content] of files) data.items.add(new File([new Uint8Array(content)], name));
  const options = { dataTransfer: data, clipboardData: data, bubbles: true, cancelable: true };
  document.body.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
}"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    camera = "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"
    with chromium(*camera) as browser:
        yield browser


@pytest.fixture
def page(browser, app):
    with browser.new_page(viewport={"width": WIDTH, "height": 800}, has_touch=True) as page:
        faults = []
        page.route(lambda url: not url.startswith(app.url), lambda x: faults.append(x.request))
        page.on("pageerror", lambda error: faults.append(error))
        page.set_default_timeout(60_000)
        page.goto(app.url)
        expect(page.get_by_text("The captions will appear here")).to_be_visible()
        yield page
        expect(page.locator("#sat-progress")).to_be_hidden()
        facts = page.evaluate("[window.ran ?? 0, document.documentElement.scrollWidth]")
        assert (facts, faults) == ([0, WIDTH], [])


def give(page, event, files):
    contents = [[name, x if isinstance(x, int) else list(x)] for name, x in files.items()]
    page.evaluate(GIVE_FILES, [event, contents])


def drop(page, path):
    """As from a file manager, so that the browser itself lists the folder."""
    tools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        tools.send("Input.dispatchDragEvent", {"type": kind, "x": 100, "y": 150, "data": data})


def messages(page):
    return page.locator(".sat-message")


def again(page, **fields):
    page.locator("#sat-steering").evaluate("x => x.open = true")
    for name, text in fields.items():
        page.locator(f"[name={name}]").fill(text)
    page.get_by_role("button", name="Caption again").tap()


@needs_exiftool
def test_a_dropped_folder_is_corrected_and_the_correction_reaches_xmp(page, cli, here):
    add_photos(here, "sub/a.jpg", "sub/d.jpg")
    write_tags("c.jpg", "-IPTC:Caption-Abstract=From the photo.")
    Path("sub/d.txt").write_text("From a sidecar.")
    Path("captions.csv").write_text("image,caption,notes\na.jpg,From the table.,ask Jo\n")
    Path("e.CR3").write_text("raw")
    drop(page, here)
    expect(shown(page)).to_have_text(["a.jpg", "b.jpg", "c.jpg", "sub/a.jpg", "sub/d.jpg"])
    expect(page.locator(".sat-own")).to_have_text(
        ["From the table.", "From the photo.", "From a sidecar."]
    )
    expect(page.locator("#sat-problems li")).to_contain_text(["e.CR3: passed over"])

    correct(page, "c.jpg", "Zoë's house!")
    correct(page, "sub/a.jpg", MARKUP)
    table = download(page, here)
    assert "a.jpg,From the table.,ask Jo" in table.read_text("utf-8")
    assert read_back(table)[here / "c.jpg"] == ("Zoë's house!",)
    assert "two captions" not in cli("caption", ".", "--csv", table, "--xmp")[2]
    found = [fields(f"{x}.jpg.xmp")["XMP-dc:Description"] for x in ("b", "c", "sub/a")]
    assert found == ["A new caption.", "Zoë's house!", MARKUP]


def test_a_chosen_folder_keeps_the_model_s_sidecars_apart_from_a_person_s(page, cli, here):
    cli("caption", ".", "--sidecars")
    Path("c.txt").write_text("my own words")
    page.locator("#sat-folder-files").set_input_files(here)
    expect(page.get_by_role("radiogroup").locator("label")).to_have_text(
        ["All 3", "Doubtful 1", "Corrected 1"]
    )


def test_bad_files_are_listed_and_the_others_get_a_table(page, tmp_path):
    photos = dict.fromkeys(['=wow!, "a".png', f"{MARKUP}.png"], JPEG)
    give(page, "paste", photos | {f"{MARKUP}.jpg": 100_000_001, "notes.doc": 0})
    expect(shown(page)).to_have_text(list(photos))
    expect(page.locator("#sat-problems li")).to_have_text(
        [f"{MARKUP}.jpg: the file is past the limit of 100 MB", "notes.doc: the file is empty"]
    )
    add_photos(tmp_path, *photos)
    assert read_back(download(page, tmp_path)) == {tmp_path / x: ("a new caption",) for x in photos}


def test_results_outlast_errors_and_a_reload(page, doubting, app):
    def refuse(photo):
        raise InputError("no caption has that")

    give(page, "drop", {"a.jpg": JPEG, "b.jpg": JPEG})
    correct(page, "a.jpg", "Mine.")
    give(page, "drop", {"empty.jpg": 0})
    expect(messages(page)).to_have_text(["empty.jpg: the file is empty"])
    doubting.before = refuse
    again(page, required="zebra")
    expect(messages(page)).to_have_text(["no caption has that"])
    page.reload()
    expect(page.locator(".sat-best bdi")).to_have_text(["Mine.", "a new caption"])

    doubting.before, doubting.text = lambda photo: None, "other words"
    again(page)
    expect(page.locator(".sat-best bdi")).to_have_text(["Mine.", "other words"])
    app.close()
    again(page)
    expect(messages(page)).to_contain_text("cannot be reached")
    expect(shown(page)).to_have_count(2)
    page.get_by_role("button", name="Clear the results").tap()
    expect(page.get_by_text("The captions will appear here")).to_be_visible()


def test_stop_keeps_what_is_done_and_sends_no_more(page, doubting):
    may_go_on = threading.Event()
    doubting.before = lambda photo: photo.endswith("4.jpg") and may_go_on.wait(120)
    give(page, "drop", {f"{number}.jpg": JPEG for number in range(10)})
    expect(page.locator("#sat-progress")).to_contain_text("4 of 10 done")
    page.get_by_role("button", name="Stop").tap()
    expect(messages(page)).to_contain_text("Stopped")
    expect(shown(page)).to_have_count(4)
    may_go_on.set()
    page.get_by_role("button", name="cat", exact=True).tap()
    expect(shown(page)).to_have_text(["cat.jpg"])
    assert not any(photo.endswith("8.jpg") for photo in doubting.captioned)


def test_steering_warnings_names_and_a_sentence_of_one_s_own(page, doubting):
    page.get_by_role("button", name="cat", exact=True).tap()
    expect(page.locator("#sat-in-force")).to_contain_text("No steering")
    doubting.before = lambda photo: say(f"Warning: {MARKUP}")
    again(page, prefix="blue", banned="a, and,")
    expect(messages(page)).to_have_text([f"Warning: {MARKUP}"])
    assert doubting.options == {"prefix": "blue", "required": (), "banned": ("a", "and")}
    page.reload()
    expect(page.locator("#sat-in-force")).to_contain_text(
        "Starts with: “blue”. Must not have: “a, and,”"
    )

    again(page, names=f"{MARKUP}\n\nkea ")
    expect(page.locator(".sat-tags li")).to_have_text([f"{MARKUP} 50%", "kea 50%"])
    again(page, sentence="A red Zebra")
    expect(messages(page)).to_contain_text("Steering has no effect")
    again(page, prefix="", banned="")
    expect(page.locator(".sat-own")).to_have_text("A red Zebra")
    card(page, "cat.jpg").locator(".sat-word").last.tap()
    expect(page.locator("canvas")).to_be_visible()


def test_the_camera(page):
    page.get_by_text("Use the camera").tap()
    page.wait_for_function("document.querySelector('video').currentTime > 0")
    page.get_by_text("Take the photo").tap()
    expect(shown(page)).to_have_text("camera.png")
    expect(page.locator("video")).to_be_hidden()
