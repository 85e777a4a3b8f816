"""The sidecars of `--xmp`, as exiftool and darktable read them."""

import os
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

from show_attend_tell.datasets.photos.reading import read_photo
from show_attend_tell.datasets.readers.xmp import MAX_XMP_BYTES
from tests.helpers.marks import first_is_quick
from tests.helpers.photos import small_photo
from tests.helpers.stand_in import add_photos, contents
from tests.outputs.exiftool import fields, needs_exiftool, write_tags

pytestmark = needs_exiftool

TEXT = 'un café <b> & "thé" 犬'
EDITED = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
    xmlns:darktable="http://darktable.sf.net/" xmp:Rating="4" xmp:Label="two&#xA;lines">
   <darktable:history><rdf:Seq><rdf:li darktable:operation="crop"/></rdf:Seq></darktable:history>
  </rdf:Description>
  <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:digiKam="http://www.digikam.org/ns/1.0/">
   <dc:subject><rdf:Bag><rdf:li>Rex</rdf:li></rdf:Bag></dc:subject>
   <digiKam:TagsList><rdf:Seq><rdf:li>Pets/Rex</rdf:li></rdf:Seq></digiKam:TagsList>
   {}
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""
DESCRIBED = EDITED.format(
    '<dc:description><rdf:Alt><rdf:li xml:lang="x-default">my own words</rdf:li>'
    '<rdf:li xml:lang="de">meine Worte</rdf:li></rdf:Alt></dc:description>'
)
SENTENCE = 'Un café <b> & "thé" 犬.'
DESCRIPTION, ALT_TEXT = "XMP-dc:Description", "XMP-iptcCore:AltTextAccessibility"
OURS = {DESCRIPTION: SENTENCE, ALT_TEXT: SENTENCE}
CAMERA_RAW = 'xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/"'
# As the third release wrote it.
RELEASED = """<?xml version='1.0' encoding='UTF-8'?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="">\
<dc:description xmlns:dc="http://purl.org/dc/elements/1.1/"><rdf:Alt>\
<rdf:li xml:lang="x-default">an old caption</rdf:li></rdf:Alt></dc:description>\
<Iptc4xmpCore:AltTextAccessibility xmlns:Iptc4xmpCore="http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/">\
<rdf:Alt><rdf:li xml:lang="x-default">an old caption</rdf:li></rdf:Alt>\
</Iptc4xmpCore:AltTextAccessibility><dc:subject xmlns:dc="http://purl.org/dc/elements/1.1/">\
<rdf:Bag><rdf:li>cat</rdf:li></rdf:Bag></dc:subject></rdf:Description></rdf:RDF>
</x:xmpmeta>"""


def test_exiftool_reads_back_every_field(cli, model, here):
    model.text, model.tags = TEXT, [("crème <brûlée>", 0.7), ("R&B", 0.1)]
    before, keywords = contents(here), ["crème <brûlée>", "R&B"]
    assert cli("caption", ".", "--xmp")[0] == 0
    lists = {"XMP-dc:Subject": keywords, "XMP-lr:HierarchicalSubject": keywords}
    assert fields("a.jpg.xmp") == OURS | lists
    assert before.items() <= contents(here).items()
    assert "3 photos have a caption already" in cli("caption", ".", "--xmp")[2]
    assert model.loads == 1


@pytest.mark.parametrize(
    "place", first_is_quick(["a.jpg", "a.jpg.xmp", "a.xmp", "a.XMP", "a.jpg.XMP"])
)
def test_someone_s_data_is_all_kept_but_no_edit_is_applied_twice(place, cli, model, here):
    model.text, model.tags = TEXT, [("dog", 0.9), ("rex", 0.3)]
    edits = EDITED.format(f"<crs:Exposure2012 {CAMERA_RAW}>+1</crs:Exposure2012>").encode()
    small_photo().save(place, xmp=edits) if place == "a.jpg" else (here / place).write_bytes(edits)
    theirs, before = fields(place), contents(here)
    cli("caption", "a.jpg", "--xmp")
    assert theirs["XMP-xmp:Label"] == "two\nlines"
    if place == "a.jpg":
        del theirs["XMP-darktable:HistoryOperation"], theirs["XMP-crs:Exposure2012"]
    assert fields("a.jpg.xmp") == theirs | OURS | {
        "XMP-dc:Subject": ["Rex", "dog"],
        "XMP-lr:HierarchicalSubject": ["Rex", "dog"],
        "XMP-digiKam:TagsList": ["Pets/Rex", "dog"],
    }
    assert [path.name for path, _ in contents(here).items() - before.items()] == ["a.jpg.xmp"]


