"""Working through an input of any length in windows, without waiting for lines that have not come."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from nmtkit.errors import NmtkitError

In = TypeVar("In")
Out = TypeVar("Out")

_GATHERING_SECONDS = 0.002  # long enough for a file to deliver its next line
_FIRST_WINDOW = 32  # small, for an early first result


class _Reader(Generic[In]):
    """Reads ahead on a thread, as an iterator cannot be asked whether it would block."""

    def __init__(self, items: Iterable[In], ahead: int) -> None:
        self._queue: queue.SimpleQueue[tuple[In] | None] = queue.SimpleQueue()
        self._ahead, self._was_taken_from = ahead, threading.Event()
        self._closed = False
        self.ended = False
        self.error: Exception | None = None
        threading.Thread(target=self._read, args=(items,), daemon=True).start()

    def _read(self, items: Iterable[In]) -> None:
        try:
            for item in items:
                self._queue.put((item,))
                while self._queue.qsize() >= self._ahead and not self._closed:
                    self._was_taken_from.wait()
                    self._was_taken_from.clear()
                if self._closed:
                    return
        except Exception as error:  # raised by the consumer, after the items before it
            self.error = error
        self._queue.put(None)

    def take(self, most: int, wait: bool) -> list[In]:
        window: list[In] = []
        while len(window) < most and not self.ended:
            try:
                # A lone line is someone waiting for its answer, so it is not held back.
                patience = None if wait and not window else _GATHERING_SECONDS * (len(window) > 1)
                entry = self._queue.get(timeout=patience)
            except queue.Empty:
                break
            window += entry or ()
            self.ended = entry is None
        self._was_taken_from.set()
        return window

    def close(self) -> None:
        self._closed = True
        self._was_taken_from.set()


def _begun(begin: Callable[[Sequence[In], int], Iterable[Out]], items: Sequence[In], first: int) -> Iterable[Out]:
    try:
        return begin(items, first)
    except NmtkitError:  # it comes again in its own place, after the results before it
        return (result for number, item in enumerate(items, first) for result in begin([item], number))


def stream(items: Iterable[In], begin: Callable[[Sequence[In], int], Iterable[Out]], window: int) -> Iterator[Out]:
    """Results in order. `begin` gets a window and its first item's number, and may work in the background.

    The next window is begun before the last is collected, so that no core idles between them.
    """
    reader, numbered = _Reader(items, window), 0
    begun: deque[Iterable[Out]] = deque()
    try:
        while True:
            size = window if numbered else min(window, _FIRST_WINDOW)
            if taken := reader.take(size, wait=not begun):
                begun.append(_begun(begin, taken, numbered))
                numbered += len(taken)
            if not begun:
                break
            if len(begun) > 1 or not taken:
                yield from begun.popleft()
        if reader.error:
            raise reader.error
    finally:
        reader.close()
