"""The entry point: dispatches to a subcommand, and turns failures into one line and an exit code."""

import gc
import importlib
import io
import logging
import os
import signal
import sys
import time
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

import nmtkit
from nmtkit.cli.flags import StrictCommand, with_flags
from nmtkit.cli.output import notice
from nmtkit.errors import NmtkitError, UsageError

COMMANDS = {
    "translate": "translate", "serve": "serve", "score": "score", "poem": "poem", "generate": "generate",
    "classify": "classify", "nli-eval": "nli_eval", "bleu": "bleu", "vectors": "vectors",
    "download": "download", "preprocess": "preprocess", "build-vocab": "build_vocab",
    "binarize": "binarize", "train": "train", "import": "import_model", "export": "export",
    "list": "list_entries",
}  # fmt: skip


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"nmtkit {nmtkit.__version__}")
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Train and run models that translate, write classical Chinese poems and judge entailment.

    Example: echo "I am home." | nmtkit translate
    """


def build_app(only: str | None = None) -> typer.Typer:
    """With `only`, just that command is set up, which keeps start-up short."""
    app = typer.Typer(
        name="nmtkit",
        callback=_root,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name, module in COMMANDS.items():
        if only not in COMMANDS or name == only:
            own = importlib.import_module(f"nmtkit.cli.{module}")
            app.command(name, cls=getattr(own, "Command", StrictCommand))(with_flags(own.command))
    return app


class _Notices(logging.Handler):
    """Gives each warning once."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno >= logging.WARNING:
            if message in self._warned:
                return
            if len(self._warned) < 1000:
                self._warned.add(message)
            message = f"nmtkit: warning: {message}"
        notice(message)


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit code."""
    logger = logging.getLogger("nmtkit")
    logger.handlers = [_Notices()]
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    command = typer.main.get_command(build_app(arguments[0] if arguments else None))
    try:
        code = command.main(list(arguments), "nmtkit", obj=time.monotonic())
    except SystemExit as stop:
        code = stop.code
    except NmtkitError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(s in str(error) for s in ("out of memory", "allocate memory")):
            raise
        return _fail("out of memory; try a smaller batch, beam or model", 1)
    return code if isinstance(code, int) else 0


def _fail(message: str, code: int) -> int:
    notice(f"nmtkit: error: {' '.join(message.splitlines())}")
    return code


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that scratch files are removed
    # A closed descriptor's number would go to the next file that is opened, and with it stray writes.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        sys.stderr = sys.stderr or (os.fdopen(2, "w") if spare == 2 else None)
    os.close(spare)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if sys.argv[1:2] not in (["train"], ["serve"]):  # in those, cycles could hold tensors or requests for long
        gc.set_threshold(200_000)  # imports and results make many objects, and next to no cycles
    # NumPy's BLAS would start a thread on every core, only for them to spin beside ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = [os.fsencode(argument).decode(errors="replace") for argument in sys.argv[1:]]
    code = run([raw if os.path.exists(raw) else text for raw, text in zip(sys.argv[1:], arguments, strict=True)])
    if code >= 128 + signal.SIGINT:  # do not wait for batches that nobody will read
        sys.stderr.flush()
        os._exit(code)
    gc.freeze()  # or Python would search every module for cycles on its way out
    sys.exit(code)
