"""The server's routes."""

import logging
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from nmtkit.documents.formats import FORMATS
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.poetry.poet import Poet
from nmtkit.server.access import Access
from nmtkit.server.dispatch import Dispatcher
from nmtkit.server.downloads import Downloads
from nmtkit.server.languages import AUTO, Pairs, name_of
from nmtkit.server.poems import Poems
from nmtkit.server.translating import Translating
from nmtkit.translation.translator import Translator
from nmtkit.verse.tunes import all_tunes

log = logging.getLogger(__name__)

PAGE = Path(__file__).with_name("page")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_TYPING_PAUSE = 250  # milliseconds


def build_app(
    translators: Sequence[Translator],
    options: Mapping[str, Any] | None = None,
    queue: int = 256,
    access: Access | None = None,
    load_poet: Callable[[], Poet] = Poet,
) -> ASGIApp:
    """`options` are for every search. `queue` is the most requests that may be in work or waiting."""
    access, pairs, downloads = access or Access(), Pairs(translators), Downloads()
    translating, poems = Translating(pairs, options or {}), Poems(load_poet)
    dispatcher = Dispatcher(access, translating, queue)

    async def translate_file(request: Request) -> dict[str, Any]:
        file = await dispatcher.run(request, translating.file, limits.UPLOAD_BYTES)
        address = f"{request.base_url}download_file/{downloads.offer(file)}"
        return {"translatedFileUrl": address, **({"warnings": file.warnings} if file.warnings else {})}

    routes = [
        _posted("/translate", dispatcher.translate),
        _posted("/translate_sentences", partial(dispatcher.run, answer=translating.sentences)),
        _posted("/translate_file", translate_file),
        _posted("/detect", partial(dispatcher.run, answer=translating.detect)),
        _posted("/poem", partial(dispatcher.run, answer=poems.write)),
        _posted("/check_poem", partial(dispatcher.run, answer=poems.check)),
        _posted("/suggest", _suggest),
        Route("/download_file/{token}", downloads.fetch),
        Route("/languages", lambda _: JSONResponse(_languages(pairs)), methods=["GET", "POST"]),
        Route("/frontend/settings", lambda _: JSONResponse(_settings(pairs, access))),
        Route("/tunes", lambda _: JSONResponse([tune.names[0] for tune in all_tunes()])),
        Route("/health", lambda _: JSONResponse({"status": "ok"})),
        *(_static(path) for path in PAGE.iterdir() if path.suffix in _MEDIA_TYPES),
    ]
    return access.around(Starlette(routes=routes, exception_handlers={HTTPException: _refuse, NmtkitError: _refuse}))


def _languages(pairs: Pairs) -> list[dict[str, Any]]:
    return [{"code": code, "name": name_of(code), "targets": own} for code, own in pairs.targets().items()]


def _settings(pairs: Pairs, access: Access) -> dict[str, Any]:
    target = next((own[0] for own in pairs.targets().values() if own), "en")
    return {
        "charLimit": -1,  # the limit is in bytes
        "frontendTimeout": _TYPING_PAUSE,
        "apiKeys": access.api_key is not None,
        "keyRequired": access.api_key is not None,
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": [suffix for each in FORMATS.values() for suffix in each.suffixes.split()],
        "uploadLimit": limits.UPLOAD_BYTES,
        "language": {"source": {"code": AUTO, "name": "Detect"}, "target": {"code": target, "name": name_of(target)}},
    }


async def _suggest(_: Request) -> None:
    raise HTTPException(403, "this server keeps no text, and so takes no suggestions")


def _static(path: Path) -> Route:
    """A route for each of the page's files, so that no request ever names a path."""
    content, media_type = path.read_bytes(), _MEDIA_TYPES[path.suffix]
    address = "/" if path.name == "index.html" else f"/page/{path.name}"
    return Route(address, lambda _: Response(content, media_type=media_type))


def _posted(path: str, answer: Callable[[Request], Awaitable[Any]]) -> Route:
    async def respond(request: Request) -> Response:
        try:
            return JSONResponse(await answer(request))
        except ClientDisconnect:
            return Response(status_code=499)  # which nobody reads
        except (HTTPException, NmtkitError):
            raise
        except Exception as error:  # its message may quote a user's text, so only its kind and place are logged
            place = traceback.extract_tb(error.__traceback__)[-1]
            log.error(f"{path} failed with {type(error).__name__} at {place.filename}:{place.lineno}")
            raise HTTPException(500, "the server failed on this request") from None

    return Route(path, respond, methods=["POST"])


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error).encode(errors="replace").decode()}, 400)
