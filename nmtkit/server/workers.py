"""Taking requests in, within limits, and working on each for as long as its client waits."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from nmtkit.inputs import limits
from nmtkit.runtime.tickets import Ticket

T = TypeVar("T")


class Workers:
    """A request counts towards `queue` only once it has all come, so stalled clients take nobody's place."""

    def __init__(self, queue: int) -> None:
        self._free, self._free_bytes = queue, limits.HELD_BYTES
        self._threads = ThreadPoolExecutor(queue)  # one each, or a short request could wait for a long one's

    async def run(self, request: Request, start: Callable[[bytes], asyncio.Future[T]], most_bytes: int) -> T:
        """`start` is given the body. Its future is cancelled if the client leaves."""
        too_large = f"the request is larger than {most_bytes:,} bytes"
        if (declared := int(request.headers.get("content-length", 0))) > most_bytes:
            # Closing on a client that is still sending, as urllib would be, leaves it without the reason.
            if request.headers.get("connection", "").lower() == "close" and declared <= limits.HELD_BYTES:
                async for _ in request.stream():
                    pass
            raise HTTPException(413, too_large)
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                self._free_bytes -= len(chunk)
                if len(body) > most_bytes:
                    raise HTTPException(413, too_large)
                if self._free_bytes < 0 and len(body) > limits.REQUEST_HEAD_BYTES:  # a sentence still gets in
                    raise busy()
            return await self._while_awaited(request, start, bytes(body))
        finally:
            self._free_bytes += len(body)

    def in_thread(self, work: Callable[[], T], ticket: Ticket) -> asyncio.Future[T]:
        result = asyncio.get_running_loop().run_in_executor(self._threads, ticket.run, work)
        result.add_done_callback(lambda _: ticket.cancel())
        return result

    async def _while_awaited(self, request: Request, start: Callable[[bytes], asyncio.Future[T]], body: bytes) -> T:
        if not self._free:
            raise busy()
        result = start(body)
        self._free -= 1
        departure = asyncio.ensure_future(request.receive())  # after the body, the only news is a disconnect
        departure.add_done_callback(lambda _: result.cancel())
        try:
            return await result
        except asyncio.CancelledError:
            if departure.done():
                raise ClientDisconnect from None
            raise
        finally:
            self._free += 1
            departure.cancel()


def busy() -> HTTPException:
    return HTTPException(429, "too many requests are waiting", {"Retry-After": "1"})
