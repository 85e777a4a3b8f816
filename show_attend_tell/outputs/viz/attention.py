"""Attention drawn over the photo, a panel for each word."""

import io
import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image, ImageDraw, ImageFont

from ...support.files import PathLike
from ...support.user_files import PICTURE, UserFile, check_outputs
from .figures import new_figure, save_figure
from .fonts import families_for, file_for
from .shown import Shown

COLUMNS = 6
PANEL_INCHES = 1.9
BOX = "#ffd54a"
DIMMED = 0.2  # how bright the photo is where α is zero
GLOW = np.array([0.4, 0.3, 0.05])  # a warm haze, so that attention shows on dark things too


def spotlight(photo: Image.Image, alpha: np.ndarray) -> np.ndarray:
    """The photo, lit in proportion to α. A single location is shown as its exact cell."""
    single = np.count_nonzero(alpha) == 1
    resample = Image.Resampling.NEAREST if single else Image.Resampling.BICUBIC
    light = Image.fromarray((alpha / alpha.max()).astype(np.float32)).resize(photo.size, resample)
    lit = np.clip(np.asarray(light), 0, 1)[..., None] ** 0.7
    shown = np.asarray(photo) * (DIMMED + (1 - DIMMED) * lit)
    return (shown + lit * GLOW * (255 - shown)).astype(np.uint8)


def plot_attention(caption: Shown, path: PathLike | None, heads: bool, boxes: bool) -> Figure:
    files = [] if path is None else [UserFile(Path(path), PICTURE)]
    check_outputs(files, inputs=[caption.image])
    photo = Image.open(io.BytesIO(caption.preview))
    maps = caption.head_alphas if heads else caption.alphas[:, None]
    per_word = maps.shape[1]
    columns = min(COLUMNS, len(caption.words) + 1)
    rows = math.ceil((len(caption.words) + 1) / columns) * per_word
    height = PANEL_INCHES * np.clip(photo.height / photo.width, 0.3, 2) + 0.35
    figure = new_figure(columns * PANEL_INCHES, rows * height + 0.4)
    text = {"parse_math": False, "fontfamily": families_for(caption.text)}
    figure.suptitle(caption.text, wrap=True, **text)
    corners = caption.boxes.reshape(-1, 2, 2) * np.divide(photo.size, caption.size) - 0.5
    axes = figure.subplots(rows, columns, squeeze=False)
    for panel in axes.flat:
        panel.set_axis_off()
    axes[0, 0].imshow(photo)
    for t, word in enumerate(caption.words):
        row, column = divmod(t + 1, columns)
        for head, alpha in enumerate(maps[t]):
            panel = axes[row * per_word + head, column]
            panel.imshow(spotlight(photo, alpha))
            note = f"head {head + 1}" if heads else f"β {caption.betas[t]:.2f}"
            panel.set_title(f"{word}  ({note})", fontsize=10, **text)
            if boxes:
                start, end = corners[t]
                panel.add_patch(Rectangle(start, *(end - start), fill=False, color=BOX, lw=2))
    for file in files:
        save_figure(figure, file)
    return figure


def attention_sheet(caption: Shown, size: int = 128) -> np.ndarray:
    """A small strip of the same panels, drawn quickly enough to log at every epoch."""
    photo = Image.open(io.BytesIO(caption.preview))
    photo.thumbnail((size, size))
    panels = [np.asarray(photo)]
    for word, alpha in zip(caption.words, caption.alphas, strict=True):
        panel = Image.fromarray(spotlight(photo, alpha))
        font = ImageFont.truetype(file_for(word), 11)
        ImageDraw.Draw(panel).text((2, 0), word, "white", font, stroke_width=1, stroke_fill="black")
        panels.append(np.asarray(panel))
    return np.hstack(panels)
