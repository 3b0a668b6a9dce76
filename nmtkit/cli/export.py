"""`nmtkit export`."""

from typing import Annotated

from typer import Argument, Option

from nmtkit.cli import output
from nmtkit.export.targets import TARGETS, export_model


def command(
    model: Annotated[str, Argument(help="A model's folder or name.")],
    to: Annotated[str, Option(metavar="|".join(TARGETS), help="The program that is to run it.")],
    save_dir: Annotated[str, Option(metavar="DIR", help="The folder to write.")],
    quantization: Annotated[str | None, Option(metavar="int8", help="For ctranslate2. Default: float32.")] = None,
) -> None:
    """Write a model in another program's format, and print its files.

    Example: nmtkit export general-en-fr --to ctranslate2 --save-dir exported
    """
    output.emit(map(str, export_model(model, save_dir, to=to, quantization=quantization)))
