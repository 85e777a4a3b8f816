"""Runs that write one table at once, while someone saves corrections into it."""

import concurrent.futures
import csv
import io
import os
import random
import time
from pathlib import Path

import pytest

from show_attend_tell.outputs import table
from show_attend_tell.outputs.authors import MODEL, Entry
from show_attend_tell.support.user_files import TEXT, UserFile
from tests.helpers.stand_in import caption_of, rows_of

PHOTOS = 12
SEEDS = [*range(8), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(8, 60))]


@pytest.fixture(autouse=True)
def often(monkeypatch):
    monkeypatch.setattr(table, "SAVE_SECONDS", 0)
    monkeypatch.setattr(table, "PAUSE", 0.02)


def run(path, names, text, seed):
    """What `caption` does to its table. Each has a lock of its own, as another process would."""
    captions, chance = table.CaptionTable(path), random.Random(seed)
    for photo in (str(path.parent / name) for name in names):
        entry = Entry(text, MODEL, caption_of(photo, text), None, [])
        if (before := captions.find(photo)) is None or before.author == MODEL:
            captions.add(photo, entry, before)
        time.sleep(chance.random() / 200)
    return captions


def names(letter):
    return [f"{letter}{number}.jpg" for number in range(PHOTOS)]


@pytest.mark.parametrize("seed", SEEDS)
def test_runs_at_once_lose_no_row_and_write_none_twice(seed, tmp_path):
    path = tmp_path / "t.csv"
    with concurrent.futures.ThreadPoolExecutor() as pool:
        runs = [pool.submit(run, path, names(x), "words", seed + n) for n, x in enumerate("aba")]
    # Even before their last saves, which would put back what had been lost.
    assert sorted(row["image"] for row in rows_of(path)) == sorted(names("a") + names("b"))
    assert all(each.result().finish() for each in runs)


def test_a_table_that_an_editor_empties_as_it_is_opened_is_still_a_table(tmp_path, monkeypatch):
    (path := tmp_path / "t.csv").write_text("image,caption\n")
    stock = Path.open
    monkeypatch.setattr(Path, "open", lambda *x, **y: os.truncate(path, 0) or stock(*x, **y))
    assert not UserFile(path, TEXT).is_of_another_kind()


def spreadsheet(path, rows, seed):
    """It holds its own copy, and saves all of that: in place, or under another name first."""
    chance = random.Random(seed)
    for row in rows[::2]:
        row["caption"] = f"My words on {row['image']}"
        text = io.StringIO()
        csv.writer(text).writerows([rows[0].keys(), *(x.values() for x in rows)])
        target = path if seed % 2 else path.with_name("saving")
        with target.open("w", encoding="utf-8-sig", newline="") as file:
            time.sleep(chance.random() / 500)
            file.write(text.getvalue())
        os.replace(target, path)
        time.sleep(chance.random() / 20)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_saved_correction_is_lost_to_a_run_that_adds_or_overwrites(seed, tmp_path):
    run(path := tmp_path / "t.csv", names("a"), "old words", seed)
    rows = rows_of(path)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        adding = pool.submit(run, path, names("b"), "new words", seed)
        overwriting = pool.submit(run, path, names("a"), "new words", seed)
        time.sleep(0.02)
        pool.submit(spreadsheet, path, rows, seed).result()
    assert [adding.result().finish(), overwriting.result().finish()] == [True, True]
    found = rows_of(path)
    assert sorted(row["image"] for row in found) == sorted(names("a") + names("b"))
    corrected = [row["image"] for row in found if row["caption"] == f"My words on {row['image']}"]
    assert corrected == names("a")[::2]
