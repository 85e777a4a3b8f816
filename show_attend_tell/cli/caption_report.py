"""What `caption` prints, keeps and draws."""

import argparse
import math
import sys
from typing import Any

from tqdm import tqdm

from ..captioning.caption import Caption
from ..outputs.plots import plot_files
from ..outputs.store import Entry, Store
from ..outputs.viz.viewer import Card, write_page
from ..support.errors import InputError
from ..support.progress import say
from ..support.user_files import PAGE, UserFile
from .common import print_json


class Report:
    def __init__(
        self, arguments: argparse.Namespace, photos: list[str], min_confidence: float | None
    ) -> None:
        self.arguments = arguments
        self.photos = photos
        self.min_confidence = min_confidence
        self.sampled = hasattr(arguments, "num_samples")
        self._failed, self._not_kept, self._doubtful = 0, 0, 0
        self._doubtful_sidecars: dict[str, list[str]] = {}
        self._cards: dict[str, Card] = {}
        self._plots = plot_files(photos, arguments.plot) if arguments.plot else {}
        self._has_plotted = False
        self._unknown_words: tuple[str, ...] = ()

    def files_for(self, new: list[str]) -> list[UserFile]:
        """The files that will be drawn, if these photos are the ones to get a caption."""
        lacking = [photo for photo in self._plots if self._lacks_plot(photo)]
        files = [self._plots[x] for x in dict.fromkeys(new + lacking) if x in self._plots]
        return files + ([UserFile(self.arguments.html, PAGE)] if self.arguments.html else [])

    def has_to_draw(self, photo: str) -> bool:
        """Whether a photo that keeps its caption is still needed, for the page or for a picture."""
        return bool(self.arguments.html) or self._lacks_plot(photo)

    def keep(self, photo: str, caption: Caption, stores: list[Store]) -> None:
        doubtful = self.is_doubtful(caption)
        entry = Entry(caption.text, caption.confidence, doubtful, caption.agreement, caption.tags)
        for store in stores:
            try:
                if (sidecar := store.add(photo, entry)) and doubtful:
                    self._doubtful_sidecars.setdefault(photo, []).append(sidecar.name)
            except InputError as error:  # one photo's sidecar does not stop the others
                self._not_kept += 1
                say(f"error: {error}")

    def is_doubtful(self, caption: Caption) -> bool | None:
        if self.min_confidence is None:
            return caption.doubtful
        return caption.confidence < self.min_confidence

    def add(self, photo: str, result: Caption | InputError) -> None:
        arguments = self.arguments
        with tqdm.external_write_mode(sys.stdout):
            if isinstance(result, InputError):
                self._fail(photo, result)
                return
            others = result.alternatives if self.sampled else ()
            if arguments.json:
                samples = {"other_samples": list(map(self._record, others))} if others else {}
                print_json({"image": photo, **self._record(result), **_tags(result), **samples})
            else:
                print(
                    *(f"{photo}: {self._line(x)}" for x in (result, *others)), sep="\n", flush=True
                )
        # Programs read the plain lines, so a mark that nobody asked for goes to standard error.
        if result.doubtful and self.min_confidence is None and not arguments.json:
            say(f"  doubtful: {photo} (agreement {result.agreement:.2f})")
        self._doubtful += bool(self.is_doubtful(result))
        self._unknown_words = result.unknown_words
        if arguments.plot:
            self._plot(photo, result)
        if arguments.html:
            self._cards[photo] = Card(result, doubtful=self.is_doubtful(result))

    def add_earlier(self, photo: str, result: Caption | InputError) -> None:
        """Draw a caption that a store had already, and that someone may have corrected."""
        if isinstance(result, InputError):
            self._fail(photo, result)
            return
        if self._lacks_plot(photo):
            self._plot(photo, result)
        if self.arguments.html:
            self._cards[photo] = Card(result, note="kept", doubtful=self.is_doubtful(result))

    def name_doubtful_sidecars(self) -> None:
        """A sidecar has no place for the mark."""
        if self._doubtful_sidecars:
            say("These photos got a doubtful caption. Check their sidecars:")
        for photo, names in self._doubtful_sidecars.items():
            say(f"  {photo} ({', '.join(names)})")

    def finish(self, count: int) -> int:
        """Returns the exit status."""
        if self._unknown_words:
            say(f"The model does not know these words: {', '.join(self._unknown_words)}")
        if self._has_plotted:
            say(f"The attention pictures are in {self.arguments.plot}")
        if self._cards:
            cards = [self._cards[photo] for photo in self.photos if photo in self._cards]
            write_page(self.arguments.html, "Captions", {"": cards})
            say(f"Wrote {self.arguments.html}")
        if self._doubtful:
            say(f"{self._doubtful:,} of {count:,} captions are doubtful")
        if self._failed and count > 1:
            say(f"{self._failed:,} of {count:,} photos could not be read")
        return 1 if self._failed or self._not_kept else 0

    def _line(self, caption: Caption) -> str:
        notes = [f"log p = {caption.score:.2f}"] * (self.arguments.text is not None)
        if self.min_confidence is not None and self.is_doubtful(caption):
            notes.append(f"doubtful: {caption.confidence:.2f}")
        return f"{caption.text} ({', '.join(notes)})" if notes else caption.text

    def _record(self, caption: Caption) -> dict[str, Any]:
        record: dict[str, Any] = {"caption": caption.text, "score": caption.score}
        record |= {"log_probability": caption.log_probability, "confidence": caption.confidence}
        if not math.isnan(caption.agreement):
            record["agreement"] = float(caption.agreement)
        if self.is_doubtful(caption) is not None:
            record["doubtful"] = bool(self.is_doubtful(caption))
        if self.arguments.text is not None:
            record["unknown_words"] = caption.unknown_words
        if self.arguments.boxes:
            pairs = zip(caption.words, caption.boxes.tolist(), strict=True)
            record["boxes"] = [{"word": word, "box": box} for word, box in pairs]
        return record

    def _fail(self, photo: str, error: InputError) -> None:
        self._failed += 1
        say(f"error: {error}")
        if self.arguments.json:
            print_json({"image": photo, "error": str(error)})

    def _lacks_plot(self, photo: str) -> bool:
        return photo in self._plots and not self._plots[photo].path.exists()

    def _plot(self, photo: str, caption: Caption) -> None:
        heads, boxes = self.arguments.heads, self.arguments.boxes
        caption.plot(self._plots[photo].path, heads=heads, boxes=boxes)
        self._has_plotted = True


def _tags(caption: Caption) -> dict[str, Any]:
    """A model that names things always has the key, even where it can name nothing."""
    if not caption.tags and math.isnan(caption.agreement):
        return {}
    return {"tags": [[name, float(chance)] for name, chance in caption.tags]}