@pytest.mark.parametrize(
    ("twin", "says", "is_taken"),
    [
        ("a.NEF", "", False),
        ("a.pef", "", False),
        ("a.MOV", "", True),  # a live photo
        ("b.NEF", f"<crs:RawFileName {CAMERA_RAW}>a.ARW</crs:RawFileName>", False),
        ("a.NEF", f"<crs:RawFileName {CAMERA_RAW}>a.JPG</crs:RawFileName>", True),
    ],
)
def test_a_twin_s_sidecar_is_not_copied(twin, says, is_taken, cli, model, here):
    (here / twin).write_text("raw")
    (here / "a.xmp").write_text(EDITED.format(says), "utf-8")
    cli("caption", "a.jpg", "--xmp")
    assert ("crop" in (here / "a.jpg.xmp").read_text("utf-8")) == is_taken


IN_EXIF = "-IFD0:Artist=Zoë Ray", "-IFD0:Copyright=© Zoë", "-XPKeywords=Rex;1.50", "-XPTitle=Home"
IN_IPTC = (
    *("-IPTC:By-line=Zoë Ray", "-IPTC:CopyrightNotice=© Zoë", "-IPTC:ObjectName=Home"),
    *("-IPTC:Keywords=Rex", "-IPTC:Keywords=1.50"),
)


@pytest.mark.parametrize(
    ("tags", "sidecar"),
    [
        (IN_EXIF, None),
        (IN_IPTC, None),
        (
            ("-charset", "iptc=utf8", *IN_IPTC),
            '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/>',
        ),
        (IN_IPTC, RELEASED),
    ],
    ids=["exif", "latin iptc", "bare sidecar", "released sidecar"],
)
def test_a_sidecar_repeats_what_it_would_hide(tags, sidecar, cli, model, here):
    write_tags("a.jpg", *tags)
    if sidecar:
        (here / "a.jpg.xmp").write_text(sidecar)
    assert cli("caption", "a.jpg", "--xmp")[0] == 0
    found = fields("a.jpg.xmp")
    assert [found[f"XMP-dc:{x}"] for x in ("Creator", "Rights", "Title")] == [
        "Zoë Ray",
        "© Zoë",
        "Home",
    ]
    assert found["XMP-dc:Subject"] == ["cat"] * (sidecar == RELEASED) + ["Rex", 1.5]
    assert found[DESCRIPTION] == ("An old caption." if sidecar == RELEASED else "A new caption.")


def test_a_released_sidecar_stays_unless_it_hides_a_person_s_caption(cli, model, here):
    write_tags("a.jpg", "-IPTC:Caption-Abstract=Our Rex")
    for name in ("a.jpg.xmp", "b.jpg.xmp"):
        (here / name).write_text(RELEASED)
    cli("caption", ".", "--xmp")
    assert (here / "b.jpg.xmp").read_text() == RELEASED
    assert [fields("a.jpg.xmp")[x] for x in OURS] == ["Our Rex"] * 2


def test_a_description_is_replaced_only_with_overwrite_and_its_translation_never(cli, model, here):
    model.text = TEXT
    (here / "a.jpg.xmp").write_text(DESCRIBED, "utf-8")
    theirs = fields("a.jpg.xmp")
    cli("caption", ".", "--xmp")
    assert (here / "a.jpg.xmp").read_text("utf-8") == DESCRIBED
    cli("caption", ".", "--xmp", "--overwrite")
    assert fields("a.jpg.xmp") == theirs | OURS
    assert theirs["XMP-dc:Description-de"] == "meine Worte"


def test_the_model_s_alt_text_follows_a_correction_and_a_person_s_stays(cli, model, here):
    model.tags = [("cat", 0.9)]
    cli("caption", ".", "--xmp")
    write_tags("a.jpg.xmp", f"-{DESCRIPTION}=our Rex", "-Subject=", "-HierarchicalSubject=")
    write_tags("b.jpg.xmp", f"-{DESCRIPTION}=our Rex", f"-{ALT_TEXT}=a brown dog")
    cli("caption", ".", "--xmp")
    assert [fields(f"{x}.jpg.xmp")[ALT_TEXT] for x in "ab"] == ["our Rex", "a brown dog"]
    assert "XMP-dc:Subject" not in fields("a.jpg.xmp")  # a keyword that was taken out stays out
    cli("caption", ".", "--xmp", "--overwrite")
    assert [fields(f"{x}.jpg.xmp")[ALT_TEXT] for x in "ab"] == ["A new caption.", "a brown dog"]


@pytest.mark.parametrize("content", [EDITED[:300], "<notes/>", DESCRIBED])
def test_a_sidecar_that_is_broken_or_described_meanwhile_is_left_alone(content, cli, model, here):
    model.before = lambda photo: (here / "b.jpg.xmp").write_text(content, "utf-8")
    status, _, err = cli("caption", ".", "--xmp", "--overwrite")
    assert status == ("b.jpg.xmp: this is not plain XMP" in err) == (content != DESCRIBED)
    assert (here / "b.jpg.xmp").read_text("utf-8") == content
    assert (here / "c.jpg.xmp").exists()


def huge(path):
    path.touch()
    os.truncate(path, MAX_XMP_BYTES + 1)


