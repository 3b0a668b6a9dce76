"""LibreTranslate's API over translators that are already loaded."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from nmtkit import files
from nmtkit.errors import NmtkitError, excerpt
from nmtkit.inputs import limits
from nmtkit.text import languages
from nmtkit.text.detection import identify
from nmtkit.translation.translator import Translator

_THREADS = 64  # requests in work at once; on the engine, their sentences share batches
_MOST_ALTERNATIVES = 10
_TRADITIONAL = ("zt", "zh-hant", "zh-tw", "zh-hk")  # zt is LibreTranslate's own code

Fields = Mapping[str, Any]


@dataclass
class Service:
    translators: Mapping[tuple[str, str], Translator]
    """By source and target language."""
    options: Mapping[str, Any] = field(default_factory=dict)

    def translate(self, fields: Fields) -> dict[str, Any]:
        texts, kind, count = _texts(fields), fields.get("format") or "text", str(fields.get("alternatives") or 0)
        if kind not in ("text", "html"):
            raise NmtkitError("format must be text or html")
        if count not in map(str, range(_MOST_ALTERNATIVES + 1)):
            raise NmtkitError(f"alternatives must be a whole number up to {_MOST_ALTERNATIVES}")
        source, target = _language(fields, "source"), _language(fields, "target")
        detected = [self._detect(text) for text in texts] if source == "auto" else []
        sources = [found["language"] for found in detected] or [source] * len(texts)
        answer: dict[str, list[Any]] = {"translatedText": list(texts)}
        answer |= {"detectedLanguage": detected} if source == "auto" else {}
        answer |= {"alternatives": [[] for _ in texts]} if int(count) else {}
        for language in dict.fromkeys(sources):
            if _code(language) == _code(target):
                continue
            translator, own = self._find(language, target), [i for i, each in enumerate(sources) if each == language]
            for index, text in zip(own, self._write(translator, [texts[i] for i in own], kind), strict=True):
                answer["translatedText"][index] = text
                if int(count) and kind == "text":
                    found = translator.translate(texts[index], **{**self.options, "nbest": int(count) + 1})[0].nbest
                    others = dict.fromkeys(each.text for each in found if each.text != text)
                    answer["alternatives"][index] = list(others)[: int(count)]
        return {name: values[0] for name, values in answer.items()} if isinstance(fields["q"], str) else answer

    def detect(self, fields: Fields) -> list[dict[str, Any]]:
        return [self._detect(" ".join(_texts(fields)))]

    def languages(self, _: Fields) -> list[dict[str, Any]]:
        return [
            {
                "code": code,
                "name": languages.language_name(code),
                "targets": [t for s, t in self.translators if s == code],
            }
            for code in self._codes
        ]

    @property
    def _codes(self) -> list[str]:
        return list(dict.fromkeys(code for pair in self.translators for code in pair))

    def _write(self, translator: Translator, texts: list[str], kind: str) -> list[str]:
        if kind == "html":
            return [translator.translate_document(text, "html", name="q", **self.options).text for text in texts]
        return [result.text for result in translator.translate(texts, **self.options)]

    def _find(self, source: str, target: str) -> Translator:
        wanted = languages.language_code(_code(source) or source), _code(target)
        for (own_source, own_target), translator in self.translators.items():
            if (languages.language_code(own_source), _code(own_target)) == wanted:
                return translator
        known = ", ".join(map(" to ".join, self.translators))
        raise NmtkitError(f"{excerpt(source)} to {excerpt(target)} is not supported; this server has {known}")

    def _detect(self, text: str) -> dict[str, Any]:
        best, confidence = identify(text, [source for source, _ in self.translators])
        return {"confidence": round(100 * confidence), "language": best}


def _code(language: str) -> str | None:
    return "zh-Hant" if language.lower() in _TRADITIONAL else languages.language_code(language)


def _language(fields: Fields, name: str) -> str:
    if not isinstance(value := fields.get(name), str) or not (0 < len(value) < 50 and value.isprintable()):
        raise NmtkitError(f"Invalid request: missing {name} parameter")
    return value


def _texts(fields: Fields) -> list[str]:
    texts = [given] if isinstance(given := fields.get("q"), str) else given
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise NmtkitError("Invalid request: q must be a string or a list of strings")
    if len(texts) > limits.REQUEST_TEXTS:
        raise HTTPException(413, f"more than {limits.REQUEST_TEXTS:,} texts")
    if any(map(files.NOT_TEXT.search, texts)):
        raise NmtkitError("q holds NUL or half of a surrogate pair")
    return texts


async def _fields(request: Request) -> Fields:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            raise HTTPException(413, f"the request is larger than {limits.REQUEST_BYTES:,} bytes")
    if "json" in request.headers.get("content-type", "") or body.lstrip().startswith(b"{"):
        fields = files.parse_json(body.decode("utf-8-sig", "surrogateescape"), "the request")
        if not isinstance(fields, dict):
            raise NmtkitError("the request must be a JSON object")
        return fields

    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": bytes(body)}

    async with Request(request.scope, replay).form(max_files=0) as form:
        values = form or request.query_params
        return {**values, **({"q": values.getlist("q")} if len(values.getlist("q")) > 1 else {})}


def build_app(translators: Sequence[Translator], options: Fields | None = None, queue: int = 256) -> Starlette:
    """The first translator that has a direction serves it. `queue` is the most requests that may be waiting."""
    by_direction: dict[tuple[str, str], Translator] = {}
    for translator in translators:
        source, target = translator.languages
        pairs = [(source, target)] if source and target else translator.pairs()
        for direction in [*pairs, *((one, "zh-Hant") for one, other in pairs if other == "zh")]:
            by_direction.setdefault(direction, translator.between(*direction))
    service, threads, waiting = Service(by_direction, options or {}), anyio.CapacityLimiter(_THREADS), 0

    def endpoint(answer: Callable[[Fields], Any]) -> Callable[[Request], Awaitable[JSONResponse]]:
        async def respond(request: Request) -> JSONResponse:
            nonlocal waiting
            if waiting >= queue:
                raise HTTPException(429, "too many requests are waiting", {"Retry-After": "1"})
            waiting += 1
            try:
                work = partial(answer, await _fields(request))
                return JSONResponse(await anyio.to_thread.run_sync(work, limiter=threads))
            finally:
                waiting -= 1

        return respond

    routes = [
        Route("/translate", endpoint(service.translate), methods=["POST"]),
        Route("/detect", endpoint(service.detect), methods=["POST"]),
        Route("/languages", endpoint(service.languages), methods=["GET", "POST"]),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refuse, NmtkitError: _refuse})


def _refuse(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error).encode(errors="replace").decode()}, 400)
