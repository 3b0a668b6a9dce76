"""`nmtkit poem`."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nmtkit.cli import common, output
from nmtkit.cli.flags import Flags, Given
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.poetry.options import PoemOptions

if TYPE_CHECKING:
    from nmtkit.data.poems import RawPoem
    from nmtkit.poetry.presenting import Poem
    from nmtkit.verse.faults import Verdict

log = logging.getLogger(__name__)


def command(
    *,
    file: Annotated[str | None, Argument(help="With --check: poems as text, JSON or CSV. Default: stdin.")] = None,
    model: Annotated[
        str | None, Option("--model", "-m", help="A model trained with --task poem. Default: the bundled one.")
    ] = None,
    options: Annotated[Given, Flags(PoemOptions)],
    check: Annotated[
        bool, Option("--check", help="Mark the tones, rhyme and broken rules of given poems; exit with 1 on a fault.")
    ] = False,
    output_format: common.LineFormat = "text",
    runtime: common.RuntimeFlags,
    encoding: common.Encoding = "utf-8",
) -> None:
    """Write classical Chinese poems, 词 and couplets that keep metre, tone and rhyme, or check any.

    Example: nmtkit poem --acrostic 深度学习
    """
    if check:
        if options.keys() & {"acrostic", "start", "prefix", "about", "fill", "couplet", "revise", "line"}:
            raise UsageError("--check reads poems from a file or stdin, and writes none")
        output.emit(_checked(file or "-", encoding, output_format, options))
        return
    if file is not None:
        raise UsageError(f"{file!r} needs an option before it: --check for a file, or --about, --acrostic or --start")
    for name in ("acrostic", "about", "fill", "tune", "revise"):
        if options.get(name) == "":
            raise UsageError(f"--{name} is empty")
    from nmtkit.poetry.poet import DEFAULT_MODEL, Poet

    poet = Poet(model or DEFAULT_MODEL, **runtime)
    output.emit(_written(poet.stream(**options), output_format))


def _written(poems: Iterable["Poem"], output_format: str) -> Iterator[str]:
    for number, poem in enumerate(poems):
        for note in poem.notes:
            log.warning(f"a rule is relaxed for your own characters: {note}")
        if number and output_format != "jsonl":
            yield ""
        yield output.to_json(asdict(poem)) if output_format == "jsonl" else poem.text


def _checked(path: str, encoding: str, output_format: str, options: Given) -> Iterator[str]:
    from nmtkit import files
    from nmtkit.data.poems import read_poems
    from nmtkit.poetry.outline import tune_named
    from nmtkit.verse.mending import with_suggestions
    from nmtkit.verse.stanzas import whole_poems

    tune, book = tune_named(options["tune"]) if "tune" in options else None, options.get("rhyme_book")
    total = passed = 0
    for poem, verdict in whole_poems(read_poems(path, encoding), tune, book):
        if total and output_format != "jsonl":
            yield ""
        yield (_as_json if output_format == "jsonl" else _as_text)(poem, with_suggestions(verdict, book))
        total, passed = total + 1, passed + (not verdict.faults)
    if not total:
        raise NmtkitError(f"{files.display_name(path)} has no poem to check")
    if passed < total:
        raise NmtkitError(
            f"only {passed:,} of {total:,} poems keep every rule" if total > 1 else "the poem has a fault"
        )
    if total > 1:
        log.info(f"{passed:,} of {total:,} poems keep every rule")


def _as_json(poem: "RawPoem", verdict: "Verdict") -> str:
    return output.to_json(
        {
            "lines": verdict.lines,
            "tones": verdict.tones,
            "form": verdict.form,
            "rhyme": verdict.rhyme and verdict.rhyme.name,
            "ok": not verdict.faults,
            "faults": [asdict(fault) for fault in verdict.faults],
            "rules": verdict.rules,
            "title": poem.title,
            "author": poem.author,
            "remarks": verdict.remarks,
        }
    )


def _as_text(poem: "RawPoem", verdict: "Verdict") -> str:
    rhyme = f"{verdict.rhyme.name} ({verdict.rhyme.tone})" if verdict.rhyme else "none"
    rows = [poem.title] if poem.title else []
    rows += [f"{line}  {tones}" for line, tones in zip(verdict.lines, verdict.tones, strict=True)]
    rows.append(f"form: {verdict.form or 'unknown'}; rhyme: {rhyme}")
    for fault in verdict.faults:
        line = verdict.lines[fault.line - 1] if fault.line else ""
        rows.append(f"✗ {fault}")
        rows += [f"  for {line[own.place - 1]}, try {' '.join(own.characters)}" for own in fault.suggestions]
    if not verdict.faults:
        rows.append("✓ no fault of tone or rhyme" if verdict.remarks else "✓ keeps every rule")
    return "\n".join(rows + [f"note: {remark}" for remark in verdict.remarks])
