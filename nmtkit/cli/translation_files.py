"""What `nmtkit translate` does and says for documents and folders."""

import logging
from functools import partial
from typing import TYPE_CHECKING, Any

from nmtkit.cli import output
from nmtkit.documents.formats import Format
from nmtkit.errors import NmtkitError, UsageError

if TYPE_CHECKING:
    from nmtkit.translation.translator import Translator

log = logging.getLogger(__name__)


def translate_paths(
    translator: "Translator", paths: list[str], destination: str | None, targets: str, options: dict[str, Any]
) -> None:
    from nmtkit.projects.run import translate_files

    report = translate_files(paths, destination, translator=translator, target_lang=targets, **options)
    log.info(report)
    if count := len(report.failures):
        first = report.failures[0]
        raise NmtkitError(f"{count} files were not translated; the first: {first}" if count > 1 else first)


def translate_one(
    translator: "Translator",
    file: str,
    text: str | None,
    destination: str | None,
    kind: Format,
    options: dict[str, Any],
) -> None:
    """From stdin or to stdout, where nothing is kept or counted."""
    from nmtkit import files
    from nmtkit.host import progress

    if kind.is_archive and not destination:
        raise UsageError(f"{kind.name} is not text; name the output with -o")
    if text is None:
        content = files.read_bytes(file)
    else:
        content, options["encoding"] = (text + "\n" if kind.name == "lines" else text).encode(), "utf-8"
    counted = partial(progress.counted, unit=" passages")
    done = translator.translate_file(
        content, files.display_name(file), input_format=kind.name, progress=counted, **options
    )
    for warning in done.warnings:
        log.warning(warning)
    if destination:
        files.write_bytes(destination, done.content)
    else:
        output.emit([done.content.decode()], end="")
