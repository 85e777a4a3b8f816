"""The XMP and JSON files that photo libraries and Google Takeout leave beside photos."""

import shutil
import subprocess

import pytest

import show_attend_tell as sat
from show_attend_tell import InputError
from tests.datasets.files import captions_of, lay_out, photos

A, B, C = "A dog runs home", "A cat sits still", "A hen pecks corn"
PHOTOS = photos("a.jpg b.jpg c.jpg")
RDF = (
    '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
    ' xmlns:d="http://purl.org/dc/elements/1.1/">{}</r:RDF>'
)


def xmp(properties="", attributes=""):
    about = f"<r:Description {attributes}>{properties}</r:Description>"
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{RDF.format(about)}</x:xmpmeta>'


def described(*items):
    """Each item is a language and a text."""
    listed = "".join(f'<r:li xml:lang="{language}">{text}</r:li>' for language, text in items)
    return f"<d:description><r:Alt>{listed}</r:Alt></d:description>"


def sidecar(text):
    return xmp(described(("x-default", text)))


def takeout(title, description):
    taken = {"formatted": f"{len(title)} Nov 2023, 22:13:20 UTC"}
    return {"title": title, "description": description, "photoTakenTime": taken}


@pytest.mark.parametrize(
    "content",
    [
        xmp(described(("de", "Ein Hund rennt heim"), ("x-default", A))),
        xmp(described(("x-default", " "), ("en", A), ("de", "Ein Hund rennt heim"))),
        xmp(f"<d:description>{A}</d:description>"),
        xmp(attributes=f'd:description="{A}"'),
        xmp(
            f"<d:part><r:Description>{described(('en', B))}</r:Description></d:part>"
            + described(("en", A))
        ),
        RDF.format(f"<r:Description/><r:Description>{described(('en', A))}</r:Description>"),
        sidecar(A).encode("utf-16"),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("name", ["a.jpg.xmp", "a.XMP"])
def test_a_description_is_a_caption_and_its_absence_is_none(name, content, tmp_path):
    data = sat.load_dataset(lay_out(tmp_path, PHOTOS | {name: content, "b.xmp": xmp()}))
    assert captions_of(data) == {"a.jpg": [A]}
    assert data.skipped[0].endswith("b.xmp: b.jpg has no caption")


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
def test_what_exiftool_writes_is_read(tmp_path):
    text = "Un café & <deux> chiens.\nIls dorment."
    tags = [f"-XMP-dc:Description={text}", "-XMP-dc:Description-de=Ein Hund", "-Subject=dog"]
    subprocess.run(["exiftool", "-q", *tags, lay_out(tmp_path, PHOTOS) / "a.jpg.xmp"], check=True)
    assert captions_of(sat.load_dataset(tmp_path)) == {"a.jpg": [text]}


def test_the_sidecar_with_the_photo_s_whole_name_wins(tmp_path):
    lay_out(tmp_path, PHOTOS | {"a.xmp": sidecar(B), "a.jpg.xmp": sidecar(A)})
    assert captions_of(sat.load_dataset(tmp_path)) == {"a.jpg": [A]}


@pytest.mark.parametrize("library", [{"b.xmp": sidecar(B)}, {"b.jpg.json": takeout("b.jpg", B)}])
@pytest.mark.parametrize("captions", [{"t.csv": "image,caption\na,a dog"}, {"a.txt": "a dog"}])
def test_a_library_s_files_displace_no_other_captions(library, captions, tmp_path):
    data = sat.load_dataset(lay_out(tmp_path, PHOTOS | library | captions))
    assert captions_of(data) == {"a.jpg": ["a dog"]}
    assert any(line.startswith("Passed over") and min(library) in line for line in data.account)
    column = "xmp" if "b.xmp" in library else "description"
    assert captions_of(sat.load_dataset(tmp_path, caption_column=column)) == {"b.jpg": [B]}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a.xmp": '<!DOCTYPE x [<!ENTITY e "dog">]>' + sidecar("&e;")},
            r"a\.xmp: .*not plain XMP",
        ),
        ({"a.xmp": sidecar(A)[:-9], "b.xmp": ""}, r"a\.xmp: this is not plain XMP"),
        ({"a.xmp": xmp()}, "no captions were found"),
        ({"a.json": {"title": "a.jpg", "taken": "1 Nov 2023"}}, "--caption-column.*'taken'"),
        ({"a.jpg.json": takeout("a.jpg", ""), "b.json": takeout("bb.jpg", "")}, "no captions were"),
        ({"a.xmp": sidecar(A), "a.json": takeout("a.jpg", B)}, "(?s)'description'.*'xmp'"),
        ({"a.json": takeout("a.jpg", "") | {"people": [{"name": "Jo Ann Smith"}]}}, "no captions"),
        (
            {"a.json": {"shapes": [{"description": "the left ear"}]}},
            "It has: .*'shapes.description'",
        ),
    ],
    ids=range(8),
)
def test_what_gives_no_one_reading_is_refused(files, message, tmp_path):
    with pytest.raises(InputError, match=message):
        sat.load_dataset(lay_out(tmp_path, photos("a.jpg b.jpg") | files))


def test_google_takeout_s_names(tmp_path):
    long = "x" * 50 + ".jpg"
    files = {
        "2023/0.mp4.supplemental-metadata.json": takeout("0.mp4", "A clip of the farm")
        | {"people": [{"name": "Jo Ann Smith"}], "url": "https://photos.example.org/0"},
        "2023/metadata.json": {"title": "2023", "description": "All that we saw that year"},
        "2023/a.jpg.supplemental-metadata.json": takeout("a.jpg", A),
        "2023/a.jpg.supplemental-me(1).json": takeout("a.jpg", B),
        "2023/a.jpg(2).json": takeout("a.jpg", "Its photo is in another archive"),
        "2023/d.jpg.json": takeout("d.jpg", "It is not about the other album"),
        f"2024/{long[:46]}.json": takeout(long, C),
    }
    lay_out(tmp_path, files | photos(f"2023/a.jpg 2023/a(1).jpg 2024/{long} 2024/d.jpg"))
    assert captions_of(sat.load_dataset(tmp_path)) == {"a.jpg": [A], "a(1).jpg": [B], long: [C]}


def test_a_text_sidecar_past_the_limit_costs_only_its_photo(tmp_path, capsys):
    files = {"a.txt": A, "b.txt": "a dog\n" * 20_000, "c.txt": ""}
    data = sat.load_dataset(lay_out(tmp_path, PHOTOS | files))
    assert captions_of(data) == {"a.jpg": [A]}
    assert data.skipped[0].endswith("b.txt: it is past the limit of 100,000 bytes")
    assert not capsys.readouterr().err
