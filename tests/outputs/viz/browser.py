"""Headless Chromium, and what the viewer shows in it."""

import contextlib
import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright


@contextlib.contextmanager
def chromium(*flags):
    names = [os.environ.get("SAT_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("needs Chromium on the PATH, or SAT_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


def lit(page):
    """The row and column where the first card's veil is thinnest, or None if it is hidden."""
    canvas = page.locator("canvas").first
    if not canvas.is_visible():
        return None
    pixels = canvas.evaluate("c => [...c.getContext('2d').getImageData(0, 0, 14, 14).data]")
    return divmod(int(np.argmin(pixels[3::4])), 14)


def card(page, name):
    return page.get_by_role("figure", name=name, exact=True)


def shown(page):
    return page.locator(".sat-card:visible .sat-name")


def correct(page, name, text):
    card(page, name).get_by_role("button", name="Edit").click()
    page.get_by_role("textbox", name="Caption", exact=True).fill(text)
    page.keyboard.press("Enter")


def download(page, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download the table").click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path
