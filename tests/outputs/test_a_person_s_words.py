"""One rule: a caption that a person wrote, anywhere, is the photo's caption in every output."""

import html
import json
import os
import random
import re
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from tests.helpers.marks import first_is_quick
from tests.helpers.photos import small_photo
from tests.helpers.stand_in import contents, rows_of
from tests.outputs.exiftool import fields, needs_exiftool, write_tags

pytestmark = needs_exiftool

MINE = 'Zoë’s "first" house, 1998: <b>בית</b>!'
ALL = "caption", "a.jpg", "--csv", "t.csv", "--sidecars", "--xmp", "--html", "p.html"


def in_the_photo(*tags):
    return lambda: write_tags("a.jpg", *tags)


def in_a_table(name, text=MINE):
    quoted = text.replace('"', '""')
    return lambda: Path(name).write_text(f'image,caption\na.jpg,"{quoted}"\n', "utf-8")


def in_a_sidecar(name, tag="XMP-dc:Description"):
    def write():
        write_tags("new.xmp", f"-{tag}={MINE}")
        os.rename("new.xmp", name)

    return write


STANDARD = {
    "the folder's table": in_a_table("captions.csv"),
    "a.txt": lambda: Path("a.txt").write_text(MINE, "utf-16"),
    "a.caption": lambda: Path("a.caption").write_text(f"{MINE}\r\n", "utf-8-sig"),
    "a.jpg.xmp": in_a_sidecar("a.jpg.xmp"),
    "a.XMP": in_a_sidecar("a.XMP", "XMP-tiff:ImageDescription"),
    "XMP": in_the_photo(f"-XMP-dc:Description-de={MINE}"),
    "tiff": in_the_photo(f"-XMP-tiff:ImageDescription={MINE}", "-IFD0:ImageDescription=SONY DSC"),
    "IPTC": in_the_photo("-charset", "iptc=utf8", f"-IPTC:Caption-Abstract={MINE}"),
    "EXIF": in_the_photo(f"-IFD0:ImageDescription={MINE}"),
}
PLACES = STANDARD | {
    "--csv": in_a_table("t.csv"),
    "Windows": in_the_photo(f"-XPComment={MINE}"),
    "comment": in_the_photo(f"-UserComment={MINE}"),
}


def everywhere():
    """The caption of a.jpg in the table, the text sidecar, XMP and the page."""
    text = next(x for x in map(Path, ("a.caption", "a.txt")) if x.exists()).read_bytes()
    found = fields(next(x for x in ("a.jpg.xmp", "a.XMP", "a.jpg") if os.path.exists(x)))
    return [
        rows_of("t.csv")[0]["caption"],
        text.decode("utf-16" if b"\0" in text else "utf-8-sig").strip(),
        next((x for name, x in found.items() if "Description" in name), None),
        html.unescape(re.search(r'<img [^>]*alt="(.*?)"', Path("p.html").read_text("utf-8"))[1]),
    ]


@pytest.mark.parametrize("place", first_is_quick(sorted(PLACES)))
def test_it_replaces_the_model_s_caption_everywhere(place, cli, doubting, here):
    cli(*ALL)
    PLACES[place]()
    photo = Path("a.jpg").read_bytes()
    status, out, _ = cli(*ALL, "--json", "--min-confidence", 1)
    record = json.loads(out)
    assert (status, record["caption"], record["author"]) == (0, MINE, "person")
    assert (record["confidence"], "doubtful" in record) == (None, False)
    assert (everywhere(), Path("a.jpg").read_bytes()) == ([MINE] * 4, photo)
    before = contents(here)
    assert (cli(*ALL)[1], contents(here)) == ("", before)


@pytest.mark.parametrize("place", STANDARD)
def test_the_terminal_shows_it_without_exiftool_too(place, cli, model, here, monkeypatch):
    STANDARD[place]()
    monkeypatch.setenv("PATH", "")
    assert cli("caption", "a.jpg", "b.jpg")[1] == f"a.jpg: {MINE}\nb.jpg: a new caption\n"
    assert cli("caption", "a.jpg", "--overwrite")[1] == "a.jpg: a new caption\n"


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_other_formats_hold_captions_too(suffix, cli, model, here):
    small_photo().save(photo := f"d.{suffix}")
    write_tags(photo, f"-XMP-dc:Description={MINE}")
    assert cli("caption", photo)[1] == f"{photo}: {MINE}\n"


def test_what_overwrite_has_replaced_does_not_come_back(cli, model, here):
    PLACES["EXIF"]()
    cli(*ALL)
    assert not Path("a.jpg.xmp").exists()  # a library shows the photo's own
    cli(*ALL, "--overwrite")
    assert cli(*ALL)[1] == ""
    assert everywhere() == [model.text, model.text, "A new caption.", model.text]


