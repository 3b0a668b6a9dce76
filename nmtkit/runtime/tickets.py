"""A request's claim on cores that it shares with others, by which a server paces it and calls it off."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


class Cancelled(BaseException):
    """Nobody is waiting for the result. Like asyncio's, it passes the handlers of ordinary errors."""


@dataclass(eq=False)
class Ticket:
    is_cancelled: bool = False
    is_short: bool = False
    """For several short requests that go as one."""
    tokens: int = 0
    """Of all that it has asked to have translated."""

    def cancel(self) -> None:
        self.is_cancelled = True

    def run(self, work: Callable[[], T]) -> T:
        previous = _current.set(self)
        try:
            return work()
        finally:
            _current.reset(previous)


_current: ContextVar[Ticket | None] = ContextVar("ticket", default=None)


def current() -> Ticket | None:
    return _current.get()


def stop_if_cancelled() -> None:
    if (ticket := current()) and ticket.is_cancelled:
        raise Cancelled
