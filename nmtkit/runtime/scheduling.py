"""Cutting work into batches of like length, and sharing them among the cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_ROWS = {"engine": 160, "cpu": 320, "mps": 640, "cuda": 1280}  # hypotheses in a batch
_TOKENS_PER_ROW = 8  # caps the batch of long sentences


def batches_by_length(lengths: Sequence[int], rows: int, tokens: int) -> Iterator[list[int]]:
    """Indices in batches, longest first, so that the last batch to end is a short one."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, min(rows, tokens // max(1, lengths[order[start]])))
        yield order[start : start + size]
        start += size


class Scheduler:
    def __init__(self, runs_on: str, cores: int) -> None:
        """`runs_on` is `engine`, or the type of a torch device."""
        self.on_engine = runs_on == "engine"
        self._rows = _ROWS[runs_on]
        # The engine is fastest with a batch on each core; torch spreads each product itself.
        self._workers = cores if self.on_engine else 1
        self._pool = ThreadPoolExecutor(self._workers)
        self.window = 256 * cores if self.on_engine else 8 * self._rows
        """Lines to read ahead. Only torch pads, and so wants many to sort."""

    def run(
        self,
        work: Callable[[list[int]], list[T]],
        lengths: Sequence[int],
        width: int = 1,
        batch_size: int | None = None,
    ) -> Iterator[T]:
        """Start `work` on every batch of indices, and give its results in order as they come."""
        share = -(-len(lengths) // self._workers)
        size = batch_size or max(1, min(self._rows // width, share))
        tokens = _TOKENS_PER_ROW * max(self._rows, size * width)
        places: dict[int, tuple[Future[list[T]], int]] = {}
        for batch in batches_by_length(lengths, size, tokens):
            future = self._pool.submit(work, batch)
            places |= {index: (future, row) for row, index in enumerate(batch)}
        return (future.result()[row] for future, row in map(places.pop, range(len(lengths))))
