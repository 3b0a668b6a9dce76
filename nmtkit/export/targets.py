"""The programs that a model can be exported to."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from nmtkit import files
from nmtkit.errors import NmtkitError, UsageError, unknown_name
from nmtkit.files import atomic

if TYPE_CHECKING:
    from nmtkit.store.folder import ModelFolder

TARGETS = ("firefox", "ctranslate2", "transformers")
"""Each names a module of this package that is a `Target`."""


class Target(Protocol):
    ARCH: str
    """An `--arch` that it can express."""
    QUANTIZATIONS: tuple[str, ...]

    def obstacle(self, folder: "ModelFolder") -> str | None:
        """What it cannot express of this model, as in "it has ..."."""

    def write(self, folder: "ModelFolder", destination: Path, quantization: str | None) -> None: ...


def export_model(
    model: files.PathLike, save_dir: files.PathLike, *, to: str, quantization: str | None = None
) -> list[Path]:
    """Returns the files written."""
    from nmtkit.runtime.loading import find_model

    if to not in TARGETS:
        raise unknown_name("target", to, TARGETS)
    if not atomic.is_vacant(destination := Path(save_dir)):
        raise NmtkitError(f"{save_dir} is not an empty folder; choose another --save-dir")
    target = cast(Target, importlib.import_module(f"nmtkit.export.{to}"))
    if quantization not in (None, *target.QUANTIZATIONS):
        raise UsageError(f"--to {to} takes {' or '.join(target.QUANTIZATIONS) or 'nothing'} as --quantization")
    if obstacle := target.obstacle(folder := find_model(model)):
        raise NmtkitError(f"{to} cannot run {model}: {obstacle}; it runs what `train --arch {target.ARCH}` makes")
    with atomic.atomic_folder(destination) as scratch:
        target.write(folder, scratch, quantization)
    return sorted(destination.iterdir())
