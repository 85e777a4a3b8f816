import os

from show_attend_tell.datasets.listing import find_photos, list_files, say_passed_over
from tests.datasets.files import lay_out, photos
from tests.helpers.photos import encoded, small_photo


def test_folders_of_any_depth_are_read(tmp_path):
    deep = "a/" * 70 + "1.jpg"
    assert list_files(lay_out(tmp_path, photos(deep))) == [tmp_path / deep]


def test_links_are_followed_but_never_in_a_loop_or_upwards(tmp_path):
    lay_out(tmp_path, photos("mine/a/1.jpg disk/2.jpg private.jpg"))
    links = {"a/back": "..", "a/here": ".", "up": "..", "root": "/", "far": "../disk", "x": "x"}
    for name, target in links.items():
        (tmp_path / "mine" / name).symlink_to(target)
    found, others = find_photos(tmp_path / "mine")
    assert found == [tmp_path / "mine/a/1.jpg", tmp_path / "mine/far/2.jpg"]
    assert others == [tmp_path / "mine/x"]


def test_what_is_passed_over_is_counted_and_named(tmp_path, monkeypatch, capsys):
    files = photos("a.HIF a.txt a.xmp b.jxl .old/c.jpg .d.jpg .DS_Store @eaDir/e.jpg")
    files |= {f"raw/{n}.CR3": "" for n in range(7)} | {"scan": encoded(small_photo(), "PNG")}
    monkeypatch.chdir(lay_out(tmp_path, files))
    found, others = find_photos(tmp_path.relative_to(tmp_path))
    assert list(map(str, found)) == ["a.HIF", "scan"]
    say_passed_over(others)
    assert capsys.readouterr().err.splitlines() == [
        "Passed over 3 (hidden), not read as photos: .d.jpg, @eaDir, .old",
        "Passed over 1 (.jxl), not read as photos: b.jxl",
        "Passed over 7 (.cr3), not read as photos: "
        "raw/0.CR3, raw/1.CR3, raw/2.CR3, raw/3.CR3, raw/4.CR3, ...",
    ]


def test_a_folder_that_cannot_be_read_is_named(tmp_path, monkeypatch, capsys):
    def scandir(path, scan=os.scandir):
        if os.path.basename(path) == "locked":
            raise PermissionError(13, "Permission denied", str(path))
        return scan(path)

    lay_out(tmp_path, photos("locked/1.jpg open/2.jpg"))
    monkeypatch.setattr(os, "scandir", scandir)
    assert list_files(tmp_path) == [tmp_path / "open/2.jpg"]
    assert "locked: Permission denied" in capsys.readouterr().err
