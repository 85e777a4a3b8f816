"""Working on the next photos while the last ones are being used."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from more_itertools import chunked

from ...support.errors import InputError


def one_ahead(work: Callable, items: Iterable) -> Iterator:
    """`map(work, items)`, with the next result worked out while the caller uses this one."""
    return _map_ahead(work, items, ahead=1, threads=1)


def read_in_batches(load: Callable, photos: Iterable, size: int) -> Iterator[list]:
    """Lists of `load(photo)`, or of the InputError that it raised, with a batch read ahead."""

    def attempt(photo: Any) -> Any:
        try:
            return load(photo)
        except InputError as error:
            return error

    return chunked(_map_ahead(attempt, photos, ahead=size, threads=4), size)


def _map_ahead(work: Callable, items: Iterable, ahead: int, threads: int) -> Iterator:
    with ThreadPoolExecutor(threads) as pool:
        pending = deque[Future]()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        yield from map(Future.result, pending)
