"""What fine-tuning has changed, on the photos that it held out."""

import copy

from ..captioning.captioner import Captioner
from ..captioning.evaluation import Evaluation
from ..encoders.features.inputs import Inputs
from ..support.progress import say

SHOWN = 5


def without_naming(captioner: Captioner) -> Captioner:
    plain = copy.copy(captioner)
    plain.naming = None
    return plain


def best_way(tuned: Captioner, inputs: Inputs, beam_size: int, may_drop_naming: bool) -> Evaluation:
    """The tuned model's work. Naming knows nothing of a new style, so it must earn its place."""
    after = Evaluation(tuned, inputs, beam_size)
    if not (tuned.naming and may_drop_naming):
        return after
    plain = Evaluation(without_naming(tuned), inputs, beam_size)
    named, unnamed = (each.scores.summary()["cider"] for each in (after, plain))
    kept = "kept" if named > unnamed else "switched off"
    say(f"Naming is {kept}: CIDEr-D is {named:.2f} with it, and {unnamed:.2f} without")
    return after if named > unnamed else plain


def show(before: Evaluation, after: Evaluation, split: str) -> None:
    say(f"Before and after, on {len(after.examples):,} photos of {split}:")
    old, new = before.scores.summary(), after.scores.summary()
    for name in ("bleu_4", "rouge_l", "cider"):
        say(f"  {name:<8} {old[name]:.3f} before, {new[name]:.3f} after")
    for example, was, now in zip(
        after.examples[:SHOWN], before.captions, after.captions, strict=False
    ):
        say(f"{example.image}\n  yours   {example.captions[0]}\n  before  {was}\n  after   {now}")
