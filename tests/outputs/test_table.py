"""Going on with a table, whoever saved it last."""

import os
import shutil
import sys
import tempfile
import zlib

import pytest
from filelock import FileLock

from show_attend_tell.cli import common
from show_attend_tell.outputs import table
from show_attend_tell.support.user_files import TEXT, UserFile
from tests.helpers import FIXTURES
from tests.helpers.stand_in import add_photos, contents, read_back, rows_of

HEADER = "image,caption,confidence\r\n"
NEW = ("a new caption",)
STAMP = f"{zlib.crc32(NEW[0].encode()):08x}"
COMMAND = "caption", ".", "--csv", "t.csv"


def replace_in(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_corrections_that_are_saved_during_a_run_stay(flags, cli, model, here):
    (here / "t.csv").write_text(HEADER + "d.jpg,an old caption,0.1\n")
    add_photos(here, "d.jpg")

    def correct(photo):
        if photo == "b.jpg":  # a row that the run wrote, and two that it has yet to reach
            replace_in(here / "t.csv", "a.jpg,a new caption", "a.jpg,my first words")
            replace_in(here / "t.csv", "an old caption,0.1", "my last words,\nc.jpg,my own row,")

    model.before = correct
    assert cli(*COMMAND, *flags)[0] == 0
    captions = [text for _, (text,) in sorted(read_back("t.csv").items())]
    assert captions == ["my first words", *NEW, "my own row", "my last words"]


def test_rows_come_back_that_an_editor_s_older_copy_lacked(cli, model, here):
    older = HEADER + "a.jpg,my own words,0.5\r\n"
    model.before = lambda photo: photo == "c.jpg" and (here / "t.csv").write_text(older)
    cli(*COMMAND)
    assert [x for _, x in sorted(read_back("t.csv").items())] == [("my own words",), NEW, NEW]


def test_an_edit_that_lands_in_the_middle_of_a_save_stays(tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    edits = [b"mine,"]
    monkeypatch.setattr(os, "fsync", lambda _: edits and path.write_bytes(edits.pop()))
    assert not UserFile(path, TEXT).replace(b"", b"ours")
    assert contents(tmp_path) == {path: b"mine,"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux swaps two files in one step")
@pytest.mark.parametrize("old", [b"", b"old"])
def test_an_edit_that_lands_after_the_last_look_stays(old, tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    monkeypatch.setattr(UserFile, "read", lambda _: path.write_bytes(b"mine") and old)
    assert not UserFile(path, TEXT).replace(old, b"ours")
    assert contents(tmp_path) == {path: b"mine"}


def test_new_rows_are_appended_to_the_same_file(cli, model, here):
    cli("caption", "a.jpg", "--csv", "t.csv")
    with open("t.csv", "rb") as held_open:
        cli(*COMMAND)
        assert held_open.read().count(b"a new caption") == 3


@pytest.mark.parametrize("fault", ["locked", "broken", "read-only", "ctrl-c", "no room"])
def test_rows_that_cannot_be_written_go_to_a_rescue_file(fault, cli, model, here, monkeypatch):
    monkeypatch.setattr(table, "LOCK_SECONDS", 0)
    mine = HEADER + "d.jpg,my own words,\r\n"
    (here / "t.csv").write_bytes(mine.encode())
    lock, make = FileLock(here / ".t.csv.lock"), tempfile.NamedTemporaryFile

    def only_elsewhere(dir, **options):
        return make(dir=here / ("missing" if dir else "."), **options)

    def spoil(photo):
        if fault == "locked":
            lock.acquire()
        elif fault == "read-only":
            (here / "t.csv").chmod(0o444)
        else:
            (here / "t.csv").write_bytes(f'{mine}"'.encode())
        if fault == "no room":
            monkeypatch.setattr(tempfile, "NamedTemporaryFile", only_elsewhere)
        if fault == "ctrl-c" and photo == "c.jpg":
            raise KeyboardInterrupt

    model.before = spoil
    status, _, err = cli(*COMMAND)
    lock.release(force=True)
    [rescued] = here.glob("t-rescued-*.csv")
    assert (status, rescued.name in err) == (130 if fault == "ctrl-c" else 1, True)
    assert read_back(rescued) == {here / x: NEW for x in model.captioned}
    assert (here / "t.csv").read_bytes().startswith(mine.encode())


def test_a_table_of_one_s_own_gets_its_blank_rows_filled(cli, model, here):
    (here / "t.csv").write_text("Image,Caption,notes\na.jpg,,ask Jo\nb.jpg,my own words,\n")
    assert cli(*COMMAND)[0] == 0
    rows = [(x["Caption"], x["notes"]) for x in rows_of("t.csv")]
    assert rows == [(*NEW, "ask Jo"), ("my own words", ""), (*NEW, "")]


def test_a_table_that_is_broken_for_a_while_does_not_end_the_run(cli, model, here):
    steps = {"b.jpg": ("a new caption", '"my words'), "c.jpg": ('"my words', "my own words")}
    model.before = lambda photo: photo in steps and replace_in(here / "t.csv", *steps[photo])
    status, _, err = cli(*COMMAND)
    assert (status, "will be tried again: t.csv, line 2" in err) == (0, True)
    assert [x for _, x in sorted(read_back("t.csv").items())] == [("my own words",), NEW, NEW]


@pytest.mark.parametrize(
    ("encoding", "delimiter", "end"),
    [
        ("cp1252", ";", "\r\n"),
        ("mac-roman", ",", "\r"),
        ("utf-16", "\t", "\r\n"),
        ("utf-8", ",", "\n"),
    ],
)
def test_a_table_goes_on_in_the_form_that_it_was_saved_in(
    encoding, delimiter, end, cli, model, here
):
    add_photos(here, "café.jpg", "ü.jpg", "犬.jpg")
    rows = [
        "Image|caption|confidence|notes|author_stamp",
        'café.jpg|"un café très chaud"|1|vérifié',
        "",
        "a.jpg|à moi",
    ]
    saved = end.join(rows).replace("|", delimiter).encode(encoding)
    (here / "t.csv").write_bytes(saved)
    flags = ["--encoding", encoding] * (encoding == "mac-roman")
    assert cli(*COMMAND, *flags)[0] == cli(*COMMAND, *flags)[0] == 0
    assert model.captioned == ["b.jpg", "c.jpg", "ü.jpg", "犬.jpg"]
    content = (here / "t.csv").read_bytes()
    assert content.startswith(saved)
    assert f"{end}ü.jpg|a new caption|0.500||model {STAMP}{end}".replace(
        "|", delimiter
    ) in content.decode(encoding)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (b"caf\x8e \xff.jpg,a dog,1", [], "Give its --encoding"),
        (b"caf\xe9.jpg,a dog,1", ["--encoding", "utf-8"], "cannot be continued as utf-8"),
        (b"a.jpg,a dog,1", ["--encoding", "klingon"], "cannot be continued as klingon"),
        (b"a.jpg,a dog, asleep,1", [], "t.csv, line 2: there are 4 cells for 3 columns"),
    ],
)
def test_a_table_that_is_not_understood_is_left_alone(rows, flags, message, cli, model, here):
    (here / "t.csv").write_bytes(HEADER.encode() + rows)
    status, _, err = cli(*COMMAND, *flags)
    assert (status, model.loads, message in err) == (1, 0, True)


def test_a_new_column_changes_only_the_header(cli, model, here):
    mine = 'a.jpg,"my own words",.5\r\n'
    (here / "t.csv").write_bytes((HEADER + mine).encode())
    cli("caption", "a.jpg", "b.jpg", "--csv", "t.csv", "--min-confidence", 0.9)
    cli(*COMMAND)
    rows = "b.jpg,a new caption,0.500,yes,model {0}\r\nc.jpg,a new caption,0.500,,model {0}\r\n"
    assert (
        (here / "t.csv").read_bytes().decode()
        == f"{HEADER.strip()},doubtful,author_stamp\r\n{mine}{rows.format(STAMP)}"
    )
    assert [x for _, x in sorted(read_back("t.csv").items())] == [("my own words",), NEW, NEW]


NOT_UTF_8 = os.fsdecode(b"\xff.jpg")
ODD_NAMES = [" a.jpg", "# a.jpg", "a\nb.jpg", "l/a\r.jpg", "a\\b.jpg", "a%0A.jpg", "'=a.jpg"]


@pytest.mark.parametrize("name", [*ODD_NAMES, NOT_UTF_8], ids=ascii)
def test_an_odd_name_reads_back(name, cli, model, here):
    add_photos(here, name)
    cli(*COMMAND)
    assert read_back("t.csv") == {here / x: NEW for x in ("a.jpg", "b.jpg", "c.jpg", name)}


def test_odd_names_are_not_added_again(cli, model, here):
    add_photos(here, *ODD_NAMES, NOT_UTF_8)
    cli(*COMMAND)
    assert (cli(*COMMAND)[1], len(model.captioned)) == ("", len(ODD_NAMES) + 4)


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("l/a.jpg", "./l/a.jpg"),
        ("l/a.jpg", "l\\a.jpg"),
        ("l/a.jpg", " l/a.jpg "),
        ("l/a.jpg", "{here}/l/../l/a.jpg"),
        ("l/é.jpg", "l/e\u0301.jpg"),
        (f"l/{NOT_UTF_8}", "l/\\udcff.jpg"),
    ],
    ids=ascii,
)
def test_another_spelling_of_a_name_is_not_added_again(name, spelling, cli, model, here):
    add_photos(here, name)
    (here / "t.csv").write_text(f"{HEADER}{spelling.format(here=here)},my words,1\n", "utf-8")
    assert (cli("caption", "l", "--csv", "t.csv")[0], model.captioned) == (0, [])


