"""Copying a file that holds no prose. A copy that someone replaced, as with a translated picture, stays."""

import hashlib
import logging
import shutil
from pathlib import Path

from nmtkit.files.atomic import atomic_file
from nmtkit.projects import record
from nmtkit.projects.outputs import Outputs
from nmtkit.projects.record import Record

log = logging.getLogger(__name__)


def copy(source: Path, output: Path, outputs: Outputs) -> bool:
    """Whether it was written."""
    known, digest = record.read(output), _digest(source)
    present = _digest(output) if output.exists() else None
    if present not in (None, digest) and not (known and known.output == present):
        if not known or known.source != digest:
            log.warning(f"{output} is left as it is, as it is not the copy of {source} that nmtkit made")
        return False
    if present != digest:
        with atomic_file(output) as scratch:
            shutil.copy(source, scratch)
    if known != (new := Record(digest, digest)):
        outputs.write(record.path_for(output), str(new).encode())
    return present != digest


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
