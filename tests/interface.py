"""The commands and their flags, as the manual lists them.

`python tests/interface.py` rewrites docs/commands.md.
"""

import inspect
import typing
from collections import Counter
from pathlib import Path

import typer

from nmtkit.cli.app import build_app

REFERENCE = Path(__file__).parents[1] / "docs" / "commands.md"
COMMANDS = typer.main.get_command(build_app()).commands


def choices(command, parameter):
    def literals(annotation):
        return [each for a in typing.get_args(annotation) for each in ([a] if isinstance(a, str) else literals(a))]

    return literals(inspect.signature(command.callback).parameters[parameter.name].annotation)


def entry(command, parameter):
    names = ", ".join(f"`{o if o[0] == '-' else o.upper()}`" for o in (*parameter.opts, *parameter.secondary_opts))
    listed = ", ".join(f"`{choice}`" for choice in choices(command, parameter))
    notes = [
        listed and f"{listed}.",
        parameter.help.replace("<unk>", "`<unk>`"),
        "Required." if parameter.required else "",
    ]
    if parameter.default not in (None, False, "", "-"):
        notes.append(f"Default: {parameter.default}.")
    return f"- {names}: {' '.join(filter(None, notes))}"


def reference():
    entries = {
        name: [entry(command, each) for each in command.params if not each.hidden] for name, command in COMMANDS.items()
    }
    counts = Counter(line for own in entries.values() for line in own)
    shared = [line for line, count in counts.items() if count > 1 and line.startswith("- `-")]
    lines = [
        "# Commands",
        "",
        "Each command's `--help` has the same text, and examples. `python tests/interface.py` rewrites this page.",
    ]
    for name, own in entries.items():
        lines += ["", f"## {name}", "", inspect.cleandoc(COMMANDS[name].help).split("\n\nExample: ")[0], ""]
        lines += [line for line in own if line not in shared]
        if flags := [f"`{line.split('`')[1]}`" for line in own if line in shared]:
            lines.append(f"- [Shared](#shared-options): {', '.join(flags)}")
    return "\n".join([*lines, "", "## Shared options", "", *shared]) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
