"""Working on short requests a group at a time when many come, as Python's part then costs each far less."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

from nmtkit.runtime.tickets import Ticket
from nmtkit.server.workers import Workers

In = TypeVar("In")
Out = TypeVar("Out")

_LARGEST_GROUP = 16


class Gatherer(Generic[In, Out]):
    """An item starts at once unless `lanes` groups are in work, and then joins the next group."""

    def __init__(self, work: Callable[[Sequence[In]], Sequence[Out]], workers: Workers, lanes: int) -> None:
        self._work, self._workers, self._free = work, workers, lanes
        self._waiting: deque[tuple[In, asyncio.Future[Out]]] = deque()

    def submit(self, item: In) -> asyncio.Future[Out]:
        loop = asyncio.get_running_loop()
        self._waiting.append((item, result := loop.create_future()))
        loop.call_soon(self._advance)  # after the others that came with it
        return result

    def _advance(self) -> None:
        while self._waiting and self._free > 0:
            group = [self._waiting.popleft() for _ in range(min(len(self._waiting), _LARGEST_GROUP))]
            if awaited := [(item, result) for item, result in group if not result.cancelled()]:
                self._start(awaited)

    def _start(self, group: Sequence[tuple[In, asyncio.Future[Out]]]) -> None:
        self._free -= 1
        done = self._workers.in_thread(partial(self._work, [item for item, _ in group]), Ticket(is_short=True))
        done.add_done_callback(partial(self._deliver, group))

    def _deliver(self, group: Sequence[tuple[In, asyncio.Future[Out]]], done: asyncio.Future[Sequence[Out]]) -> None:
        self._free += 1
        error = done.exception()
        for index, (item, result) in enumerate(group):
            if result.cancelled():
                continue
            if not error:
                result.set_result(done.result()[index])
            elif len(group) == 1:
                result.set_exception(error)
            else:  # alone, to find whose error it is
                self._start([(item, result)])
        self._advance()