@pytest.mark.parametrize("photo", ["a.jpg", "link/d.jpg", "far/away/d.jpg"])
def test_a_table_in_a_linked_folder_reads_back(photo, cli, model, here):
    add_photos(here, "far/away/d.jpg")
    (here / "link").symlink_to("far/away")
    for path in ("link/t.csv", "far/away/t.csv"):
        cli("caption", photo, "--csv", path)
        assert read_back(path) == {(here / photo).resolve(): NEW}
    assert model.captioned == [photo]


@pytest.mark.parametrize("store", ["--csv captions.csv", "--sidecars"])
def test_what_a_release_wrote_goes_on_and_is_on_the_page(
    store, cli, captioner, tmp_path, monkeypatch
):
    monkeypatch.setattr(common, "load_captioner", lambda *_, **__: captioner)
    folder = shutil.copytree(FIXTURES / "written_captions", tmp_path / "photos")
    monkeypatch.chdir(folder)
    add_photos(folder, "new.jpg")
    before = contents(folder)
    command = "caption", ".", *store.split(), "--html", tmp_path / "page.html"
    status, out, _ = cli(*command)
    assert (status, [line.split(":")[0] for line in out.splitlines()]) == (0, ["new.jpg"])
    now = {path: path.read_bytes().replace(b",author_stamp", b"") for path in before}
    assert all(now[path].startswith(content) for path, content in before.items())
    assert (tmp_path / "page.html").read_text("utf-8").count("<figure") == 6

    file = folder / ("captions.csv" if "csv" in store else "dog.jpg.txt")
    replace_in(file, "cross circle a and cross circle", "my zebra")
    replace_in(folder / "captions.csv", "a square a square a square", "")
    (folder / ("dog.jpg.txt" if "csv" in store else "captions.csv")).unlink()
    assert cli(*command)[0] == 0
    assert 'alt="my zebra"' in (tmp_path / "page.html").read_text("utf-8")


def test_spaces_that_an_editor_adds_change_no_caption_and_no_author(cli, model, here):
    rows = ["Image, Caption, Confidence, Author Stamp", 'b.jpg, "Mine, all mine", ,']
    rows.append(f"a.jpg,  a new  caption , 0.5,  model\xa0{STAMP} ")
    (here / "captions.csv").write_text("\n".join(rows), "utf-8")
    model.text = "newer words"
    assert cli("caption", "a.jpg", "b.jpg")[1] == "a.jpg: newer words\nb.jpg: Mine, all mine\n"
