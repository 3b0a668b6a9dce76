"""Translated files, held in memory until they are fetched, as LibreTranslate's API takes two requests for one."""

import asyncio
import secrets
from urllib.parse import quote

from anyascii import anyascii
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from nmtkit.documents.translating import TranslatedFile
from nmtkit.inputs import limits
from nmtkit.server.workers import busy

KEPT_SECONDS = 300


class Downloads:
    def __init__(self) -> None:
        self._files: dict[str, TranslatedFile] = {}
        self._size = 0

    def offer(self, file: TranslatedFile) -> str:
        """The last part of its address, which cannot be guessed, and so needs no key."""
        if self._files and self._size + len(file.content) > limits.HELD_BYTES:
            raise busy()
        token = f"{secrets.token_hex(16)}.{file.name}"
        self._files[token] = file
        self._size += len(file.content)
        asyncio.get_running_loop().call_later(KEPT_SECONDS, self._forget, token)
        return quote(token, safe="")

    async def fetch(self, request: Request) -> Response:
        if not (file := self._files.get(token := request.path_params["token"])):
            raise HTTPException(404, f"no such file; a translation is given once, within {KEPT_SECONDS // 60} minutes")
        if request.method == "GET":
            self._forget(token)
        plain, exact = quote(anyascii(file.name), safe=" "), quote(file.name, safe="")
        disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{exact}"
        # With its own type, a page or a script that someone uploaded could be run as ours.
        return Response(file.content, 200, {"Content-Disposition": disposition}, "application/octet-stream")

    def _forget(self, token: str) -> None:
        if file := self._files.pop(token, None):
            self._size -= len(file.content)
