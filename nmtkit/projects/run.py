"""The front door to translating files and folders."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from nmtkit import files
from nmtkit.documents import formats
from nmtkit.documents.formats import LANGUAGE
from nmtkit.documents.request import Request
from nmtkit.documents.translating import Paths, as_list
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.host import progress
from nmtkit.projects import sources
from nmtkit.projects.outputs import Outputs
from nmtkit.projects.report import Report
from nmtkit.projects.sweep import Sweep
from nmtkit.translation.translator import Translator


def translate_files(
    paths: Paths,
    output: files.PathLike | None = None,
    *,
    translator: Translator | None = None,
    target_lang: str | Sequence[str] | None = None,
    update: bool = False,
    memory: Paths = (),
    input_format: str | None = None,
    columns: Sequence[str] = (),
    encoding: str = "utf-8",
    **options: Any,
) -> Report:
    """As `nmtkit translate PATHS -o OUTPUT`. Warnings are logged; other options are the fields of `SearchOptions`.

    The failure of a lone file is raised. Among several it is reported, and the others are still done.
    """
    inputs, translator = [Path(path) for path in as_list(paths)], translator or Translator()
    targets = targets_of(target_lang or translator.languages[1])
    outputs = outputs_for(output, targets)
    is_several = len(inputs) != 1 or inputs[0].is_dir()
    if output is None and not update:
        raise UsageError("name the output with -o")
    if output is not None:
        sources.refuse_clashes(inputs)
    is_folder = is_several or os.fspath(output or "").endswith(os.sep) or any(own and own.is_dir() for own in outputs)
    translators = [translator.between(translator.languages[0], target) for target in targets]
    request = Request("", None, columns, encoding, anchors=sources.anchors_for(inputs) if is_several else "linked")
    forced, skipped = formats.named(input_format) if input_format else None, {own.resolve() for own in outputs if own}
    report = Report()
    for target, own, path in zip(targets, translators, outputs, strict=True):
        memories = [Path(os.fspath(each).replace(LANGUAGE, target or "")) for each in as_list(memory)]
        _refuse_bad_output(path, is_folder, [*memories, *(inputs if is_folder or not update else ())])
        settings = repr((target, input_format, list(columns), encoding, files.digest(filter(Path.is_file, memories))))
        documents = own.documents(memory=memory, **options)
        found = partial(sources.sources, inputs, path, is_folder, skipped)
        with Outputs(path if is_folder else None) as place:
            sweep = Sweep(documents, request, forced, settings, report, update or is_several, is_several, place)
            if is_several and progress.wanted():
                with progress.bar(total=sum(1 for _ in found()), desc=target, unit=" files", delay=1) as bar:
                    sweep.run(found(), bar.update)
            else:
                sweep.run(found())
    return report


def targets_of(given: str | Sequence[str] | None) -> list[str | None]:
    """`zh,fr` is two."""
    names = given.split(",") if isinstance(given, str) else given or ()
    return [*dict.fromkeys(filter(None, map(str.strip, names)))] or [None]


def outputs_for(output: files.PathLike | None, targets: Sequence[str | None]) -> list[Path | None]:
    pattern = os.fspath(output or "")
    if targets[1:] and LANGUAGE not in pattern:
        raise UsageError(f"with several targets, -o needs {LANGUAGE} in it, as in -o 'site/{LANGUAGE}'")
    if LANGUAGE in pattern and not all(target and os.sep not in target and target != ".." for target in targets):
        raise UsageError(f"{LANGUAGE} stands for each target's code; give them with -t")
    return [Path(pattern.replace(LANGUAGE, target or "")) if pattern else None for target in targets]


def _refuse_bad_output(output: Path | None, is_folder: bool, inputs: Sequence[Path]) -> None:
    if output and output.exists():
        if any(path.exists() and output.samefile(path) for path in inputs):
            raise UsageError(f"the output {output} is also an input, and would replace the original")
        if is_folder and not output.is_dir():
            raise NmtkitError(f"cannot write into {output}: it is not a folder")