@pytest.mark.parametrize(("flag", "name"), [("--xmp", "{}.jpg.xmp"), ("--sidecars", "{}.txt")])
@pytest.mark.parametrize(
    "spoil",
    [
        Path.mkdir,
        os.mkfifo,
        huge,
        lambda x: x.touch(0o444),
        lambda x: x.symlink_to("c.jpg"),
        lambda x: x.symlink_to(x),
    ],
    ids=["folder", "pipe", "huge", "read-only", "link to a photo", "loop"],
)
def test_one_bad_sidecar_costs_only_its_own_photo(spoil, flag, name, cli, model, here):
    spoil(here / name.format("b"))
    before = (here / "c.jpg").read_bytes()
    status, _, err = cli("caption", ".", flag, "--overwrite")
    assert (status, name.format("b") in err, (here / "c.jpg").read_bytes()) == (1, True, before)
    assert ("past the limit" in err) == (spoil is huge)
    assert all("new caption" in (here / name.format(x)).read_text() for x in "ac")


@pytest.mark.parametrize(("flag", "name"), [("--xmp", "{}.jpg.xmp"), ("--sidecars", "{}.txt")])
def test_a_sidecar_is_no_more_widely_readable_than_its_photo(flag, name, cli, model, here):
    for photo, mode in zip("abc", (0o600, 0o440, 0o644), strict=True):
        (here / f"{photo}.jpg").chmod(mode)
    umask = os.umask(0o022)
    try:
        cli("caption", ".", flag)
        modes = [stat.S_IMODE((here / name.format(x)).stat().st_mode) for x in "abc"]
        assert modes == [0o600, 0o640, 0o644]
        (here / "c.jpg").chmod(0o600)
        model.text = "another caption"
        cli("caption", ".", flag, "--overwrite")
        assert stat.S_IMODE((here / name.format("c")).stat().st_mode) == 0o600
    finally:
        os.umask(umask)


def test_odd_names_reach_exiftool_as_names(cli, model, here):
    names = ["-ver.jpg", "#a.jpg", " a$b@.jpg", "a\n-b.jpg", "犬*.jpg", os.fsdecode(b"\xff.jpg")]
    write_tags("a.jpg", "-Artist=Jo")
    for name in names:
        shutil.copy("a.jpg", name)
    assert cli("caption", ".", "--xmp")[0] == 0
    assert all(">Jo<" in (here / f"{name}.xmp").read_text() for name in names)


def test_without_exiftool_nothing_is_written(cli, model, here, monkeypatch):
    monkeypatch.setenv("PATH", "")
    before = contents(here)
    status, _, err = cli("caption", ".", "--xmp", "--csv", "t.csv")
    assert (status, "apt install libimage-exiftool-perl" in err) == (1, True)
    assert (contents(here), model.loads) == (before, 0)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("darktable-cli"), reason="needs darktable")
def test_darktable_shows_the_caption_and_loses_nothing(cli, model, here):
    def export(photo, *sidecar):
        """darktable writes into an export what it knows of the photo."""
        target = here / "exports" / f"{len(list(here.glob('exports/*')))}.jpg"
        folders = "--configdir", here / ".config", "--cachedir", here / ".cache"
        flags = "--conf", "plugins/lighttable/export/metadata_flags=2f", "--disable-opencl"
        command = ["darktable-cli", photo, *sidecar, target, "--core", *folders, *flags]
        subprocess.run(command, check=True, capture_output=True)
        return target

    model.tags = [("tiger", 0.9)]
    write_tags("a.jpg", "-charset", "iptc=utf8", "-CodedCharacterSet=utf8", *IN_IPTC)
    cli("caption", "a.jpg", "--xmp")
    found = fields(exported := export("a.jpg"))
    wanted = {"Description": "A new caption.", "Creator": "Zoë Ray", "Rights": "© Zoë"}
    assert {name: found.get(f"XMP-dc:{name}") for name in wanted} == wanted
    assert {"Rex", "tiger"} <= set(found["XMP-dc:Subject"])

    # An export that holds its edits, and has them in its pixels, gets none of them again.
    (here / "dark.xmp").write_text(DARKER)
    add_photos(here, "d.jpg")
    darker = shutil.copy(export("d.jpg", "dark.xmp"), "e.jpg")
    assert brightness(darker) < 0.8 * brightness(exported)
    assert b'operation="exposure"' in Path(darker).read_bytes()
    cli("caption", darker, "--xmp")
    assert brightness(again := export(darker)) == pytest.approx(brightness(darker), rel=0.03)
    assert fields(again)[DESCRIPTION] == "A new caption."


# One step of darktable's history, which takes away two stops.
DARKER = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="4"
    darktable:auto_presets_applied="1" darktable:history_end="1" darktable:iop_order_version="2">
   <darktable:history><rdf:Seq>
    <rdf:li darktable:num="0" darktable:operation="exposure" darktable:enabled="1"
      darktable:modversion="6" darktable:params="{struct.pack("<i4fi", 0, 0, -2, 50, -4, 0).hex()}"
      darktable:multi_name="" darktable:multi_priority="0"/>
   </rdf:Seq></darktable:history>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>"""


def brightness(path):
    return np.mean(read_photo(path))
