"""Takes the README's picture of the app. Needs the `test` extra, and Chromium.

python -m tools.app_picture --photo coffee --word cup
"""

import argparse
import contextlib
import os
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import show_attend_tell as sat
from show_attend_tell.app.options import Listening
from show_attend_tell.app.server import RunningApp
from show_attend_tell.support.files import atomic_write

PICTURE = Path(__file__).parents[1] / "docs" / "app.png"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--photo", choices=[photo.stem for photo in sat.sample_photos()], default="cat")
    add("--word", help="the word to point at; by default the longest")
    add("--model", help="a run folder or a bundled model, if not the default")
    add("--out", type=Path, default=PICTURE)
    arguments = parser.parse_args()

    app = RunningApp(sat.Captioner.load(arguments.model), Listening())
    with contextlib.closing(app), sync_playwright() as playwright:
        program = shutil.which(os.environ.get("SAT_CHROMIUM", "chromium"))
        page = playwright.chromium.launch(executable_path=program).new_page(
            viewport={"width": 1060, "height": 600}
        )
        page.set_default_timeout(300_000)
        page.goto(app.url)
        page.get_by_role("button", name=arguments.photo, exact=True).click()
        page.locator(".sat-best").wait_for()
        spans = page.locator(".sat-best .sat-word")
        words = spans.all_inner_texts()
        word = arguments.word or max(words, key=len)
        if word not in words:
            parser.error(f"--word {word} is not in the caption: {' '.join(words)}")
        spans.nth(words.index(word)).click()
        with atomic_write(arguments.out) as file:
            file.write(page.screenshot(full_page=True, animations="disabled"))
    print(f"{arguments.out}: {' '.join(words)}, pointing at {word!r}")


if __name__ == "__main__":
    main()
