"""A run folder's README.md, with the front matter that the Hugging Face Hub reads."""

import hashlib
import html
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..support.user_files import TEXT, UserFile

CARD = "README.md"
_TEXT = """\
---
library_name: show-attend-tell
pipeline_tag: image-to-text
tags: [image-captioning, keras, tensorflow]
license: other
{results}---

# An image captioner

This model writes a caption for a photo, and shows where it looked for each word. It was made with
show-attend-tell, which implements "Show, Attend and Tell" (Xu et al. 2015).

- Trained on: {data}
- Encoder: {encoder}
- Scores on the val split: {scores}

## How to load it

Give this folder's path, or its address on the Hub. Loading runs no code from it.

```python
import show_attend_tell as sat

[caption] = sat.Captioner.load("hf://OWNER/NAME").caption(["photo.jpg"])
```

```bash
show-attend-tell caption photo.jpg --model hf://OWNER/NAME
```

## Terms

The decoder's weights take their terms from the photos and captions that it was trained on, and from
any model that it started from. The models that come with show-attend-tell are for research and
education. The encoder's weights keep their makers' licence.

Captions can be wrong, and can repeat the biases of the training captions. Do not rely on them for
decisions about people.

"""
_SEAL = b"<!-- Saving the model rewrites this card, unless you have edited it. %s -->\n"


def write_card(folder: Path, encoder: str, trained_on: Mapping[str, Any]) -> None:
    """`trained_on` may have `data`, in a few words, and `scores`."""
    data, scores = trained_on.get("data", "not recorded"), trained_on.get("scores", {})
    result = {
        "task": {"type": "image-to-text"},
        "dataset": {"name": data, "type": "custom", "split": "val"},
        "metrics": [{"type": name, "value": round(value, 4)} for name, value in scores.items()],
    }
    index = json.dumps([{"name": "captioner", "results": [result]}])  # JSON is YAML too
    card = _TEXT.format(
        results=f"model-index: {index}\n" * bool(scores),
        data=html.escape(data, quote=False),
        encoder=html.escape(encoder),
        scores=", ".join(f"{name} {value:.3f}" for name, value in scores.items()) or "not recorded",
    ).encode(errors="replace")

    def unless_edited(old: bytes) -> bytes:
        return old if old and old != _sealed(old.rpartition(b"<!--")[0]) else _sealed(card)

    UserFile(folder / CARD, TEXT).update(unless_edited)


def _sealed(card: bytes) -> bytes:
    return card + _SEAL % hashlib.sha256(card).hexdigest()[:16].encode()
