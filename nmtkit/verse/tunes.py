"""The tunes of 词 (词牌), as examples/build_tunes.py counted them from Song and Tang 词."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from nmtkit.verse.forms import Form, Line
from nmtkit.verse.rhymes import EITHER, LEVEL, OBLIQUE, TABLES
from nmtkit.verse.spelling import standard

# As in printed tune books: a place that is usually level or oblique, but may be either.
USUALLY_LEVEL, USUALLY_OBLIQUE = "⊙", "◎"
_TONES = (LEVEL, OBLIQUE, USUALLY_LEVEL, USUALLY_OBLIQUE)
_STRICT = str.maketrans({USUALLY_LEVEL: LEVEL, USUALLY_OBLIQUE: OBLIQUE})
_LENIENT = str.maketrans({USUALLY_LEVEL: EITHER, USUALLY_OBLIQUE: EITHER})
_CLAUSE = re.compile(r"(/?)(\D+?)(\d?)\??([，。、])")
_OPTIONAL_RHYME = re.compile(r"\d\?")


@dataclass(frozen=True)
class Tune:
    names: list[str]
    variants: list[dict[str, Any]]
    """Commonest first. In a `pattern`, a digit numbers a rhyme, ? makes it optional, and a slash parts stanzas.

    Those marked `rare` come last, and are checked but not written.
    """

    def to_write(self, size: int = 0) -> Form:
        """The commonest variant of this size, or else of any.

        It has its usual tones and every rhyme, since tune books differ on which places are free.
        """
        common = [own for own in self.variants if "rare" not in own] or self.variants
        forms = [self._form(own, own["pattern"].translate(_STRICT)) for own in common]
        return next((form for form in forms if form.size == size), forms[0])

    @cached_property
    def to_check(self) -> list[Form]:
        return [
            self._form(own, _OPTIONAL_RHYME.sub("", own["pattern"].translate(_LENIENT)), own.get("others", ()))
            for own in self.variants
        ]

    @property
    def common_forms(self) -> list[Form]:
        return [form for form, own in zip(self.to_check, self.variants, strict=True) if "rare" not in own]

    def of_size(self, size: int) -> list[tuple[Form, bool]]:
        """Its forms to check that have so many characters, and whether each is rare."""
        return [(self.to_check[n], "rare" in self.variants[n]) for n, own in enumerate(self._sizes) if own == size]

    @cached_property
    def _sizes(self) -> list[int]:
        """Without making the forms, since an untitled poem is measured against every tune."""
        return [sum(map(own["pattern"].count, _TONES)) for own in self.variants]

    @property
    def prefers_entering(self) -> bool:
        """Whether its oblique rhymes are mostly in the entering tone, as 满江红's are."""
        return bool(self.variants[0]["entering"])

    def _form(self, variant: dict[str, Any], pattern: str, others: Sequence[tuple[int, str]] = ()) -> Form:
        """`others` are further patterns, each with the number of its line."""
        found = _CLAUSE.findall(pattern)
        lines = tuple(
            Line((tones, *(other for n, other in others if n == number)), int(rhyme) if rhyme else None, mark)
            for number, (_, tones, rhyme, mark) in enumerate(found)
        )
        stanzas = tuple(number for number, (slash, *_) in enumerate(found) if slash)
        echoes, refrains = dict(variant["echoes"]), tuple(variant.get("refrains", ()))
        return Form(self.names[0], lines, echoes=echoes, stanzas=stanzas, refrains=refrains)


@cache
def all_tunes() -> list[Tune]:
    """Commonest first."""
    return [Tune(**tune) for tune in json.loads((TABLES / "tunes.json").read_text(encoding="utf-8"))["tunes"]]


@cache
def _by_name() -> dict[str, Tune]:
    return {name: tune for tune in reversed(all_tunes()) for name in tune.names}


def find_tune(title: str) -> Tune | None:
    """By any of its names, alone or in a title such as 《如梦令·秋夜》."""
    return next(filter(None, map(_by_name().get, re.findall(r"\w+", standard(title))[:2])), None)
