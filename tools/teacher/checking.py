"""SigLIP 2 reads each caption beside its picture, and what it does not bear out is dropped."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

from .teacher import pixels, with_fast_gelu
from .wording import wordings

MODEL, REVISION = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
LEAST_COSINE = 0.09  # of a picture and its caption
SAME_PICTURE = 0.96  # the cosine of two pictures
MEDIA = {  # the teacher often describes a drawing as if it were a photo
    "a photo.": "",
    "a black and white photo.": "",
    "a product photo on a white background.": "",
    "a line drawing.": "a drawing of ",
    "an old engraving.": "a drawing of ",
    "a painting.": "a painting of ",
    "a cartoon.": "a cartoon of ",
}
INDECENT = ["a photo of a naked person.", "a nude painting.", "a photo of a person in underwear."]


class Checker:
    def __init__(self, dtype: str, held_out: Sequence[Path]) -> None:
        self._model = transformers.AutoModel.from_pretrained(MODEL, revision=REVISION, dtype=dtype)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, revision=REVISION)
        with_fast_gelu(self._model)
        self._held_out, self._indecent = self.pictures(held_out), self.texts(INDECENT)
        self._media = self.texts(list(MEDIA))

    def pictures(self, paths: Sequence[Path]) -> np.ndarray:
        batch = torch.cat([pixels(path, 224).to(self._model.dtype) for path in paths])
        return _vectors(self._model.vision_model, batch)

    def texts(self, texts: Sequence[str]) -> np.ndarray:
        ids = self._tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt")
        return _vectors(self._model.text_model, ids.input_ids)

    def checked(self, paths: Sequence[Path], captions: Sequence[str]) -> list[str]:
        """Each caption in the wording that fits best, or "" if it is not to be trained on."""
        pictures = self.pictures(paths)
        openings = np.array(list(MEDIA.values()))[(pictures @ self._media.T).argmax(axis=1)]
        forms = [wordings(x, str(opening)) for x, opening in zip(captions, openings, strict=True)]
        texts = [text for some in forms for text in some]
        vectors, kept = dict(zip(texts, self.texts(texts), strict=True)), []
        for picture, some in zip(pictures, forms, strict=True):
            cosine, best = max((picture @ vectors[text], text) for text in some)
            least = max(LEAST_COSINE, *self._indecent @ picture)
            is_held_out = (self._held_out @ picture).max() > SAME_PICTURE
            kept.append("" if cosine < least or is_held_out else best)
        return kept


@torch.inference_mode()
def _vectors(tower: torch.nn.Module, inputs: torch.Tensor) -> np.ndarray:
    vectors = torch.cat([tower(batch).pooler_output for batch in inputs.split(16)])
    return torch.nn.functional.normalize(vectors.float()).numpy()
