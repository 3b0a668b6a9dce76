"""Cutting work into batches of like length, and sharing them among the cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from nmtkit.errors import NmtkitError
from nmtkit.runtime import tickets
from nmtkit.runtime.tickets import Ticket

T = TypeVar("T")

_ROWS = {"engine": 160, "cpu": 320, "mps": 640, "cuda": 1280}  # hypotheses in a batch
_TOKENS_PER_ROW = 8  # caps the batch of long sentences
_WAITING, _WAITED_FOR = 64, 128  # threads that wait for the engine, and the sentences of each
_SHORT = 256  # tokens, up to which a ticket's work never waits for a turn
# A sentence takes as long as its batch does, so a long request may fill only this much of the engine's.
_TURNS_PER_CORE, _TURN_SIZE, _TURN_TOKENS = 2, 2, 256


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
        self._hurried: set[Ticket] = set()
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
        Under a ticket, it takes turns with other tickets' work. An error is raised only where its own index comes.
        """
        if ticket := tickets.current():
            tickets.stop_if_cancelled()
            ticket.tokens += sum(lengths)
        if batch_size or not only_waits:
            share = -(-len(lengths) // self._workers)
            size = batch_size or max(1, min(self._rows // width, share))
            threads, tokens = self._workers, _TOKENS_PER_ROW * max(self._rows, size * width)
        elif not ticket:
            threads, size, tokens = _WAITING + 2 * self._workers, _WAITED_FOR, 1 << 30
        elif ticket.tokens > _SHORT and not ticket.is_short:
            threads, size, tokens = _TURNS_PER_CORE * self._workers, _TURN_SIZE, _TURN_TOKENS
        else:
            return map(_unless_error, self._at_once(work, len(lengths), ticket))
        places: dict[int, tuple[Future[list[T | NmtkitError]], int]] = {}
        running: set[Future[list[T | NmtkitError]]] = set()
        for batch in batches_by_length(lengths, size, tokens):
            # Other tickets' batches get between its own, and it all but stands aside for a short request.
            while ticket and len(running) >= (1 if self._hurried else threads):
                running = wait(running, return_when=FIRST_COMPLETED).not_done
                tickets.stop_if_cancelled()
            running.add(future := self._pool(threads).submit(_isolating_errors, work, batch))
            places |= {index: (future, row) for row, index in enumerate(batch)}
        return (_unless_error(future.result()[row]) for future, row in map(places.pop, range(len(lengths))))

    def _at_once(self, work: Callable[[list[int]], list[T]], count: int, ticket: Ticket) -> list[T | NmtkitError]:
        self._hurried.add(ticket)
        try:
            return _isolating_errors(work, list(range(count)))
        finally:
            self._hurried.remove(ticket)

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


def _unless_error(result: T | NmtkitError) -> T:
    if isinstance(result, NmtkitError):
        raise result
    return result
