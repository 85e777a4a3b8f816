"""SmolVLM-500M, which writes a sentence for a picture."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
REVISION = "753c1752602b5e739af7a7fa6947a635051897a3"
SIZE = 512  # one tile. At 384 it starts to invent things
MOST_TOKENS = 22
PICTURE = f"<fake_token_around_image><global-img>{'<image>' * 64}<fake_token_around_image>"


def pixels(path: Path, size: int) -> torch.Tensor:
    """(1, 3, size, size), from −1 to 1."""
    with Image.open(path) as image:
        squashed = np.array(image.convert("RGB").resize((size, size), Image.Resampling.BICUBIC))
    return torch.tensor(squashed).permute(2, 0, 1)[None] / 127.5 - 1


def with_fast_gelu(model: torch.nn.Module) -> None:
    """PyTorch's exact GELU is within rounding of the tanh one, and on a CPU many times as fast."""
    for module in list(model.modules()):
        if hasattr(module, "activation_fn"):
            module.activation_fn = torch.nn.GELU()


def question(about: str) -> str:
    hint = f"This shows: {about}. " if about else ""
    return f"{hint}Describe the image in one short, simple sentence."


class Teacher:
    def __init__(self, dtype: str) -> None:
        self.model = transformers.AutoModelForImageTextToText.from_pretrained(
            MODEL, revision=REVISION, dtype=dtype
        )
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(
            MODEL, revision=REVISION, padding_side="left"
        )
        with_fast_gelu(self.model)
        # A caption that starts with a proper name is lost whole, and "a close-up" says little.
        self.no_start = [
            token
            for text, token in self.tokenizer.get_vocab().items()
            if re.search('[A-Z0-9"]', text) or text == "Ġclose"
        ]

    @torch.inference_mode()
    def look(self, path: Path) -> torch.Tensor:
        """The 64 vectors that stand for a picture in the prompt."""
        grid = self.model.model.vision_model(pixels(path, SIZE).to(self.model.dtype))[0]
        return self.model.model.connector(grid)

    @torch.inference_mode()
    def answer(
        self, seen: list[torch.Tensor], questions: Sequence[str], openings: Sequence[str]
    ) -> list[str]:
        """Each answer's first sentence. Without an opening it says "In this image we can see"."""
        prompts = [
            f"<|im_start|>User:{PICTURE}{asked}<end_of_utterance>\nAssistant: {opening}"
            for asked, opening in zip(questions, openings, strict=True)
        ]
        batch = self.tokenizer(prompts, return_tensors="pt", padding=True, add_special_tokens=False)
        inputs = self.model.get_input_embeddings()(batch.input_ids)
        inputs[batch.input_ids == self.model.config.image_token_id] = torch.cat(seen).flatten(0, 1)
        tokens = self.model.generate(
            inputs_embeds=inputs,
            attention_mask=batch.attention_mask,
            max_new_tokens=MOST_TOKENS,
            eos_token_id=self.tokenizer.convert_tokens_to_ids([".", "<end_of_utterance>"]),
            begin_suppress_tokens=self.no_start,
            do_sample=False,
        )
        rests = self.tokenizer.batch_decode(tokens, skip_special_tokens=True)
        return [opening + rest for opening, rest in zip(openings, rests, strict=True)]
