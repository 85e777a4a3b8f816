"""Fine-tuning the bundled model on 40 photos, against training on them from scratch.

python -m benchmarks.fine_tuning COCO_SAMPLE

The two vocabularies differ, and a word that a model lacks is cheap for it, as `<UNK>`. So the loss
on the other 10 photos is also given for the words that both models know.
"""

import argparse
import tempfile

import numpy as np

import show_attend_tell as sat
from benchmarks.common import report

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    photos = sat.load_dataset(parser.parse_args().data)["train"]
    data, held_out = sat.CaptionDataset({"train": photos[:40]}), photos[40:]
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        models = {
            "fine-tuned": sat.train(data, first, init="bundled"),
            "scratch": sat.train(data, second),
        }
    models["bundled"] = sat.Captioner.load()
    for name, captioner in models.items():
        read = [captioner.explain(e.photo, text) for e in held_out for text in e.captions]
        common = [
            -np.log(probability)
            for caption in read
            for word, probability in zip(caption.words, caption.probabilities, strict=True)
            if all(word in model.vocabulary for model in models.values())
        ]
        loss = -np.mean([caption.score for caption in read])
        report(
            {"model": name, "loss_per_caption": loss, "per_common_word": float(np.mean(common))},
            True,
        )
