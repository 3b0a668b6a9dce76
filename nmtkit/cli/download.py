"""`nmtkit download`."""

from typing import Annotated

from typer import Argument, Option

from nmtkit.cli import output


def command(
    name: Annotated[str, Argument(help="A corpus from `nmtkit list`.")],
    destdir: Annotated[str, Option(metavar="DIR", help="Where to put its files.")] = ".",
    mirror: Annotated[
        str | None, Option(metavar="URL", envvar="NMTKIT_MIRROR", help="Fetch the same paths from this server.")
    ] = None,
) -> None:
    """Fetch a public corpus from its publisher, and print its files.

    Example: nmtkit download tatoeba-fra --destdir raw
    """
    from nmtkit.data.download import download

    output.emit(map(str, download(name, destdir, mirror)))
