"""`nmtkit serve`."""

import logging
from collections.abc import Sequence
from typing import Annotated

from typer import Option

from nmtkit.cli import common
from nmtkit.cli.flags import Flags, Given
from nmtkit.errors import NmtkitError
from nmtkit.runtime.options import SearchOptions

log = logging.getLogger(__name__)


def command(
    *,
    host: Annotated[str, Option(help="0.0.0.0 opens it to the network, with no password.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 5000,
    model: Annotated[
        list[str] | None, Option("--model", "-m", help="A model to serve. Repeatable. Default: the bundled ones.")
    ] = None,
    languages: common.Languages,
    options: Annotated[Given, Flags(SearchOptions, "beam lenpen")],
    queue: Annotated[int, Option(min=1, help="The most requests that may be waiting.")] = 256,
    runtime: common.RuntimeFlags,
) -> None:
    """Translate for other programs, through LibreTranslate's HTTP API.

    Example: nmtkit serve --port 5000
    """
    import socket

    import uvicorn

    from nmtkit.inputs import settings
    from nmtkit.server.app import build_app
    from nmtkit.translation.routes import BUNDLED_TRANSLATORS
    from nmtkit.translation.translator import Translator

    settings.create(SearchOptions, options).strategy(default="beam")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise NmtkitError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        names: Sequence[str | None] = model or ([None] if languages else BUNDLED_TRANSLATORS)
        app = build_app([Translator(name, **languages, **runtime) for name in names], options, queue)
        log.info(f"listening on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")).run([listener])
