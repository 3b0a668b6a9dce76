"""Who may use the server: by the name that they call it, the page that they call from, and their key."""

import hmac
import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nmtkit.errors import UsageError, excerpt

_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True)
class Access:
    api_key: str | None = None
    origins: Sequence[str] = ()
    """The other sites whose pages may call, as `origin_named` gives them."""
    is_loopback: bool = True

    def require_key(self, given: object, headers: Headers) -> None:
        """`given` is the request's field, as LibreTranslate's clients send it."""
        if self.api_key is None:
            return
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if not given and scheme.lower() != "bearer":
            raise HTTPException(403, "this server needs an API key, as api_key")
        key = str(given).encode(errors="replace") if given else token.strip().encode("latin-1")
        if not hmac.compare_digest(key, self.api_key.encode(errors="replace")):
            raise HTTPException(403, "the API key is wrong")

    def around(self, app: ASGIApp) -> ASGIApp:
        """`app`, for welcome callers only, with the headers that confine a browser."""
        if self.origins:
            app = CORSMiddleware(app, self.origins, allow_methods=["GET", "POST"], allow_headers=["*"])

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_confined(message: Message) -> None:
                if "headers" in message:
                    message["headers"] = [*message["headers"], *_HEADERS]
                await send(message)

            objection = self._objection(Headers(scope=scope)) if scope["type"] == "http" else None
            await (JSONResponse({"error": objection}, 403) if objection else app)(scope, receive, send_confined)

        return guarded

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "localhost").lower(), headers.get("origin", "").lower()
        # Another site can point its own name at this machine, and its page then passes for ours.
        if self.is_loopback and not _is_local(host) and host not in map(_host_of, self.origins):
            return f"this server answers to localhost, not to {excerpt(host)}; behind a proxy, give --allow-origin"
        if origin and _host_of(origin) != host and origin not in self.origins and "*" not in self.origins:
            return f"pages of {excerpt(origin, 80)} may not use this server; --allow-origin lets them"
        return None


def origin_named(text: str) -> str:
    """As a browser sends it."""
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d+)?", origin):
        raise UsageError(f"--allow-origin takes a scheme and a host, as in https://example.org, not {excerpt(text)}")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


def _host_of(origin: str) -> str | None:
    return origin.partition("://")[2] or None


@lru_cache(maxsize=64)
def _is_local(host: str) -> bool:
    name = re.sub(r":\d+$", "", host).strip("[]").removesuffix(".")
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
