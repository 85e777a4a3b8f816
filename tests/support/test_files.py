import os

import pytest

from show_attend_tell.support.user_files import TEXT, UserFile


@pytest.mark.skipif(not hasattr(os, "chown"), reason="files have no groups here")
def test_a_colleague_s_file_keeps_its_group_though_not_its_owner(tmp_path, monkeypatch):
    groups = []

    def as_anyone_but_root(path, owner, group):
        if owner != -1:
            raise PermissionError
        groups.append(group)

    (path := tmp_path / "notes.txt").write_text("old")
    group = path.stat().st_gid
    monkeypatch.setattr(os, "chown", as_anyone_but_root)
    UserFile(path, TEXT).write(b"new")
    assert (groups, path.read_text()) == ([group], "new")
