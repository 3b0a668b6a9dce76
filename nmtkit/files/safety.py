"""Nothing of the user's is lost: no output is an input of its run, and only our own files are replaced unasked.

A run declares its outputs before it reads, and every reader checks its file against them. Files are compared
by device and inode, so that no other name, link or redirection hides one.
"""

import os
import stat
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nmtkit.errors import NmtkitError, UsageError
from nmtkit.files.atomic import PathLike

_STDOUT = 1

# For the whole process, since a run reads from several threads.
_refusals: dict[tuple[int, int] | None, NmtkitError] = {}
_named: set[str] = set()


@contextmanager
def command_run() -> Iterator[None]:
    """The span of one command, whose stdout is an output too."""
    _declare(_STDOUT, UsageError("stdout is redirected to a file that is also an input"))
    try:
        yield
    finally:
        _refusals.clear()
        _named.clear()


def name_outputs(*paths: PathLike | None) -> None:
    """The files that the user told a command to write. One that cannot be written is refused before the work."""
    for path in (Path(each) for each in paths if each and each != "-"):
        _require_writable(path)
        if is_named(path):
            raise UsageError(f"{path} is named for two outputs")
        _named.add(os.path.realpath(path))
        _declare(path, UsageError(f"the output {path} is also an input, and would replace the original"))


def is_named(path: Path) -> bool:
    return os.path.realpath(path) in _named


@contextmanager
def replacing(paths: Iterable[Path], advice: str) -> Iterator[None]:
    """Files of ours that are replaced or deleted after the block, which therefore may not read them."""
    declared = [_declare(path, NmtkitError(f"this would overwrite its own input, {path}; {advice}")) for path in paths]
    try:
        yield
    finally:
        for identity in declared:
            _refusals.pop(identity, None)


def require_not_output(source: PathLike | int) -> None:
    """For a path or a descriptor that is about to be read."""
    if _refusals and (refusal := _refusals.get(_identity(source))):
        raise refusal


def require_ours(paths: Iterable[Path], ours: Container[Path] = (), advice: str = "") -> None:
    """For names that we chose, and are about to write to."""
    for path in paths:
        if os.path.lexists(path) and path not in ours:
            remedy = f"move it, or {advice}" if advice else "move it"
            raise NmtkitError(f"this would overwrite {path}, which is not as nmtkit wrote it; {remedy}")


def _declare(output: Path | int, refusal: NmtkitError) -> tuple[int, int] | None:
    if identity := _identity(output):
        _refusals[identity] = refusal
    return identity


def _identity(file: PathLike | int) -> tuple[int, int] | None:
    """None for all but plain files: a terminal or /dev/null may well be both read and written."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _require_writable(path: Path) -> None:
    nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        cause = "it is a folder" if path.is_dir() else f"{nearest} is not a folder that can be written to"
        raise NmtkitError(f"cannot write {path}: {cause}")
