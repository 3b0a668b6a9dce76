"""`nmtkit export`."""

from typing import Annotated

from typer import Argument, Option

from nmtkit.cli import output
from nmtkit.export.targets import TARGETS, export_model


def command(
    model: Annotated[str, Argument(help="A translator's folder or name.")],
    to: Annotated[str, Option(metavar="|".join(TARGETS), help="The program that is to run it.")],
    save_dir: Annotated[str, Option(metavar="DIR", help="The folder to write.")],
) -> None:
    """Write a model in another program's format, and print its files.

    Example: nmtkit export student --to firefox --save-dir exported
    """
    output.emit(map(str, export_model(model, save_dir, to=to)))
