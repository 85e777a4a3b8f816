"""The notebooks and the README's Python run as they are written."""

import re

import nbclient
import nbformat
import pytest

from tests.helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_is_committed_with_its_outputs(path, tmp_path, monkeypatch):
    monkeypatch.setenv("SAT_QUICK", "1")
    notebook = nbformat.read(path, as_version=4)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=300)


def test_the_readme_s_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    names = {}
    exec(re.sub(r"epochs=\d+", "epochs=1", "\n".join(blocks)), names)
    assert names["caption"].words
    assert (tmp_path / "runs" / "mine" / "run.json").exists()
