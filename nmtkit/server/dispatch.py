"""The way of every request that does work: within the limits, past the key, and to a thread."""

from asyncio import Future
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from starlette.requests import Request

from nmtkit.host.hardware import usable_cores
from nmtkit.inputs import limits
from nmtkit.runtime.tickets import Ticket
from nmtkit.server.access import Access
from nmtkit.server.fields import Fields
from nmtkit.server.gathering import Gatherer
from nmtkit.server.translating import Translating, is_plain
from nmtkit.server.workers import Workers

T = TypeVar("T")

_SHORT_BYTES = 1000


class Dispatcher:
    def __init__(self, access: Access, translating: Translating, queue: int) -> None:
        self._access, self._translating, self._workers = access, translating, Workers(queue)
        # The spare lane keeps the cores busy while one group is being answered.
        self._gatherer = Gatherer(translating.translate_together, self._workers, lanes=usable_cores() + 1)

    async def run(self, request: Request, answer: Callable[[Fields], T], most_bytes: int = limits.REQUEST_BYTES) -> T:
        return await self._workers.run(request, partial(self._start, request, answer), most_bytes)

    async def translate(self, request: Request) -> dict[str, Any]:
        """Like `run`, but short requests go in groups."""
        return await self._workers.run(request, partial(self._start_translating, request), limits.REQUEST_BYTES)

    def _start(self, request: Request, answer: Callable[[Fields], T], body: bytes) -> Future[T]:
        return self._workers.in_thread(lambda: answer(self._admitted(request, body)), Ticket())

    def _start_translating(self, request: Request, body: bytes) -> Future[dict[str, Any]]:
        is_short = len(body) + len(request.scope["query_string"]) <= _SHORT_BYTES
        if is_short and is_plain(fields := self._admitted(request, body)):
            return self._gatherer.submit(fields)
        return self._start(request, self._translating.translate, body)

    def _admitted(self, request: Request, body: bytes) -> Fields:
        fields = Fields.parse(body, request.headers.get("content-type", ""), request.scope["query_string"])
        self._access.require_key(fields.given.get("api_key"), request.headers)
        return fields
