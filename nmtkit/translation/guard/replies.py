"""How a language model strays from translating: remarks around its answer, a refusal, or the wrong language."""

import re
from dataclasses import replace
from typing import NamedTuple

from nmtkit.search.base import Hypothesis
from nmtkit.text.detection import Detector, is_detectable
from nmtkit.text.languages import Evidence, language_code, language_name
from nmtkit.text.passage import MARKS
from nmtkit.translation.lines import Found
from nmtkit.translation.prompting import PromptReader

REMARKS = "the model wrote more than the translation, and only what seems its answer is kept"
ASIDE = "the model seems to talk about the text, or to refuse it, instead of translating"

_QUOTES = '"“”„«»「」'
_COLON = re.compile("[:：](?![0-9/])")
_QUOTED = re.compile(f"([{MARKS}]*)[{_QUOTES}] ?([^{_QUOTES}]+?) ?[{_QUOTES}]([.。]?[{MARKS}]*)")
# Chat models speak for themselves in English or Chinese. In any other target, that is the wrong language anyway.
_OWN_VOICE = re.compile(
    r"(?i)\btranslat|\bas an? (?:AI|language model)"
    r"|\bI(?: can[’']?t| cannot| won[’']t|(?: am|[’']m) (?:unable|not able) to) (?:help|assist|comply|fulfil|provide)"
    r"|翻[译譯]|[译譯]文|作为.{0,6}(?:AI|人工智能|模型)|我(?:无法|不能)(?:帮|协助|提供|满足|回答)"
)
_FEWEST_WORDS, _FEWEST_LETTERS = 3, 4  # in lower case, or outside the Latin script; less may be a name
_TELLING_SHORTFALL = 2


class Reply(NamedTuple):
    found: Found
    """With each hypothesis cut down to its answer."""
    faults: list[str]


def examine(found: Found, reader: PromptReader) -> Reply:
    source, vocabulary = found.segment.text, reader.folder.vocabularies.target
    answers = [_answer(hypothesis, source, reader) for hypothesis in found.hypotheses]
    whole, text = (vocabulary.decode(own.tokens).strip() for own in (found.hypotheses[0], answers[0]))
    faults = [REMARKS] if text != whole and reader.chats else []  # a base model always writes on
    if _is_aside(text, source, reader):
        faults.append(ASIDE)
    elif language := _wrong_language(text, reader):
        faults.append(f"the translation seems to be in {language_name(language)}")
    return Reply(Found(found.segment, answers), faults)


def unquoted(text: str, source: str) -> str:
    """Without quotation marks around the whole, where the source has none."""
    found = _QUOTED.fullmatch(text)
    return "".join(found.groups()) if found and not _has_quotes(source) else text


def _answer(hypothesis: Hypothesis, source: str, reader: PromptReader) -> Hypothesis:
    """The source is one line, so the answer is too: the first that does not merely introduce the next."""
    decode, tokens = reader.folder.vocabularies.target.decode, hypothesis.tokens
    if "\n" not in decode(tokens).strip():
        return hypothesis
    ends = [place + 1 for place, token in enumerate(tokens) if "\n" in decode([token])]
    spans = zip([0, *ends], [*ends, len(tokens)], strict=True)
    lines = {(start, end): line for start, end in spans if (line := decode(tokens[start:end]).strip())}
    answers = [
        span for span, line in lines.items() if _COLON.match(source[-1:]) or not _COLON.match(line.strip("*")[-1:])
    ]
    start, end = (answers or list(lines))[0]
    return replace(
        hypothesis, tokens=tokens[start:end], log_probs=(*hypothesis.log_probs[start:end], hypothesis.log_probs[-1])
    )


def _is_aside(text: str, source: str, reader: PromptReader) -> bool:
    """Whether it speaks in its own voice, labels or introduces an answer, or quotes the source in a longer remark."""
    if _OWN_VOICE.search(text) and not _OWN_VOICE.search(source):
        return True
    label, *rest = _COLON.split(text, maxsplit=1)
    if rest and not _COLON.search(source):
        opens_quote = rest[0].strip()[:1] in list(_QUOTES) and not _has_quotes(source)
        if opens_quote or reader.target_name.lower() in label.lower():
            return True
    quotation = f"[{_QUOTES}]{re.escape(source.rstrip('.。'))}[.。]?[{_QUOTES}]"
    return bool(re.search(quotation, text)) and not _QUOTED.fullmatch(text)


def _wrong_language(text: str, reader: PromptReader) -> str | None:
    target = language_code(reader.target_lang or "") or ""
    foreign = sum(character.isalpha() and character > "\u036f" and not "Ḁ" <= character <= "ỿ" for character in text)
    if foreign < _FEWEST_LETTERS and sum(map(str.islower, text.split())) < _FEWEST_WORDS:
        return None
    likely = [language_code(reader.source_lang or "en") or "en", "en", "zh"]
    if is_detectable(target):
        (language,) = Detector([target, *likely]).detect([text])
        return language if language != target else None
    # The rarer languages are too easily taken for their neighbours, so only the likely mistakes count.
    evidence = Evidence(text)
    return evidence.best if evidence.best in likely and evidence.shortfall(target) >= _TELLING_SHORTFALL else None


def _has_quotes(text: str) -> bool:
    return any(mark in text for mark in _QUOTES)
