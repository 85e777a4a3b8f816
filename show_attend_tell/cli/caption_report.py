"""What `caption` prints, keeps and draws."""

import argparse
import collections
import math
import sys
from typing import Any

from tqdm import tqdm

from ..captioning.caption import Caption
from ..outputs import review
from ..outputs.authors import COPY, MODEL, PERSON, Choice, Entry
from ..outputs.plots import plot_files
from ..outputs.table import CaptionTable
from ..support.errors import InputError
from ..support.progress import say
from ..support.user_files import PAGE, UserFile
from .common import print_json

SCORES = ("score", "log_probability", "confidence")


class Report:
    def __init__(self, arguments: argparse.Namespace, photos: list[str], table: CaptionTable):
        self.arguments, self._table, self._total = arguments, table, len(photos)
        self.problems: list[str] = []  # for the page
        self._min_confidence = getattr(arguments, "min_confidence", None)
        self._counts: collections.Counter[str] = collections.Counter()
        self._doubtful_sidecars: dict[str, list[str]] = {}
        self._cards: list[str] = []
        self._plots = plot_files(photos, arguments.plot) if arguments.plot else {}
        self._unknown_words: tuple[str, ...] = ()

    def files_for(self, photos: list[str]) -> list[UserFile]:
        """The files that will be drawn."""
        files = [self._plots[photo] for photo in dict.fromkeys(photos) if photo in self._plots]
        return files + ([UserFile(self.arguments.html, PAGE)] if self.arguments.html else [])

    def lacks_plot(self, photo: str) -> bool:
        return photo in self._plots and not self._plots[photo].path.exists()

    def add(self, photo: str, result: Caption | InputError, choice: Choice) -> None:
        arguments = self.arguments
        self._counts["all"] += 1
        if isinstance(result, InputError):
            self._counts["unread"] += 1
            self.problems.append(str(result))
            say(f"error: {result}")
            if arguments.json:
                print_json({"image": photo, "error": str(result)})
            return
        entry = choice.entry(result, self._is_doubtful(result), arguments.text)
        self._counts["doubtful"] += bool(entry.doubtful)
        self._unknown_words = result.unknown_words if arguments.text else ()
        if choice.is_new:
            self._keep(photo, entry, choice)
            with tqdm.external_write_mode(sys.stdout):
                self._print(photo, result, entry)
        if arguments.plot and (choice.is_new or self.lacks_plot(photo)):
            result.plot(self._plots[photo].path, heads=arguments.heads, boxes=arguments.boxes)
            self._counts["plots"] += 1
        if arguments.html:
            self._cards.append(review.card_html(photo, photo, entry, self._table, self._total))

    def name_doubtful_sidecars(self) -> None:
        """A sidecar has no place for the mark."""
        if self._doubtful_sidecars:
            say("These photos got a doubtful caption. Check their sidecars:")
        for photo, names in self._doubtful_sidecars.items():
            say(f"  {photo} ({', '.join(names)})")

    def finish(self) -> bool:
        """Returns whether something failed."""
        counts = self._counts
        if self._unknown_words:
            say(f"The model does not know these words: {', '.join(self._unknown_words)}")
        if counts["plots"]:
            say(f"The attention pictures are in {self.arguments.plot}")
        if self._cards:
            content = review.review_html(self._table, self._cards, self.problems)
            UserFile(self.arguments.html, PAGE).write(content)
            say(f"Wrote {self.arguments.html}")
        if counts["doubtful"]:
            say(f"{counts['doubtful']:,} of {counts['all']:,} captions are doubtful")
        if counts["unread"] and counts["all"] > 1:
            say(f"{counts['unread']:,} of {counts['all']:,} photos could not be read")
        return bool(counts["unread"] or counts["unkept"])

    def _keep(self, photo: str, entry: Entry, choice: Choice) -> None:
        for store, before in choice.due.items():
            is_original = entry.author == COPY and before and before.text == entry.text
            try:
                sidecar = store.add(
                    photo, entry._replace(author=PERSON) if is_original else entry, before
                )
            except (ValueError, OSError) as error:  # one photo's sidecar does not stop the others
                self._counts["unkept"] += 1
                say(f"error: the caption of {photo} was not kept: {error}")
            else:
                if sidecar and entry.doubtful:
                    self._doubtful_sidecars.setdefault(photo, []).append(sidecar.name)

    def _is_doubtful(self, caption: Caption) -> bool | None:
        if self.arguments.text is not None:
            return None
        if self._min_confidence is None:
            return caption.doubtful
        return caption.confidence < self._min_confidence

    def _print(self, photo: str, caption: Caption, entry: Entry) -> None:
        others = caption.alternatives if hasattr(self.arguments, "num_samples") else ()
        if entry.author == COPY:  # the model has not scored these words
            record = {"caption": entry.text, **dict.fromkeys(SCORES)}
            lines, others = [" ".join(entry.text.split())], ()
        else:
            record, lines = self._record(caption), list(map(self._line, (caption, *others)))
        if self.arguments.json:
            author = MODEL if entry.author == MODEL else PERSON
            if caption.tags or not math.isnan(caption.agreement):  # with naming, even if empty
                record["tags"] = [[name, float(chance)] for name, chance in caption.tags]
            samples = {"other_samples": list(map(self._record, others))} if others else {}
            print_json({"image": photo, **record, "author": author, **samples})
            return
        print(*(f"{photo}: {line}" for line in lines), sep="\n", flush=True)
        # Programs read the plain lines, so a mark that nobody asked for goes to standard error.
        if entry.doubtful and self._min_confidence is None:
            say(f"  doubtful: {photo} (agreement {caption.agreement:.2f})")

    def _line(self, caption: Caption) -> str:
        if self.arguments.text is not None:
            return f"{caption.text} (log p = {caption.score:.2f})"
        if self._min_confidence is not None and self._is_doubtful(caption):
            return f"{caption.text} (doubtful: {caption.confidence:.2f})"
        return caption.text

    def _record(self, caption: Caption) -> dict[str, Any]:
        record = {"caption": caption.text} | {name: getattr(caption, name) for name in SCORES}
        if not math.isnan(caption.agreement):
            record["agreement"] = float(caption.agreement)
        if (is_doubtful := self._is_doubtful(caption)) is not None:
            record["doubtful"] = bool(is_doubtful)
        if self.arguments.text is not None:
            record["unknown_words"] = caption.unknown_words
        if self.arguments.boxes:
            pairs = zip(caption.words, caption.boxes.tolist(), strict=True)
            record["boxes"] = [{"word": word, "box": box} for word, box in pairs]
        return record
