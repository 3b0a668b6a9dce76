"""The public commands, flags and API, described so that they can be pinned and documented.

`python tests/interface.py` rewrites docs/commands.md.
"""

import dataclasses
import inspect
import typing
from pathlib import Path

import typer

import nmtkit
from nmtkit.cli.app import build_app
from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.poet import Poem
from nmtkit.registry import ARCHITECTURES, STRATEGIES
from nmtkit.runtime.options import SearchOptions
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.text.options import VocabularyOptions
from nmtkit.training.options import TrainOptions
from nmtkit.translation.results import Alternative, PairScore, Translation

REFERENCE = Path(__file__).parents[1] / "docs" / "commands.md"
COMMANDS = typer.main.get_command(build_app()).commands
RECORDS = (
    SearchOptions,
    PoemOptions,
    PreprocessOptions,
    VocabularyOptions,
    TrainOptions,
    Translation,
    Alternative,
    PairScore,
    Poem,
)


def promises():
    """One line for each thing that a program may rely on."""
    for name, command in COMMANDS.items():
        yield from (f"nmtkit {name} {flag}" for p in command.params for flag in (*p.opts, *p.secondary_opts))
    for name in nmtkit.__all__:
        public = getattr(nmtkit, name)
        members = inspect.getmembers(public) if inspect.isclass(public) else [("", public)]
        for method, function in members:
            if inspect.isfunction(function) and (method == "__init__" or method[:1] != "_"):
                for place, parameter in enumerate(inspect.signature(function).parameters.values()):
                    where = place if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else "keyword"
                    yield f"{name}.{method}({parameter.name}: {where})"
    yield from (f"{record.__name__}.{field.name}" for record in RECORDS for field in dataclasses.fields(record))
    yield from (f"--arch {name}" for name in ARCHITECTURES.names())
    yield from (f"--search {name}" for name in STRATEGIES.names())


def choices(command, parameter):
    def literals(annotation):
        return [each for a in typing.get_args(annotation) for each in ([a] if isinstance(a, str) else literals(a))]

    return literals(inspect.signature(command.callback).parameters[parameter.name].annotation)


def reference():
    lines = [
        "# Commands",
        "",
        "The same text as each command's `--help`. `python tests/interface.py` rewrites this page.",
    ]
    for name, command in COMMANDS.items():
        summary, *examples = inspect.cleandoc(command.help).split("\n\nExample: ")
        lines += [
            "",
            f"## {name}",
            "",
            summary,
            "",
            *(f"    {each}" for each in examples),
            "",
            "| Argument | Meaning |",
            "|---|---|",
        ]
        for parameter in command.params:
            names = ", ".join(
                f"`{o if o[0] == '-' else o.upper()}`" for o in (*parameter.opts, *parameter.secondary_opts)
            )
            listed = ", ".join(f"`{choice}`" for choice in choices(command, parameter))
            notes = [
                f"{listed}." * bool(listed),
                parameter.help.replace("<unk>", "`<unk>`"),
                "Required." * parameter.required,
            ]
            if parameter.default not in (None, False, "", "-"):
                notes.append(f"Default: {parameter.default}.")
            lines.append(f"| {names} | {' '.join(filter(None, notes))} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
