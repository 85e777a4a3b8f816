"""How soon the review page of many photos opens, searches and saves. Needs Playwright and Chromium.

python -m benchmarks.review_page --photos 2000

The photos are crops of the samples, and the captions are random words, so no model runs. Each
caption has five alternatives, tags and attention maps, as the default model's do.
"""

import argparse
import dataclasses
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from show_attend_tell.captioning.caption import Caption
from show_attend_tell.datasets.photos.preview import preview
from show_attend_tell.datasets.photos.samples import sample_photos
from show_attend_tell.outputs import review
from show_attend_tell.outputs.authors import MODEL, Entry
from show_attend_tell.outputs.table import CaptionTable

WORDS = ["a", "the", "dog", "cat", "woman", "cup", "red", "small", "sits", "on", "near", "table"]
# From an input to the frame that shows its result, in seconds.
TIME_INPUT = """async ([selector, text]) => {
  const input = document.querySelector(selector), start = performance.now();
  if (text === null) input.click();
  else Object.assign(input, { value: text }).dispatchEvent(new Event("input", { bubbles: true }));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return (performance.now() - start) / 1000;
}"""
# When the first photo's Edit button is on the screen.
WATCH = """(function look() {
  if (!document.querySelector("main [data-do=edit]")) return requestAnimationFrame(look);
  setTimeout(() => (window.usableAt = performance.now() / 1000));
})()"""


def captions(count: int) -> Iterator[Caption]:
    random, samples = np.random.default_rng(0), [Image.open(x) for x in sample_photos()]

    def sentence(name: str, jpeg: bytes) -> Caption:
        alphas = random.dirichlet(np.full(196, 0.1), 10).reshape(10, 1, 14, 14)
        words, betas, chances = random.choice(WORDS, 10).tolist(), *random.random((2, 10))
        confidence, agreement = random.random(), random.beta(4, 2)
        figures: dict = {"confidence": confidence, "agreement": agreement, "size": (512, 384)}
        return Caption(words, -1.0, alphas, betas, chances, name, jpeg, **figures)

    for number in range(count):
        photo = samples[number % len(samples)].convert("RGB")
        left, top = random.integers(0, 40, 2).tolist()
        crop = photo.resize((512, 384), box=(left, top, photo.width, photo.height))
        name, jpeg = f"album {number // 100}/{number}.jpg", preview(crop)
        best, *others = (sentence(name, jpeg) for _ in range(6))
        tags = [(word, random.random()) for word in WORDS[2:6]]
        yield dataclasses.replace(best, alternatives=tuple(others), tags=tags)


def write_page(folder: Path, count: int) -> Path:
    table, cards = CaptionTable(folder / "captions.csv"), []
    for caption in captions(count):
        entry = Entry(caption.text, MODEL, caption, caption.doubtful, [])
        cards.append(
            review.card_html(str(folder / caption.image), caption.image, entry, table, count)
        )
    (path := folder / "page.html").write_bytes(review.review_html(table, cards, []))
    return path


def measure(path: Path, count: int) -> dict[str, float]:
    with sync_playwright() as playwright:
        program = shutil.which(os.environ.get("SAT_CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(600_000)
        page.add_init_script(WATCH)
        page.goto(path.as_uri())
        page.get_by_text(f"All {count:,}").wait_for()
        seconds = {
            "the first photos can be corrected": page.wait_for_function(
                "window.usableAt"
            ).json_value(),
            "all are loaded": page.evaluate(
                "performance.getEntriesByType('navigation')[0].duration / 1000"
            ),
        }
        typed = ["d", "do", "dog", "dog r", "dog red", "zebra", ""]
        keys = [page.evaluate(TIME_INPUT, ["#sat-search", text]) for text in typed]
        seconds |= {"a key in the search, median": np.median(keys), "and at worst": max(keys)}
        seconds["only the doubtful"] = page.evaluate(TIME_INPUT, ["[value=doubtful]", None])
        start = time.perf_counter()
        with page.expect_download():
            page.evaluate(TIME_INPUT, ["#sat-download", None])
        return seconds | {"the table is downloaded": time.perf_counter() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=2000)
    count = parser.parse_args().photos
    with tempfile.TemporaryDirectory() as folder:
        path = write_page(Path(folder), count)
        print(f"{count:,} photos, {path.stat().st_size / 1e6:.0f} MB")
        for name, seconds in measure(path, count).items():
            print(f"{name:<36}{seconds:6.2f} s")


if __name__ == "__main__":
    main()
