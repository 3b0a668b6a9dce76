"""`nmtkit download`."""

import re
from typing import Annotated

from typer import Argument, Option

from nmtkit.cli import output

_LANGUAGE = r"[a-z]{2,3}(?:[-_](?:[A-Z]{2}|[Hh]an[st]))?"
_PAIR = f"({_LANGUAGE})-({_LANGUAGE})"


def command(
    names: Annotated[
        list[str], Argument(metavar="NAME...", help="Pairs such as zh-en, or corpora, from `nmtkit list`.")
    ],
    destdir: Annotated[str, Option(metavar="DIR", help="Where to put a corpus. Models go in the cache.")] = ".",
    mirror: Annotated[
        str | None, Option(metavar="URL", envvar="NMTKIT_MIRROR", help="Fetch the same paths from this server.")
    ] = None,
) -> None:
    """Fetch the best small model for a pair of languages, or a public corpus, and print where it is.

    Example: nmtkit download zh-en en-zh

    Example: nmtkit download tatoeba-fra --destdir raw
    """
    from nmtkit.data.download import download
    from nmtkit.runtime import catalogue
    from nmtkit.translation.downloads import download_models

    pairs = {name: (found[1], found[2]) for name in names if (found := re.fullmatch(_PAIR, name))}
    for pair in pairs.values():  # a wrong one should not wait for the others
        catalogue.route(*pair)
    for name in names:
        paths = download_models(*pairs[name], mirror=mirror) if name in pairs else download(name, destdir, mirror)
        output.emit(map(str, paths))
