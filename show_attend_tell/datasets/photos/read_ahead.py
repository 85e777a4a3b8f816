"""Working on the next photos while the last ones are being used."""

import collections
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ...support.errors import InputError


def one_ahead(work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """`map(work, items)`, with the next result worked out while the caller uses this one."""
    with ThreadPoolExecutor(1) as thread:
        pending: collections.deque[Future] = collections.deque()
        for item in items:
            pending.append(thread.submit(work, item))
            if len(pending) == 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def read_in_batches(
    load: Callable[[Any], Any], photos: Iterable[Any], size: int
) -> Iterator[list[Any]]:
    """Lists of `load(photo)`, or of the InputError that it raised, with a batch read ahead."""

    def attempt(photo: Any) -> Any:
        try:
            return load(photo)
        except InputError as error:
            return error

    with ThreadPoolExecutor(4) as pool:
        pending: collections.deque[Future] = collections.deque()
        for photo in photos:
            pending.append(pool.submit(attempt, photo))
            if len(pending) == 2 * size:
                yield [pending.popleft().result() for _ in range(size)]
        while pending:
            yield [pending.popleft().result() for _ in range(min(size, len(pending)))]
