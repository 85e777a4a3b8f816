import pytest
from PIL import Image

from tools.teacher.sheets import ask, read_sheets
from tools.teacher.sources import Picture, read_sources


@pytest.fixture
def pictures(tmp_path):
    source = read_sources()[0]
    (tmp_path / source.name).mkdir()
    made = [Picture(source, f"{i}.jpg", "square") for i in range(27)]
    for picture in made:
        Image.new("RGB", (30, 20)).save(tmp_path / picture.name)
    ask(made[:25], tmp_path)
    return made


def test_a_second_run_adds_a_sheet_and_answers_find_their_pictures(pictures, tmp_path):
    ask(pictures, tmp_path)
    (tmp_path / "sheets/002.1.txt").write_text("1|a grey cat|a cat in Rome\n\n2|-\n")
    (tmp_path / "sheets/002.2.txt").write_text("1|a pet\n2|a dog")
    assert read_sheets(tmp_path) == {
        pictures[25].name: ["a gray cat", "a pet"],
        pictures[26].name: [],
    }


def test_an_answer_that_skips_a_picture_is_refused(pictures, tmp_path):
    (tmp_path / "sheets/000.1.txt").write_text("".join(f"{i}|a cat\n" for i in range(2, 25)))
    with pytest.raises(SystemExit, match=r"000\.1\.txt: its lines must be numbered from 1 to 24"):
        read_sheets(tmp_path)
