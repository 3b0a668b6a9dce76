"""Running the app on a socket, until a signal ends it."""

import gc
import ipaddress
import logging
import socket
import sys
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from nmtkit.errors import NmtkitError
from nmtkit.server.connection import Connection

_SWITCH_SECONDS = 0.0005  # Python's own 5 ms, at each change of thread, is longer than a sentence takes


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded
        raise NmtkitError(f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(app: ASGIApp, listener: socket.socket, timeout: float) -> None:
    """`timeout` is for how long a client may stall, in seconds."""
    # Other libraries' complaints may quote what a user sent.
    logging.getLogger().addHandler(logging.NullHandler())
    logging.captureWarnings(True)
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()  # or each full collection would hold up every request while it searched the modules
    connection: Any = partial(Connection, patience=timeout)
    config = uvicorn.Config(app, http=connection, ws="none", lifespan="off", log_level="error", server_header=False)
    uvicorn.Server(config).run([listener])
