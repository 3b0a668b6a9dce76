"""The routes that translate, which answer as LibreTranslate's do."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from nmtkit.documents.translating import TranslatedFile
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.server.cutting import Cut
from nmtkit.server.fields import Fields
from nmtkit.server.languages import AUTO, TRADITIONAL, Pairs, name_of, usual_code
from nmtkit.text import chinese
from nmtkit.text.detection import Detector, identify, is_detectable
from nmtkit.translation.translator import Translator

T = TypeVar("T")

_LINES_AT_ONCE = 256  # preparing them takes Python's time from other requests, and cannot be cancelled


class Order(NamedTuple):
    """What a request to /translate asks for."""

    texts: list[str]
    cuts: list[Cut]
    languages: list[list[str]]
    source: str
    target: str
    alternatives: int
    is_html: bool
    is_list: bool


class Translated(NamedTuple):
    texts: list[str]
    """Best first."""
    warnings: list[str]


class Translating:
    def __init__(self, pairs: Pairs, options: Mapping[str, Any]) -> None:
        self._pairs, self._options = pairs, options

    def translate(self, fields: Fields) -> dict[str, Any]:
        return self.translate_together([fields])[0]

    def translate_together(self, requests: Sequence[Fields]) -> list[dict[str, Any]]:
        """Those with one target share a call to each translator."""
        orders, found = list(map(self._order, requests)), {}
        for target in {order.target for order in orders if not order.is_html}:
            own = [order for order in orders if order.target == target and not order.is_html]
            cuts = [cut for order in own for cut in order.cuts]
            found[target] = iter(self._texts(cuts, [each for order in own for each in order.languages], target))
        answers = []
        for order in orders:
            if order.is_html:
                results = [self._html(text, order.source, order.target) for text in order.texts]
            else:
                results = list(islice(found[order.target], len(order.texts)))
            answers.append(self._answer(order, results))
        return answers

    def sentences(self, fields: Fields) -> dict[str, Any]:
        """Each sentence beside its source, for the page."""
        lines = Cut.into_lines(fields.text("q", "", limits.REQUEST_BYTES))
        source, target = self._direction(fields)
        (languages,) = self._languages([lines], source)
        cut, owners = lines.into_sentences(languages)
        unread = {language for language in {*owners} if not self._pairs.reaches(language, target)}
        if unread == {*owners}:  # which is refused, but a stray line should not blank the page
            unread.clear()
        found = self._pieces(cut.pieces, [target if own in unread else own for own in owners], target)
        for each, language in zip(found, owners, strict=True):
            if language in unread:
                each.warnings.append(f"{name_of(language)} to {name_of(target)} is not supported")
        gaps = cut.gaps_around([each.texts[0] for each in found])
        sentences = [
            {"before": gap, "text": each.texts[0], "source": piece, "language": language, "warnings": each.warnings}
            for piece, language, each, gap in zip(cut.pieces, owners, found, gaps, strict=False)
        ]
        detected = {"detectedLanguage": self._detections([lines], [languages])[0]} if source == AUTO else {}
        return {"sentences": sentences, **detected}

    def file(self, fields: Fields) -> TranslatedFile:
        (name, content), column = fields.upload("file"), fields.text("column", "", 200)
        options = {"columns": [column] if column else [], "encoding": fields.text("encoding", "utf-8"), **self._options}
        return self._document(*self._direction(fields), lambda own: own.translate_file(content, name, **options))

    def detect(self, fields: Fields) -> list[dict[str, Any]]:
        cuts = [Cut.into_lines("\n".join(fields.texts("q")))]
        return self._detections(cuts, [self._detect(cuts[0].pieces)])

    def _order(self, fields: Fields) -> Order:
        texts, kind = fields.texts("q"), fields.text("format", "text")
        if kind not in ("text", "html"):
            raise NmtkitError("format must be text or html")
        count, (source, target) = fields.number("alternatives", limits.ALTERNATIVES), self._direction(fields)
        cuts, is_list = list(map(Cut.into_lines, texts)), isinstance(fields.given["q"], list)
        return Order(texts, cuts, self._languages(cuts, source), source, target, count, kind == "html", is_list)

    def _answer(self, order: Order, found: Sequence[Translated]) -> dict[str, Any]:
        answer: dict[str, list[Any]] = {"translatedText": [each.texts[0] for each in found]}
        if order.source == AUTO:
            answer["detectedLanguage"] = self._detections(order.cuts, order.languages)
        if order.alternatives:
            pairs = zip(found, found if order.is_html else self._alternatives(order), strict=True)
            answer["alternatives"] = [_besides(*pair)[: order.alternatives] for pair in pairs]
        if any(each.warnings for each in found):
            answer["warnings"] = [each.warnings for each in found]
        return answer if order.is_list else {name: values[0] for name, values in answer.items()}

    def _direction(self, fields: Fields) -> tuple[str, str]:
        source, target = usual_code(fields.text("source")), usual_code(fields.text("target"))
        sources = self._pairs.sources
        if source == AUTO and len(sources) == 1 and not is_detectable(sources[0]):
            source = sources[0]
        self._pairs.require(source, target)
        return source, target

    def _detect(self, lines: Sequence[str]) -> list[str]:
        return Detector(self._pairs.expected).detect(lines)

    def _languages(self, cuts: Sequence[Cut], source: str) -> list[list[str]]:
        """Of each text's lines. They are detected together, so that short ones go with the rest."""
        if source != AUTO:
            return [[source] * len(cut.pieces) for cut in cuts]
        return _regrouped(self._detect([line for cut in cuts for line in cut.pieces]), cuts)

    def _detections(self, cuts: Sequence[Cut], languages: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
        """Each text's main language, with a confidence that rests on all the lines in that language."""
        lines: dict[str, list[str]] = {}
        mains = []
        for cut, own in zip(cuts, languages, strict=True):
            sizes = Counter[str]()
            for line, language in zip(cut.pieces, own, strict=True):
                lines.setdefault(language, []).append(line)
                sizes[language] += len(line.encode())
            mains.append(max(sizes, key=sizes.__getitem__, default=""))
        found = {}
        for language, own in lines.items():
            alone, confidence = identify(" ".join(own), [language])
            found[language] = {"confidence": round(100 * confidence) if alone == language else 0, "language": language}
        return [found.get(main) or {"confidence": 0, "language": self._pairs.expected[0]} for main in mains]

    def _texts(
        self, cuts: Sequence[Cut], languages: Sequence[Sequence[str]], target: str, **options: Any
    ) -> list[Translated]:
        pieces, owners = [each for cut in cuts for each in cut.pieces], [each for own in languages for each in own]
        found = _regrouped(self._pieces(pieces, owners, target, **options), cuts)
        return list(map(_joined, cuts, found))

    def _alternatives(self, order: Order) -> list[Translated]:
        """By sentence, as a search for several keeps its line whole."""
        split = [cut.into_sentences(own) for cut, own in zip(order.cuts, order.languages, strict=True)]
        cuts, languages = [cut for cut, _ in split], [own for _, own in split]
        return self._texts(cuts, languages, order.target, nbest=order.alternatives + 1)

    def _pieces(self, pieces: Sequence[str], languages: Sequence[str], target: str, **options: Any) -> list[Translated]:
        translators = {language: self._pairs.translator(language, target) for language in dict.fromkeys(languages)}
        found: dict[int, Translated] = {}
        for language, translator in translators.items():
            rows = [row for row, own in enumerate(languages) if own == language]
            if not translator:
                found |= {row: Translated([_in_script(pieces[row], language, target)], []) for row in rows}
                continue
            for start in range(0, len(rows), _LINES_AT_ONCE):
                some = rows[start : start + _LINES_AT_ONCE]
                results = translator.translate([pieces[row] for row in some], **self._options, **options)
                for row, result in zip(some, results, strict=True):
                    found[row] = Translated([each.text for each in result.nbest], result.warnings)
        return [found[row] for row in range(len(pieces))]

    def _html(self, text: str, source: str, target: str) -> Translated:
        document = self._document(
            source, target, lambda translator: translator.translate_document(text, "html", name="q", **self._options)
        )
        return Translated([document.text], list(dict.fromkeys(warning for _, warning in document.warnings)))

    def _document(self, source: str, target: str, translate: Callable[[Translator], T]) -> T:
        """Only a translator sees a document's prose, so without a source, each that might read it is tried."""
        if source != AUTO and (translator := self._pairs.translator(source, target)):
            return translate(translator)
        *others, last = self._pairs.detecting(target)
        for translator in others:
            try:
                return translate(translator)
            except NmtkitError:
                continue
        return translate(last)


def is_plain(fields: Fields) -> bool:
    """Whether a request is only for lines, and so would not hold up others that went with it."""
    return fields.text("format", "text") == "text" and not fields.number("alternatives", limits.ALTERNATIVES)


def _regrouped(items: Sequence[T], cuts: Sequence[Cut]) -> list[list[T]]:
    remaining = iter(items)
    return [list(islice(remaining, len(cut.pieces))) for cut in cuts]


def _joined(cut: Cut, pieces: Sequence[Translated]) -> Translated:
    ranks = range(max((len(piece.texts) for piece in pieces), default=1))
    texts = [cut.joined([piece.texts[min(rank, len(piece.texts) - 1)] for piece in pieces]) for rank in ranks]
    return Translated(texts, list(dict.fromkeys(warning for piece in pieces for warning in piece.warnings)))


def _besides(best: Translated, others: Translated) -> list[str]:
    return [text for text in dict.fromkeys(others.texts) if text != best.texts[0]]


def _in_script(text: str, source: str, target: str) -> str:
    """For a text that is in the target language already."""
    if source != target == TRADITIONAL:
        return chinese.traditional(text, taiwan=True)
    return chinese.simplified(text) if (source, target) == (TRADITIONAL, "zh") else text
