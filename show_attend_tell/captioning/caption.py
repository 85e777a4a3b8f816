"""What captioning a photo returns."""

import dataclasses
import math
from typing import TYPE_CHECKING

import numpy as np

from ..metrics.boxes import attention_box
from ..outputs.viz.viewer import notebook_html
from ..support.files import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MIN_AGREEMENT = 0.5


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Caption:
    """A caption, and where the model looked for each word. Jupyter shows it as a viewer."""

    words: list[str]
    score: float  # the log-probability, over length ** length_penalty if there is one
    head_alphas: np.ndarray  # (words, heads, 14, 14); one head unless attention is multi-head
    betas: np.ndarray  # (words,)
    probabilities: np.ndarray  # (words,)
    image: str  # the photo's name
    preview: bytes  # a small JPEG of it, in its own proportions
    alternatives: tuple["Caption", ...] = ()  # the other beams, best first, or the other samples
    log_probability: float = math.nan  # the plain sum, over the words and <END>
    confidence: float = math.nan  # from 0 to 1
    size: tuple[int, int] = (1, 1)  # the upright photo's width and height
    unknown_words: tuple[str, ...] = ()  # those given to `explain` that the model does not know
    joined: str | None = None  # the words as text, which for some scripts has no spaces
    tags: list[tuple[str, float]] = dataclasses.field(default_factory=list)  # the likeliest first
    agreement: float = math.nan  # of photo and sentence, from 0 to 1, if the model names things

    @property
    def text(self) -> str:
        return " ".join(self.words) if self.joined is None else self.joined

    @property
    def doubtful(self) -> bool | None:
        """Whether photo and sentence agree too little. None if the model cannot tell."""
        return None if math.isnan(self.agreement) else self.agreement < MIN_AGREEMENT

    @property
    def alphas(self) -> np.ndarray:
        """(words, 14, 14). Each map sums to 1."""
        return self.head_alphas.mean(axis=1)

    @property
    def boxes(self) -> np.ndarray:
        """(words, 4): left, top, right and bottom of each word's attention, in pixels."""
        boxes = np.reshape([attention_box(alpha) for alpha in self.alphas], (-1, 2, 2)) * self.size
        boxes = boxes.round(6)  # or 9 / 14 · 1400 would be rounded up to 901
        return np.hstack([np.floor(boxes[:, 0]), np.ceil(boxes[:, 1])]).astype(int)

    def plot(
        self, path: PathLike | None = None, *, heads: bool = False, boxes: bool = False
    ) -> "Figure":
        """A panel for each word, saved to `path` if given. With `heads`, a row for each head."""
        from ..outputs.viz.attention import plot_attention  # Matplotlib is slow to import

        return plot_attention(self, path, heads, boxes)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Caption {self.text!r}, score {self.score:.2f}>"

    def _repr_html_(self) -> str:
        return notebook_html(self)
