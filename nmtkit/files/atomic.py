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


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """A scratch path whose content becomes that of `path` once the block succeeds. Links and pipes stay."""
    if _is_stream(Path(path)):
        with naming_failures(path), tempfile.NamedTemporaryFile() as held:
            yield Path(held.name)
            with open(held.name, "rb") as content, open(path, "ab") as stream:
                shutil.copyfileobj(content, stream)
        return
    target = Path(os.path.realpath(path))
    with scratch_folder(target.parent) as folder, naming_failures(path):
        scratch = folder / target.name
        scratch.touch(0o600 if target.exists() else 0o666)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


def _is_stream(path: Path) -> bool:
    """/dev/stdout can lead to a plain file, which the shell still has open."""
    if path.exists() and path.is_symlink() and _is_stream(path.parent / os.readlink(path)):
        return True
    is_descriptor = os.path.realpath(path.parent).startswith(("/proc/", "/dev/fd"))
    return is_descriptor or (path.exists() and not path.is_file())


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Empty and private. Its lock dies with its process, by which the next run knows what a kill left behind."""
    import filelock

    with naming_failures(parent):
        parent.mkdir(parents=True, exist_ok=True)
        for other in parent.glob(f"{_SCRATCH}*"):
            with suppress(filelock.Timeout, OSError):
                if (other / _LOCK).exists() and (other / "new").exists():  # without it, its maker is about to lock it
                    with filelock.FileLock(other / _LOCK, mode=0o600, blocking=False):
                        shutil.rmtree(other)
        outer = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=parent))
        try:
            with filelock.FileLock(outer / _LOCK, mode=0o600):
                (outer / "new").mkdir(0o700)
                yield outer / "new"
        finally:
            shutil.rmtree(outer, ignore_errors=True)


def is_vacant(path: Path) -> bool:
    ignored = (_SCRATCH, "lost+found")
    return not path.exists() or (path.is_dir() and all(each.name.startswith(ignored) for each in path.iterdir()))


@contextmanager
def atomic_folder(path: Path, outgoing: Iterable[str] = ()) -> Iterator[Path]:
    """A scratch folder whose files go into `path` once the block succeeds, in place of those that match `outgoing`.

    A folder that exists stays, with all else that it holds.
    """
    path = Path(os.path.realpath(path))
    with scratch_folder(path if path.exists() else path.parent) as scratch:
        draft = scratch / "draft"
        draft.mkdir()
        yield draft
        if path.exists():
            publish(draft, path, [old.name for pattern in outgoing for old in path.glob(pattern)])
        else:
            draft.rename(path)


def publish(staged: Path, destination: Path, outgoing: Iterable[str] = ()) -> None:
    """Move the files of `staged` into `destination`, and delete the names in `outgoing`, as one step.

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
            entry.replace(destination / entry.name)
        shutil.rmtree(incoming)
