"""One client's connection, which is dropped if the client stalls, and soon after the server is told to stop."""

import asyncio
import json
from http import HTTPStatus
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nmtkit.inputs import limits

_SLOWEST = 1000  # bytes a second; a client that only trickles is stalling too
_GRACE = 1.0  # seconds for work to end once the server is told to stop


class Connection(HttpToolsProtocol):
    """Uvicorn itself times only the silence between two requests."""

    def __init__(self, *arguments: Any, patience: float, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._patience = patience
        self._deadline = self.loop.time() + patience
        self._unsent = 0
        self._head: int | None = 0  # its bytes so far, while a request's head is awaited

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._credit(len(data))
        self._unset_keepalive_if_required()
        if self._head is not None:
            self._head += len(data)
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._decline_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError:
            self._drop(400, "the request is not valid HTTP; an address must be percent-encoded")
        if (self._head or 0) > limits.REQUEST_HEAD_BYTES:
            self._drop(431, f"the address and headers are larger than {limits.REQUEST_HEAD_BYTES:,} bytes")

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_headers_complete()
            self._head = None

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            self._head = 0
            super().on_message_complete()

    def on_response_complete(self) -> None:
        self._deadline = self.loop.time() + self._patience
        super().on_response_complete()

    def shutdown(self) -> None:
        super().shutdown()
        self.loop.call_later(_GRACE, self._drop, 503, "the server is stopping")

    @property
    def _owes_answer(self) -> bool:
        return self.cycle is not None and not self.cycle.response_started

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java's client offers HTTP/2 with each request. The parser would lose the body, so it reads the head anew."""
        if (method := self.parser.get_method()) == b"CONNECT":
            self._drop(405, "this is not a proxy")
            return
        headers = b"".join(b"%s: %s\r\n" % pair for pair in self.headers if pair[0] != b"upgrade")
        self.parser, self._head = httptools.HttpRequestParser(self), 0
        self.data_received(b"%s %s HTTP/1.1\r\n%s\r\n%s" % (method, self.url, headers, rest))

    def _credit(self, size: int) -> None:
        self._deadline = min(self._deadline + size / _SLOWEST, self.loop.time() + self._patience)

    def _watch(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        self._credit(max(0, self._unsent - unsent))
        self._unsent = unsent
        if not unsent and self._owes_answer and not self.cycle.more_body:  # it is the client that waits
            self._deadline = self.loop.time() + self._patience
        self._timer = self.loop.call_later(self._patience / 4, self._watch)
        if self.loop.time() > self._deadline:
            self._drop(408, "the request came too slowly")

    def _drop(self, status: int, message: str) -> None:
        if not self.transport.is_closing() and (self._owes_answer or self._head):
            body = json.dumps({"error": message})
            head = f"content-type: application/json\r\ncontent-length: {len(body)}\r\nconnection: close"
            self.transport.write(f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{head}\r\n\r\n{body}".encode())
        self.transport.abort()
