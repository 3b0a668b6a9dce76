"""`nmtkit serve`."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from typing import Annotated

from typer import Option

from nmtkit.cli import common
from nmtkit.cli.flags import Flags, Given
from nmtkit.errors import UsageError
from nmtkit.runtime.options import SearchOptions

log = logging.getLogger(__name__)

_KEY_VARIABLE = "NMTKIT_API_KEY"


def command(
    *,
    host: Annotated[str, Option(help="0.0.0.0 opens it to the network.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 5000,
    api_key: Annotated[
        str | None, Option(metavar="KEY", help=f"Work only for clients that give this. Default: {_KEY_VARIABLE}.")
    ] = None,
    origins: Annotated[
        list[str] | None, Option("--allow-origin", metavar="ORIGIN", help="A site whose pages may call. Repeatable.")
    ] = None,
    model: Annotated[
        list[str] | None, Option("--model", "-m", help="A model to serve. Repeatable. Default: all on this machine.")
    ] = None,
    languages: common.Languages,
    options: Annotated[Given, Flags(SearchOptions, "beam lenpen")],
    queue: Annotated[int, Option(min=1, help="The most requests that may be waiting.")] = 256,
    timeout: Annotated[int, Option(min=1, max=3600, help="Seconds for which a client may stall.")] = 10,
    runtime: common.RuntimeFlags,
) -> None:
    """Translate and write poems on a web page, and for other programs through LibreTranslate's HTTP API.

    Example: nmtkit serve --port 5000
    """
    from nmtkit.inputs import settings
    from nmtkit.poetry.poet import Poet
    from nmtkit.server import listening
    from nmtkit.server.access import Access, origin_named
    from nmtkit.server.app import build_app
    from nmtkit.translation.routes import BEST
    from nmtkit.translation.translator import Translator

    settings.create(SearchOptions, options).strategy(default="beam")
    key = os.environ.get(_KEY_VARIABLE) if api_key is None else api_key
    if key is not None and not key.strip():  # more likely an unset variable than a wish for no key
        raise UsageError(f"{_KEY_VARIABLE if api_key is None else '--api-key'} is empty")
    has_pair = len(languages) == 2 and languages["source_lang"].lower() != "auto"
    if BEST in (model or ()) and not has_pair:
        raise UsageError("--model best needs -s and -t here, as no request may fetch a model")
    allowed = list(map(origin_named, origins or ()))
    with listening.listen(host, port) as listener:
        access = Access(key, allowed, listening.is_loopback(listener))
        names: Sequence[str | None] = model or [None]
        translators = [Translator(name, **languages, **runtime) for name in names]
        app = build_app(translators, options, queue, access, partial(Poet, **runtime))
        log.info(f"listening on {listening.address_of(listener)}")
        if not (access.is_loopback or key):
            log.warning("anyone who can reach this machine may use the server; --api-key limits that")
        listening.serve(app, listener, timeout)
