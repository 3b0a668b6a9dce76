"""Which characters a model can read, and how it reads capitals."""

import re
import unicodedata
from functools import lru_cache

from nmtkit.store.folder import ModelFolder
from nmtkit.text.passage import MARK
from nmtkit.text.scripts import scripts_in
from nmtkit.text.vocabulary import ListVocabulary

_FIRST_WORD = re.compile(r"[A-Za-zÀ-ÿ][a-zß-ÿ]++(?![\w'’-]| [A-ZÀ-Þ][a-zß-ÿ])")
_NAME_SUBWORDS = 3
_SHORT_WORD = 2  # subwords
BRACKETS = {"(": ")", "[": "]", '"': '"', "“": "”", "«": "»", "《": "》", "（": "）"}
UNIT_SIGNS = "$€£¥₹₩%"
"""These are part of an amount, and are guarded with it."""
_JOINERS = "\u200d\ufe0e\ufe0f\u20e3"


class Alphabet(dict[int, str]):
    """Each character's class for one model, as a table for `str.translate`.

    `l` is a letter and `d` a digit. `L`, `s` and `b` are a letter, a symbol and a bracket that the model lacks.
    `e` is an emoji or a pictograph, and `j` what joins those.
    """

    def __init__(self, folder: ModelFolder) -> None:
        self._config, self._vocabulary = folder.config, folder.vocabularies.source
        self.is_cased = not self._config.source_normalizer.lowercase and self._is_subword and not self._lacks("T")
        self.is_lowercase = self._is_subword and self._lacks("T") and not self._lacks("t")
        self._is_broken_by_capital = lru_cache(1 << 14)(lambda w: self._subwords(w) == 1 < self._subwords(w.title()))
        self.plain_spellings: dict[int, str] = {}
        """For what the model lacks, but can read in ASCII: ’ and the œ of cœur."""

    def prefers_lowercase(self, sentence: str) -> bool:
        """Whether a capital would break the first word into pieces, so that the model would copy it as a name."""
        if sentence[:1].islower() and sentence[0].upper().translate(self) == "L":
            return True
        found = self._config.reads_lowercase and _FIRST_WORD.match(sentence)
        return self._is_broken_by_capital(found[0].lower()) if found else False

    def likeliest_case(self, word: str) -> str:
        """For one in lower case: the spelling with fewest subwords. A word that is rare in any case may be a name."""
        subwords = {spelling: self._subwords(spelling) for spelling in (word, word.title(), word.upper())}
        if subwords[word] >= max(_NAME_SUBWORDS, subwords[word.title()]):
            return word.title()
        return min(subwords, key=subwords.__getitem__)

    def is_dictionary_word(self, sentence: str) -> bool:
        """Whether it is one word, and no name. `--augment` teaches those in lower case, with no full stop."""
        if not (self._config.reads_lowercase and sentence.isalpha()):
            return False
        return sentence.islower() or self._subwords(sentence.lower()) < max(2, self._subwords(sentence.title()))

    def is_common_word(self, word: str) -> bool:
        """For one with a letter that the model lacks: whether it is better translated than copied as a name."""
        lower = word.lower()
        if word.islower():
            return "L" not in word.translate(self.plain_spellings).translate(self)
        return "L" not in lower.translate(self) and (word.isupper() or self._subwords(lower) <= _SHORT_WORD)

    def _subwords(self, word: str) -> int:
        return len(self._vocabulary.encode(word))

    @property
    def _is_subword(self) -> bool:
        return not isinstance(self._vocabulary, ListVocabulary)

    def __missing__(self, code: int) -> str:
        self[code] = self._classify(chr(code))
        return self[code]

    def _classify(self, character: str) -> str:
        category = unicodedata.category(character)
        if character in _JOINERS or "\U000e0020" <= character <= "\U000e007f":
            return "j"
        if MARK.match(character) or character in UNIT_SIGNS or category[0] == "Z" or category in ("Cc", "Cf"):
            return " " if character == " " else "m"
        if character.isascii() and (character.isalnum() or character in ",.;:!?'-"):
            return "l" if character.isalpha() else "d" if character.isdigit() else "." if character in ".," else "m"
        if category in ("Co", "Cn") or character in "⁇\ufffd" or (category in ("So", "Sk") and character > "\u02ff"):
            return "e"
        if category == "No" or character in "©®":
            return "s" if category == "No" else "e"
        if category[0] == "M" or not self._lacks(character):
            return "l" if category[0] in "LM" else "m"
        if not self._lacks(character.lower()):  # the Ö of Özdemir
            return "L" if self.is_cased else "l"
        return self._classify_lacking(character, category)

    def _classify_lacking(self, character: str, category: str) -> str:
        from anyascii import anyascii

        plain, scripts = anyascii(character), scripts_in([character], 1)
        if category[0] == "L" and scripts != ["LATIN"]:  # a rare one of a familiar script goes in as bytes
            return "l" if scripts[0] in self._config.scripts else "L"
        if category[0] in "LP" and plain != character and plain and not any(map(self._lacks, plain)):
            self.plain_spellings[ord(character)] = plain
            return "L" if category[0] == "L" else "m"
        return "b" if character in (*BRACKETS, *BRACKETS.values()) else "L" if category[0] == "L" else "s"

    def _lacks(self, character: str) -> bool:
        if not self._is_subword or self._config.chat:  # a language model reads bytes well
            return False
        return self._vocabulary.lacks(self._config.source_normalizer(character))
