"""The language models that were trained to translate, with the prompts that their publishers give.

None is ever chosen for a pair: each takes gigabytes, so it is fetched only when it is named.
"""

from functools import cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from nmtkit import files


class KnownTranslator(NamedTuple):
    billions: float
    """Of weights."""
    licence: str
    prompt: str
    languages: str
    centres: str = ""
    """If there are any, one of them is on a side of each direction."""

    def directions(self) -> list[tuple[str, str]]:
        centres = set((self.centres or self.languages).split())
        return [pair for pair in permutations(self.languages.split(), 2) if centres.intersection(pair)]


@cache
def known_translators() -> dict[str, KnownTranslator]:
    return {name: KnownTranslator(**own) for name, own in files.read_json(Path(__file__).with_suffix(".json")).items()}


def known_translator(name: str) -> KnownTranslator | None:
    """By its name on the hub, or that of a folder which was copied from there."""
    name = name.lower()
    return next(
        (own for key, own in known_translators().items() if name in (key.lower(), Path(key).name.lower())), None
    )
