"""The one way that files and folders are written: in a scratch place first, so that no half of one has its name."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nmtkit.errors import NmtkitError

PathLike = str | os.PathLike[str]

_SCRATCH, _LOCK = ".partial-", ".lock"
_INCOMING, _OUTGOING = ".incoming", ".outgoing"


@contextmanager
def naming_failures(path: PathLike) -> Iterator[None]:
    """A full disk's error names no file."""
    try:
        yield
    except OSError as error:
        raise NmtkitError(f"cannot write {path}: {error.strerror or error}") from error


def require_writable(*paths: PathLike | None) -> None:
    """For an output that is written only after long work."""
    for path in filter(None, paths):
        nearest = next(each for each in (Path(path), *Path(path).absolute().parents) if each.exists())
        if nearest.is_dir() == (nearest == Path(path)) or not os.access(nearest, os.W_OK):
            cause = "it is a folder" if Path(path).is_dir() else f"{nearest} is not a folder that can be written to"
            raise NmtkitError(f"cannot write {path}: {cause}")


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """A scratch path whose content becomes that of `path` once the block succeeds. Links and pipes stay."""
    with naming_failures(path):
        if _is_stream(Path(path)):
            with tempfile.NamedTemporaryFile() as held:
                yield Path(held.name)
                with open(held.name, "rb") as content, open(path, "ab") as stream:
                    shutil.copyfileobj(content, stream)
            return
        target = Path(os.path.realpath(path))
        scratch = target.with_name(_SCRATCH + target.name[:80])
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """/dev/stdout can lead to a plain file, which the shell still has open."""
    if path.exists() and path.is_symlink() and _is_stream(path.parent / os.readlink(path)):
        return True
    is_descriptor = os.path.realpath(path.parent).startswith(("/proc/", "/dev/fd"))
    return is_descriptor or (path.exists() and not path.is_file())


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An empty folder. Its lock dies with its process, by which the next run knows what a kill left behind."""
    import filelock

    with naming_failures(parent):
        parent.mkdir(parents=True, exist_ok=True)
        for lock in parent.glob(f"{_SCRATCH}*/{_LOCK}"):
            with suppress(filelock.Timeout, OSError), filelock.FileLock(lock, blocking=False):
                shutil.rmtree(lock.parent)
        outer = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=parent))
        try:
            with filelock.FileLock(outer / _LOCK):
                (outer / "new").mkdir()
                yield outer / "new"
        finally:
            shutil.rmtree(outer, ignore_errors=True)


def is_vacant(path: Path) -> bool:
    ignored = (_SCRATCH, "lost+found")
    return not path.exists() or (path.is_dir() and all(each.name.startswith(ignored) for each in path.iterdir()))


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that takes the place of the folder `path` once the block succeeds."""
    path = Path(os.path.realpath(path))
    is_filled = path.exists() and is_vacant(path)  # in place, as it may be a mount point
    with scratch_folder(path if is_filled else path.parent) as scratch:
        draft = scratch if is_filled else scratch / path.name
        draft.mkdir(exist_ok=True)
        yield draft
        if path.exists():
            publish(scratch, path if is_filled else path.parent)
        else:
            draft.rename(path)


def publish(staged: Path, destination: Path, outgoing: Iterable[str] = ()) -> None:
    """Move all that `staged` holds into `destination`, and delete the names in `outgoing`, as one step.

    The step is a rename. If a kill comes after it, `finish_publishing` does the rest.
    """
    finish_publishing(destination)
    (staged / _OUTGOING).mkdir()
    for name in set(outgoing) - {each.name for each in staged.iterdir()}:
        (staged / _OUTGOING / name).touch()
    staged.rename(destination / _INCOMING)
    finish_publishing(destination)


def finish_publishing(destination: Path) -> None:
    if not (incoming := destination / _INCOMING).is_dir():
        return
    with naming_failures(destination):
        for marker in (incoming / _OUTGOING).glob("*"):
            (destination / marker.name).unlink(missing_ok=True)
        for entry in sorted(set(incoming.iterdir()) - {incoming / _OUTGOING}):
            if entry.is_dir():
                shutil.rmtree(destination / entry.name, ignore_errors=True)
            entry.replace(destination / entry.name)
        shutil.rmtree(incoming)
