import pytest

from show_attend_tell import InputError
from show_attend_tell.cli.names import read_names


def test_the_longest_list_is_read(tmp_path):
    names = [f"great spotted woodpecker of the north wood {n}" for n in range(10_000)]
    (tmp_path / "names.txt").write_text("\r\n\r\n".join(names), "utf-8-sig")
    assert read_names(tmp_path / "names.txt") == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wren\n" * 10_001, "10,001 names, and the limit is 10,000"),
        ("wren\n" + "very " * 8 + "small", "line 2: it is past the limit of 8 words"),
        ("w" * 1_000_001, "past the limit of 1,000,000 bytes"),
    ],
    ids=range(3),
)
def test_a_list_past_a_limit_is_refused(text, message, tmp_path):
    (tmp_path / "names.txt").write_text(text)
    with pytest.raises(InputError, match=f"names.txt.*{message}"):
        read_names(tmp_path / "names.txt")
