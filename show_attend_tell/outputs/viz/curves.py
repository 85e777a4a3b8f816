"""A run's learning curves."""

from pathlib import Path
from typing import Any

from ...support.user_files import PICTURE, UserFile
from .figures import new_figure, save_figure

_PANELS = {
    "Cross-entropy of a caption": ("cross_entropy", "val_cross_entropy"),
    "Scores": ("val_bleu_4", "val_cider", "reward"),
}


def plot_curves(history: list[dict[str, Any]], path: Path) -> None:
    figure = new_figure(9, 3.4)
    for panel, (title, names) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
        for name in names:
            if points := [(row["epoch"], row[name]) for row in history if name in row]:
                panel.plot(*zip(*points, strict=True), marker="o", label=name)
        panel.set(title=title, xlabel="epoch")
        panel.locator_params(axis="x", integer=True)
        if panel.lines:
            panel.legend()
    save_figure(figure, UserFile(path, PICTURE))
