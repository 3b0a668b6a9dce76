"""Whether a newly fetched model writes sane text in its target language. It is no test of quality.

trial.tsv has the same three sentences, model-written, in each of the catalogue's languages.
"""

from functools import cache
from pathlib import Path

from nmtkit import files
from nmtkit.errors import NmtkitError, excerpt
from nmtkit.runtime.loading import LoadedModel
from nmtkit.runtime.options import Runtime
from nmtkit.store.folder import ModelFolder
from nmtkit.text.languages import Evidence, language_name
from nmtkit.text.passage import Passage
from nmtkit.translation.leg import Leg
from nmtkit.translation.model import TranslationModel
from nmtkit.translation.results import Translation

_LENGTH_FACTOR = 3  # by which a translation may be longer or shorter than ours
_LEAST_VARIETY = 0.6  # the share of its trigrams of characters that differ
_LEAST_CONFIDENCE = 0.05
_TELLING_SHORTFALL = 2
_ALIKE = ({"bs", "hr", "sr"}, {"id", "ms"}, {"da", "no"})  # three sentences may not tell these apart


@cache
def sentences() -> dict[str, list[str]]:
    rows = (line.split("\t") for line in files.read_lines(Path(__file__).with_suffix(".tsv")))
    return {language: own for language, *own in rows}


def objection(folder: ModelFolder, source: str, target: str) -> str | None:
    """What is wrong with it, if anything. One odd sentence is forgiven."""
    passages = list(map(Passage.plain, sentences()[source]))
    leg = Leg(TranslationModel([LoadedModel(folder)], Runtime()), source, target, None)
    try:
        results = list(leg.prepare({"raw": True, "beam": 1})(passages, range(len(passages))))
    except NmtkitError as error:
        return f"it cannot translate ({error})"
    odd = [own for own, ours in zip(results, sentences()[target], strict=True) if not _is_sane(own, ours)]
    if len(odd) > 1:
        return f"it writes {excerpt(odd[0].text)} for {excerpt(odd[0].source)}"
    if len({result.text for result in results}) == 1:
        return f"it writes {excerpt(results[0].text)} whatever it reads"
    text = " ".join(result.text for result in results)
    return None if is_in(target, text) else f"what it writes is not {language_name(target)}: {excerpt(text)}"


def is_in(language: str, text: str) -> bool:
    evidence, alike = Evidence(text), next((group for group in _ALIKE if language in group), {language})
    return min(map(evidence.shortfall, alike)) < _TELLING_SHORTFALL


def _is_sane(result: Translation, ours: str) -> bool:
    text = result.text
    trigrams = [text[start : start + 3] for start in range(len(text) - 2)]
    return (
        len(ours) / _LENGTH_FACTOR <= len(text) <= len(ours) * _LENGTH_FACTOR
        and len(set(trigrams)) >= _LEAST_VARIETY * len(trigrams)
        and result.confidence >= _LEAST_CONFIDENCE
        and all(len(found.tokens) < segment.max_length for segment, found in result.sentences)
    )
