"""Where a run writes: never through a link out of its folder, and quickly where there is nothing to lose."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.files.atomic import naming_failures, scratch_folder
from nmtkit.projects import record


class Outputs(ExitStack):
    def __init__(self, folder: Path | None) -> None:
        """Without a folder, each output was named by the user."""
        super().__init__()
        self._folder = folder
        self._scratch: Path | None = None
        self._checked: Path | None = None

    def refuse_escape(self, output: Path) -> None:
        if not self._folder:
            return
        own = record.path_for(output)
        doubted = [path for path in (output, own) if path.is_symlink()]
        for path in doubted if output.parent == self._checked else [*doubted, output.parent, own.parent]:
            if not path.resolve().is_relative_to(self._folder.resolve()):
                raise NmtkitError(f"{output} is not written, as a link takes it out of {self._folder}")
        self._checked = output.parent

    def write(self, path: Path, content: bytes) -> None:
        """New files share one scratch folder, and do not wait for the disk, which would cost more than parsing."""
        if not self._folder or os.path.lexists(path) or path.suffix.lower() == ".gz":
            files.write_bytes(path, content)
            return
        self._scratch = self._scratch or self.enter_context(scratch_folder(self._folder)) / "file"
        with naming_failures(path):
            self._scratch.write_bytes(content)
            if not path.parent.is_dir():
                path.parent.mkdir(parents=True)
            shutil.move(self._scratch, path)