def correct(name, text):
    """As an editor would, which knows nothing of the stamp or of the alt text."""
    before = {"t.csv": r"\na\.jpg,", "a.txt": "^", "a.jpg.xmp": "<dc:description.*?<rdf:li.*?>"}
    content = Path(name).read_text("utf-8")
    Path(name).write_text(
        re.sub(f"({before[name]})[^,<\n]*", rf"\1{text}", content, count=1), "utf-8"
    )


@pytest.mark.parametrize("seed", first_is_quick(range(6)))
def test_the_latest_correction_wins_wherever_it_is_made(seed, cli, model, here):
    chance = random.Random(seed)
    if seed:
        write_tags("a.jpg", "-IFD0:ImageDescription=From the camera's menu")
        write_tags("a.jpg.xmp", "-Rating=3")
    cli(*ALL)
    for _ in range(6):
        text = chance.choice(["my dog", "Our Rex!", "rex again", "Rex at home."])
        correct(chance.choice(["t.csv", "a.txt", "a.jpg.xmp"]), text)
        if chance.random() < 0.5:  # a run that writes only one of them comes between
            cli("caption", "a.jpg", "--csv", "t.csv")
        assert "two captions" not in cli(*ALL)[2]
        assert everywhere() == [text] * 4


def test_two_people_s_captions_both_stay_and_are_named(cli, model, here):
    cli(*ALL)
    correct("a.jpg.xmp", "From the library.")
    os.utime("a.jpg.xmp", (1, 1))
    correct("t.csv", "From the table.")
    for _ in range(2):
        err = cli(*ALL)[2]
        assert "'From the table.' in t.csv, and 'From the library.' in a.jpg.xmp" in err
        assert everywhere() == ["From the table."] * 2 + ["From the library.", "From the table."]


def test_a_caption_of_the_model_s_that_was_accepted_goes_on_as_it_is(cli, model, here):
    cli("caption", "a.jpg", "--csv", "t.csv")
    model.text = "another model's words"
    cli(*ALL)
    assert everywhere() == ["a new caption"] * 2 + ["A new caption.", "a new caption"]
    assert cli("caption", "a.jpg")[1] == f"a.jpg: {model.text}\n"


def test_a_sentence_of_one_s_own_is_kept_as_it_was_typed(cli, model, here):
    cli(*ALL, "--text", MINE)
    assert everywhere() == [MINE] * 4


def test_a_camera_s_stock_text_is_no_caption(cli, model, here):
    stock = ["OLYMPUS DIGITAL CAMERA   ", "SONY DSC", "KODAK Digital Still Camera", "   ", "dav"]
    stock += ["DCIM\\100GOPRO\\G01.JPG", "<Digimax S600>", "Pixel 9", "IMG_0042", "default"]
    stock += ["filter: 0; mask: 0; brp: 0.0; module: photo;"]
    typed = [
        "My digital camera",
        "NEW CAMERA",
        "Dav",
        "1998",
        "犬",
        "🐕",
        "<3 you >",
        "At 10:30; late",
        "Left: Tom; middle: Ann; right: Jo; all at home",
    ]
    for number, text in enumerate(stock + typed):
        exif = Image.Exif()
        exif.update({ExifTags.Base.ImageDescription: text.encode(), ExifTags.Base.Model: "Pixel 9"})
        small_photo().save(f"{number:02}.jpg", exif=exif)
    lines = cli("caption", *sorted(here.glob("??.jpg")))[1].splitlines()
    assert [line.partition(": ")[2] for line in lines] == [model.text] * len(stock) + typed


def test_a_detector_s_labels_are_no_caption_and_are_never_replaced(cli, model, here):
    Path("a.txt").write_text(labels := "0 0.5 0.5 0.25 0.125\n1 0.1 0.2 0.3 1e-2\n")
    assert cli("caption", "a.jpg")[1:] == ("a.jpg: a new caption\n", "")
    assert cli("caption", "a.jpg", "--sidecars", "--overwrite")[0] == 1
    assert Path("a.txt").read_text() == labels


def test_a_caption_that_xml_cannot_hold_costs_only_its_photo(cli, model, here):
    Path("a.txt").write_text("a bell \a rings")
    status, _, err = cli("caption", ".", "--xmp")
    assert (status, "a.jpg was not kept" in err, Path("c.jpg.xmp").exists()) == (1, True, True)


def test_files_that_are_passed_over_are_named(cli, model, here):
    Path("d.CR3").write_text("raw")
    assert "Passed over 1 (.cr3), not read as photos: d.CR3" in cli("caption", ".", *ALL[2:])[2]
    assert "d.CR3: passed over" in Path("p.html").read_text("utf-8")
    assert cli("caption", ".", *ALL[2:])[2].count("Passed over") == 1
