"""Files as people save them give the same rows as clean ones, or a message that says why not."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from show_attend_tell import InputError
from show_attend_tell.datasets.discovery import CaptionFiles
from show_attend_tell.datasets.read_options import ReadOptions

ROWS = [("a.jpg", "A dog runs, fast."), ("a.jpg", "Un café à Noël"), ("b c.png", 'A "red" cat')]
ONE, TWO, THREE = (caption for _, caption in ROWS)
RECORDS = [{"file_name": image, "text": caption} for image, caption in ROWS]

FILES = {
    "unquoted commas": f"image,caption\na.jpg,{ONE}\na.jpg,{TWO}\nb c.png,{THREE}",
    "no header": f"a.jpg,{ONE}\na.jpg,{TWO}\nb c.png,{THREE}",
    "caption first": f"Text,File Name\n{ONE},a.jpg\n{TWO},a.jpg\n{THREE},b c.png",
    "title, blank rows, footer": f"My photos;\n\nBild;Titel\na.jpg;{ONE}\n;\n"
    f"a.jpg;{TWO}\nb c.png;{THREE}\nTotal;3",
    "token file": f"a.jpg#0\t{ONE}\na.jpg#1\t{TWO}\nb c.png#0\t{THREE}\n",
    "token file with spaces": f"a.jpg#0 {ONE}\na.jpg#1 {TWO}\nb c.png#0   {THREE}\n",
    "flickr30k": f"image_name| comment_number| comment\n"
    f"a.jpg| 0| {ONE}\na.jpg| 1   {TWO}\nb c.png| 0| {THREE}",
    "wide": f"photo\tcaption 1\tcaption 2\na.jpg\t{ONE}\t{TWO}\nb c.png\t{THREE}\t",
    "list in a cell": f"image\traw\na.jpg\t{[ONE, TWO]}\nb c.png\t{[THREE]}",
    "jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "joined jsonl": "\n".join(map(json.dumps, [{"image": "a.jpg", "caption": ONE}, *RECORDS[1:]])),
    "spaces after quotes": f'"a.jpg" , "{ONE}" \n"a.jpg" , "{TWO}"\n"b c.png", {THREE}',
    "counted lines": f"a.jpg 0 {ONE}\na.jpg 1 {TWO}\nb c.png 0 {THREE}",
    "chat": json.dumps(
        [
            {
                "image": {"path": image},
                "messages": [
                    {"role": "user", "text": "Say what you see"},
                    {"role": "model", "text": caption},
                ],
            }
            for image, caption in ROWS
        ]
    ),
    "records": json.dumps(RECORDS, indent=1),
    "fenced": f"```json\n{json.dumps(RECORDS, indent=1)}\n```",
    "mapping": json.dumps({"a.jpg": [ONE, TWO], "b c.png": THREE}),
    "coco": json.dumps(
        {
            "images": [{"id": 7, "file_name": "a.jpg"}, {"id": 8, "file_name": "b c.png"}],
            "annotations": [
                {"image_id": i, "caption": c} for i, c in [(7, ONE), ("7", TWO), (8, THREE)]
            ],
        }
    ),
    "karpathy": json.dumps(
        {
            "dataset": "coco",
            "images": [
                {
                    "filename": "a.jpg",
                    "split": "restval",
                    "sentences": [{"raw": ONE}, {"raw": TWO}],
                },
                {
                    "filename": "b c.png",
                    "split": "test",
                    "sentences": [{"raw": THREE, "tokens": []}],
                },
            ],
        }
    ),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "captions.txt"

    def rows(content, encoding=None):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        [source] = CaptionFiles(path, ReadOptions(encoding=encoding)).sources
        return [(photo.name, caption) for photo, captions in source.rows for caption in captions]

    return rows


@pytest.mark.parametrize("name", FILES)
def test_every_format_in_every_encoding(name, read):
    for newline in ("\n", "\r\n", "\r"):
        text = FILES[name].replace("\n", newline)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
            assert read(text.encode(encoding)) == ROWS
        for encoding in ("utf-16-le", "cp1252", "mac_roman"):
            assert read(text.encode(encoding), encoding=encoding) == ROWS


captions = st.text("abé犬 ,;|\t\"'\n#", min_size=1, max_size=20).map(
    lambda text: f"x {text}".strip()
)
names = st.text("abü 1_\\/,", max_size=8).map(lambda stem: f"p{stem}.JPG")
tables = st.lists(st.tuples(names, captions), min_size=1, max_size=6)


@settings(max_examples=300)
@given(
    tables,
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.permutations(range(3)),
)
def test_whatever_the_csv_module_writes_is_read_back(read, rows, separator, quoting, order):
    text = io.StringIO()
    lines = [("Image", "CAPTION", "n"), *((*row, n) for n, row in enumerate(rows))]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [line[i] for i in order] for line in lines
    )
    assert read(text.getvalue()) == rows


@given(tables, st.booleans())
def test_whatever_json_writes_is_read_back(read, rows, as_lines):
    records = [{"caption": caption, "id": 1, "image": image} for image, caption in rows]
    assert read("\n".join(map(json.dumps, records)) if as_lines else json.dumps(records)) == rows


@settings(max_examples=400)
@given(
    st.sampled_from(list(FILES.values())),
    st.integers(0, 300),
    st.integers(0, 30),
    st.binary(max_size=3),
)
def test_damage_gives_rows_or_a_message_and_never_a_crash(read, text, start, length, noise):
    content = text.encode()
    try:
        outcome = read(content[:start] + noise + content[start + length :])
    except InputError as error:
        outcome = "captions.txt" in str(error)
    assert outcome


def test_a_comma_before_a_space_stays_in_its_own_cell(read):
    rows = read("image,caption,by\na.jpg,A cat, asleep,Jo\nb.jpg,A dog,Smith, Jo")
    assert rows == [("a.jpg", "A cat, asleep"), ("b.jpg", "A dog")]


def test_a_quotation_mark_swallows_no_row(read):
    assert read('a.jpg#0\t" Stop , he says\nb.jpg#0\tA 12 "\n') == [
        ("a.jpg", '" Stop , he says'),
        ("b.jpg", 'A 12 "'),
    ]


@pytest.mark.parametrize(
    ("caption", "encoding"),
    [
        ("Собака бежит по зелёной траве рядом с домом и ловит мяч", "cp1251"),
        ("Un garçon mange une crêpe à côté de la fenêtre, près d’une forêt", "cp1252"),
    ],
)
def test_other_code_pages_are_guessed_aloud(read, caption, encoding, capsys):
    content = f"a.jpg,{caption}".encode(encoding)
    assert read(content) == [("a.jpg", caption)]
    assert "is not UTF-8" in capsys.readouterr().err
    assert read(content, encoding="latin-1") == [
        ("a.jpg", caption.encode(encoding).decode("latin-1"))
    ]


@pytest.mark.parametrize("encoding", ["ascii", "utf-8", "no-such-thing"])
def test_an_encoding_that_does_not_fit_is_refused(read, encoding):
    with pytest.raises(InputError, match=f"--encoding {encoding} does not fit"):
        read("a.jpg,Un café".encode("cp1252"), encoding)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (b"\xef\xbb\xbf", "the file is empty"),
        ("image,caption\n", "it has no rows"),
        ("a.jpg\tA dog runs\tBy Jo Smith\n", "the columns '2', '3' could each be the captions"),
        (
            "image,caption\na.jpg,A dog\nthat runs\nb.jpg,A cat",
            "line 3: 'that runs' names no photo",
        ),
        ("image,caption\na.jpg,A dog\n,A pet\nb.jpg,A cat", "line 3: 'A pet' names no photo"),
        ('image,caption\na.jpg,"A dog\nb.jpg,A cat"\n', "line 2: a cell opens with"),
        ("image,caption,by\na.jpg,A cat,Jo S\nb.jpg,A dog,big,Jo S", "line 3: there are 4 cells"),
        ("image,caption,split\na.jpg,A dog,holdout", "line 2: the split is 'holdout'"),
        ('{"image": "a.jpg", "text": "x"}\n{"image": ', "line 2: not valid JSON"),
        ('{"a.jpg": "x", "a.jpg": "y"}', "the key 'a.jpg' is there twice"),
        ('{"images": [], "annotations": [{"bbox": []}]}', "Is this COCO's captions file"),
        ("a.jpg,A dog".encode("utf-16-le"), "it has NUL bytes.*--encoding"),
        ("image,caption\na.jpg,A d\0\0g", "line 2: it has NUL bytes"),
        pytest.param(f"a.jpg,A dog,{chr(0) * 512}x", "it has NUL bytes", id="sector"),
        (b"PK\x03\x04", "an archive that was not unpacked"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        (b"PAR1\x15\x04", "this Parquet file cannot be read"),
        pytest.param("[" * 100_000, "nested too deeply", id="nesting"),
        pytest.param(f'[{{"a": {"[" * 800}{"]" * 800}}}]', "nested too deeply", id="field"),
        pytest.param(json.dumps([{n: 1} for n in range(1001)]), "1,000 columns", id="width"),
        pytest.param("a.jpg," + "x " * 20_000, "past the limit of 20,000", id="length"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(read, content, message):
    with pytest.raises(InputError, match=f"captions.txt.*{message}"):
        read(content)
