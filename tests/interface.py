"""The commands and their flags, as the manual lists them.

`python tests/interface.py` rewrites docs/commands.md.
"""

import inspect
import typing
from pathlib import Path

import typer

from nmtkit.cli.app import build_app

REFERENCE = Path(__file__).parents[1] / "docs" / "commands.md"
COMMANDS = typer.main.get_command(build_app()).commands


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
