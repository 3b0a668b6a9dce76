"""Showing a model the capitals and full stop that it was trained on, and giving its output the user's own."""

import re
from collections.abc import Collection
from typing import NamedTuple

from nmtkit.text.chinese import is_han
from nmtkit.text.languages import same_language
from nmtkit.text.passage import MARK
from nmtkit.translation.guard.alphabet import Alphabet

_WORD = re.compile(r"[^\W\d_]{2,}")
_LATER_WORD = re.compile(rf"(?<=[^\w'’]){_WORD.pattern}\b")
_STEM = 4
_SHORT_WORDS = 3


class Casing(NamedTuple):
    """How the user typed a sentence, where the model is shown it otherwise."""

    is_shouted: bool = False
    was_lowercase: bool = False
    was_capitalised: bool = False
    was_unfinished: bool = False
    truecased: Collection[str] = ()
    """The stems of words that were given capitals. Their copies and cognates lose them again."""

    def restore(self, written: str, shown: str, target_lang: str | None) -> str:
        if not any(self):
            return written
        if self.was_unfinished:
            written = re.sub(rf"\s*[.!。！](?=(?:{MARK.pattern})*$)", "", written)
        if not (target_lang and same_language(target_lang, "de")):  # German nouns need their capitals
            written = self._without_given_capitals(written, shown)
        if self.was_capitalised:
            written = written[:1].upper() + written[1:]
        return written.upper() if self.is_shouted else written

    def _without_given_capitals(self, written: str, shown: str) -> str:
        if self.truecased:
            written = _WORD.sub(lambda w: w[0].lower() if w[0][:_STEM] in self.truecased else w[0], written)
        first = re.match(r"[^\W\d_]+", written)
        # English I, acronyms and copied names keep their capitals.
        if self.was_lowercase and first and first[0][1:] == first[0][1:].lower() and first[0] != "I":
            return written if first[0] in shown[1:] else written[0].lower() + written[1:]
        return written


def is_shouted(text: str) -> bool:
    return text.isupper() and sum(map(str.isupper, text)) > 1 and not any(map(is_han, text))


def present(text: str, typed: str, alphabet: Alphabet, may_truecase: bool) -> tuple[str, Casing]:
    """`text` is the sentence `typed` with its stand-ins. It keeps every offset."""
    shouted = is_shouted(typed)
    if not alphabet.is_cased:
        return text, Casing(shouted)
    if (shouted or text.islower()) and re.search(r"\bi(?: am| have| was| do|'[mdvl])", text):
        text = re.sub(r"\bi(?=\b[ '])(?![.)])", "I", text)
    if alphabet.is_dictionary_word(typed) or alphabet.prefers_lowercase(text):
        text, casing = text[0].lower() + text[1:], Casing(shouted, was_capitalised=text[0].isupper())
    else:
        text, casing = _as_sentence(text, shouted)
    if may_truecase and (shouted or typed.islower()):
        text, stems = _with_names_capitalised(text, alphabet)
        casing = casing._replace(truecased=stems)
    return text, casing


def _as_sentence(text: str, shouted: bool) -> tuple[str, Casing]:
    was_lowercase = False
    if text[:1].islower() and len(text[0].upper()) == 1 and text.split()[0].islower():
        was_lowercase, text = not shouted, text[0].upper() + text[1:]
    is_fragment = text[-1:].isalnum() and (was_lowercase or shouted or len(text.split()) <= _SHORT_WORDS)
    if is_fragment and not any(map(is_han, text)):
        return text + ".", Casing(shouted, was_lowercase, was_unfinished=True)
    return text, Casing(shouted, was_lowercase)


def _with_names_capitalised(text: str, alphabet: Alphabet) -> tuple[str, set[str]]:
    """Or the model would translate them as words."""
    words = [word for word in dict.fromkeys(_LATER_WORD.findall(text)) if word.islower()]
    cased = {word: own for word in words if (own := alphabet.likeliest_case(word)) != word and own.lower() == word}
    return _LATER_WORD.sub(lambda found: cased.get(found[0], found[0]), text), {word[:_STEM] for word in cased.values()}
