"""Matplotlib figures that need no display and leave pyplot's global state alone."""

import io
import warnings
from typing import Any

from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from PIL import ExifTags, Image

from ...support.errors import InputError
from ...support.user_files import UserFile


class _Figure(Figure):
    def draw(self, renderer: RendererBase) -> None:
        with warnings.catch_warnings():  # `fonts` has said it once, and what to install
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            super().draw(renderer)

    def _repr_jpeg_(self) -> bytes:
        """Lets Jupyter show the figure whether or not pyplot is in use."""
        file = io.BytesIO()
        self.savefig(file, format="jpeg", dpi=80)
        return file.getvalue()


def new_figure(width: float, height: float) -> Figure:
    return _Figure((width, height), layout="constrained")


def save_figure(figure: Figure, file: UserFile) -> None:
    kind = file.path.suffix[1:].lower() or "png"
    if kind not in (known := figure.canvas.get_supported_filetypes()):
        raise InputError(f"{file.path}: a picture's name must end in one of {', '.join(known)}")
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=100, **_signature(kind))
    file.write(content.getvalue())


def _signature(kind: str) -> dict[str, Any]:
    """Matplotlib signs PNG and vector files. The others need that too, to be told from photos."""
    if kind not in ("jpg", "jpeg", "tif", "tiff", "webp", "avif", "gif"):
        return {}
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = "Matplotlib"
    return {"pil_kwargs": {"exif": exif, "comment": "Matplotlib"}}
