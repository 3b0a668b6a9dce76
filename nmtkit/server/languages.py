"""The pairs of languages that the server offers, under their usual codes, and the translator for each."""

from collections.abc import Sequence
from functools import lru_cache

import langcodes

from nmtkit.errors import NmtkitError
from nmtkit.text.languages import is_traditional, language_code, language_name
from nmtkit.translation.translator import Translator

AUTO = "auto"
TRADITIONAL = "zh-Hant"
_BRAZILIAN = ("pt-br", "pob", "pb")  # the last two are OPUS's and LibreTranslate's


class Pairs:
    """Only what is on this machine, so that no request fetches a model. The first translator with a pair serves it."""

    def __init__(self, translators: Sequence[Translator]) -> None:
        self._translators = translators
        self._ready: dict[tuple[str, str], Translator] = {}
        self.sources = list(dict.fromkeys(base(source) for source, own in self.targets().items() if own))
        self.expected = sorted(self.sources, key=lambda source: source != "en") or ["en"]
        """For detection, where the first wins if nothing tells."""

    def targets(self) -> dict[str, list[str]]:
        """For each language, which may be only a target itself."""
        pairs = [pair for translator in self._translators for pair in _offered(translator)]
        found: dict[str, list[str]] = {code: [] for pair in pairs for code in _scripts(pair[0]) + _scripts(pair[1])}
        for source, target in pairs:
            for code in _scripts(source):
                found[code] += [own for own in _scripts(target) if own not in found[code]]
        return found

    def reaches(self, source: str, target: str) -> bool:
        return (source, target) in self._ready or base(source) == base(target) or bool(self._having(source, target))

    def require(self, source: str, target: str) -> None:
        """Whatever the text may be."""
        if not any(self.reaches(own, target) for own in (self.sources if source == AUTO else [source])):
            raise self._unsupported(f"{name_of(source)} to {name_of(target)}")

    def translator(self, source: str, target: str) -> Translator | None:
        """None for two names of one language. It loads its models on first use."""
        if (source, target) not in self._ready:
            if translator := self._having(source, target):
                return self._ready.setdefault((source, target), translator.between(source, target))
            self.require(source, target)
            return None
        return self._ready[source, target]

    def detecting(self, target: str) -> list[Translator]:
        """Those that can take any language that they read to `target`."""
        found = []
        for translator in self._translators:
            pairs = _bases(translator)
            sources = {source for source, _ in pairs} - {base(target)}
            if sources and all((source, base(target)) in pairs for source in sources):
                found.append(translator.between(translator.languages[0], target))
        if not found:
            raise self._unsupported(f"{AUTO} to {name_of(target)}")
        return found

    def _having(self, source: str, target: str) -> Translator | None:
        return next((each for each in self._translators if (base(source), base(target)) in _bases(each)), None)

    def _unsupported(self, pair: str) -> NmtkitError:
        known = "; ".join(f"{source} to {', '.join(own)}" for source, own in self.targets().items() if own)
        return NmtkitError(f"{pair} is not supported; this server has {known if len(known) < 200 else '/languages'}")


@lru_cache(maxsize=1024)
def usual_code(name: str) -> str:
    """`fr` for fra, French or fr-CA; `zh-Hant` for zh_TW; `pt-BR` for pob. A name of no language stays."""
    tag = name.lower().replace("_", "-")
    if tag == AUTO:
        return AUTO
    if is_traditional(name):
        return TRADITIONAL
    if tag in _BRAZILIAN:
        return "pt-BR"
    if not (code := language_code(name)):
        return name
    script = langcodes.get(tag).script if "-" in tag and langcodes.tag_is_valid(tag) else None
    return f"{code}-{script}" if script and script != langcodes.get(code).maximize().script else code


def base(code: str) -> str:
    return language_code(code) or code


def name_of(code: str) -> str:
    return language_name(code) if code != AUTO and langcodes.tag_is_valid(code) else ascii(code)[1:-1]


def _offered(translator: Translator) -> list[tuple[str, str]]:
    source, target = translator.languages
    pairs = [(source, target)] if source and target else translator.pairs()
    return [(usual_code(one), usual_code(other)) for one, other in pairs]


def _bases(translator: Translator) -> set[tuple[str, str]]:
    return {(base(source), base(target)) for source, target in _offered(translator)}


def _scripts(code: str) -> list[str]:
    return [code, TRADITIONAL] if code == "zh" else [code]
