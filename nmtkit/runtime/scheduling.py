"""Cutting work into batches of like length, and sharing them among the cores."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from nmtkit.errors import NmtkitError

T = TypeVar("T")

_ROWS = {"engine": 160, "cpu": 320, "mps": 640, "cuda": 1280}  # hypotheses in a batch
_TOKENS_PER_ROW = 8  # caps the batch of long sentences
_WAITING, _WAITED_FOR = 64, 128  # threads that wait for the engine, and the sentences of each


def batches_by_length(lengths: Sequence[int], rows: int, tokens: int) -> Iterator[list[int]]:
    """Indices in batches, longest first, so that the last batch to end is a short one."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, min(rows, tokens // max(1, lengths[order[start]])))
        yield order[start : start + size]
        start += size


def lines_ahead(runs_on: str, cores: int) -> int:
    """Only torch pads, and so wants many to sort."""
    return 256 * cores if runs_on == "engine" else 8 * _ROWS[runs_on]


class Scheduler:
    def __init__(self, runs_on: str, cores: int) -> None:
        """`runs_on` is `engine`, or the type of a torch device."""
        self.on_engine = runs_on == "engine"
        self._rows = _ROWS[runs_on]
        # The engine is fastest with a batch on each core; torch spreads each product itself.
        self._workers = cores if self.on_engine else 1
        self._pools: dict[tuple[int, int], ThreadPoolExecutor] = {}
        self.window = lines_ahead(runs_on, cores)

    def run(
        self,
        work: Callable[[list[int]], list[T]],
        lengths: Sequence[int],
        width: int = 1,
        batch_size: int | None = None,
        only_waits: bool = False,
    ) -> Iterator[T]:
        """Start `work` on every batch of indices, and give its results in order as they come.

        With `only_waits`, the work joins the engine's own batches, so many threads may be in it at once.
        An error is raised only where its own index comes.
        """
        if only_waits and not batch_size:
            pool, batches = self._pool(_WAITING + 2 * self._workers), batches_by_length(lengths, _WAITED_FOR, 1 << 30)
        else:
            share = -(-len(lengths) // self._workers)
            size = batch_size or max(1, min(self._rows // width, share))
            tokens = _TOKENS_PER_ROW * max(self._rows, size * width)
            pool, batches = self._pool(self._workers), batches_by_length(lengths, size, tokens)
        places: dict[int, tuple[Future[list[T | NmtkitError]], int]] = {}
        for batch in batches:
            future = pool.submit(_isolating_errors, work, batch)
            places |= {index: (future, row) for row, index in enumerate(batch)}
        return _in_order(map(places.pop, range(len(lengths))))

    def _pool(self, size: int) -> ThreadPoolExecutor:
        """For each process, as threads do not survive a fork."""
        key = os.getpid(), size
        return self._pools.get(key) or self._pools.setdefault(key, ThreadPoolExecutor(size))


def _isolating_errors(work: Callable[[list[int]], list[T]], batch: list[int]) -> list[T | NmtkitError]:
    try:
        return list(work(batch))
    except NmtkitError as error:
        if len(batch) == 1:
            return [error]
    middle = len(batch) // 2
    return _isolating_errors(work, batch[:middle]) + _isolating_errors(work, batch[middle:])


def _in_order(places: Iterable[tuple[Future[list[T | NmtkitError]], int]]) -> Iterator[T]:
    for future, row in places:
        if isinstance(result := future.result()[row], NmtkitError):
            raise result
        yield result
