"""SmolVLM-256M as a command like `caption --json`, for other benchmarks to run.

    python -m benchmarks.smolvlm PHOTO...

It sees each photo as one tile of 512 pixels, which is its fastest setting. By default it would
enlarge the photo, and encode up to 17 such tiles.
"""

import argparse
import json
import sys
from pathlib import Path

from PIL import Image, ImageOps

COMMAND = [sys.executable, "-m", "benchmarks.smolvlm"]
MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
QUESTION = "Describe this photo in one short sentence."
TILE, BATCH_SIZE, MOST_TOKENS = 512, 8, 40


def opened(path: Path) -> Image.Image:
    with Image.open(path) as image:
        image.draft("RGB", (TILE, TILE))  # a large JPEG is read small, as ours is
        return ImageOps.exif_transpose(image).convert("RGB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", nargs="+", type=Path)
    photos = parser.parse_args().photos

    import torch
    from transformers import AutoModelForImageTextToText, AutoProcessor

    processor = AutoProcessor.from_pretrained(
        MODEL, do_image_splitting=False, size={"longest_edge": TILE}
    )
    model = AutoModelForImageTextToText.from_pretrained(MODEL, dtype=torch.float32)
    turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}
    prompt = processor.apply_chat_template([turn], add_generation_prompt=True)
    for start in range(0, len(photos), BATCH_SIZE):
        batch = photos[start : start + BATCH_SIZE]
        images = [[opened(photo)] for photo in batch]
        inputs = processor(text=[prompt] * len(batch), images=images, return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=MOST_TOKENS, do_sample=False)
        answers = tokens[:, inputs["input_ids"].shape[1] :]
        for photo, answer in zip(batch, answers, strict=True):
            caption = processor.decode(answer, skip_special_tokens=True).strip()
            print(json.dumps({"image": str(photo), "caption": caption}), flush=True)


if __name__ == "__main__":
    main()
