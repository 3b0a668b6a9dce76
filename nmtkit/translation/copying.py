"""Marking what must be copied and not translated: addresses, code, fields, inline markup, symbols and strange names."""

import re
import string
import unicodedata
from functools import cached_property, lru_cache

from nmtkit.store.folder import ModelFolder
from nmtkit.text.chinese import HAN
from nmtkit.text.passage import MARK, MARKS, Kind, Passage
from nmtkit.text.scripts import scripts_in
from nmtkit.text.tags import mark_tags
from nmtkit.text.vocabulary import ListVocabulary

_IN_URL = rf"[^\s<>\"`()\[\]{HAN}\u3000-\u303f\uff00-\uffef“”«»{MARKS}]"
_URL_TAIL = rf"(?:{_IN_URL}|\({_IN_URL}{{0,200}}\))*(?<![.,;:!?'*’])"
_NAME = r"[A-Za-z0-9_.+@%~-]"
_SUFFIXES = (
    "com|org|net|edu|gov|io|dev|cn|fr|de|uk|txt|md|py|js|ts|c|h|cpp|rs|sh|html?|css|json|ya?ml|toml|xml|csv|tsv|pdf"
    "|docx?|xlsx?|png|jpe?g|gif|svg|zip|gz|tar|exe|dll|so|log|conf|cfg|ini|po|mp[34]"
)
_COPIED = rf"""(?ax)
    (?P<ticks>`{{1,3}})[^`\n]{{1,1000}}(?P=ticks)
  | (?<!\d)(?P<printf>%(?P<key>\(\w+\)|\d+\$)?[-+\#0']{{0,3}}(?:\d{{1,3}}|\*)?(?:\.(?:\d+|\*))?
      (?:<PRI\w+>|(?:hh|ll|[hlLjzt])?(?P<conversion>[diouxXeEfFgGaAcspnmr@])))
  | (?<!\d)%(?:\d\b|%|[A-Za-z]\w*%|[A-Za-z]\b|\{{\w+\}})
  | \{{\{{[^{{}}\n]{{0,200}}\}}\}} | \{{%[^{{}}\n]{{0,200}}%\}} | (?P<brace>[$\#]?\{{[^{{}}\s]{{0,100}}\}})
  | \$[A-Za-z_]\w+ | \$\([^()\n]{{1,100}}\)
  | (?<![A-Za-z0-9_.+@%~/-])(?:
        (?:[a-z][a-z0-9+]{{1,15}}://|www\.|mailto:){_URL_TAIL}
      | {_NAME}{{1,64}}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+
      | (?:~|\.{{1,2}})?/{_NAME}+(?:/{_NAME}*)*(?<!\.) | (?:[A-Za-z]:|\\)(?:\\{_NAME}*)+(?<!\.)
      | (?:{_NAME}{{1,100}}/){{0,20}}{_NAME}{{0,100}}\w\.(?:{_SUFFIXES})\b(?!\.\w)(?:/{_URL_TAIL})?
      | --[a-z][\w-]*(?:=\S*\w)? | -[A-Za-z](?![\w']) | [@\#][A-Za-z_]\w+
      | [A-Za-z_][\w.:]{{0,100}}\(\) | (?:[A-Za-z0-9]+\.){{0,5}}_{{0,2}}[A-Za-z0-9]+(?:_+[A-Za-z0-9]+)+_{{0,2}}
      | \d+(?:\.\d+){{3}}(?::\d+)?
    )
  | \\[nrt]
"""
_MAY_BE_COPIED = re.compile(r"[`%{$/\\@#_]|\.\w|\(\)|(?<!\w)-|mailto:")
_EMPHASIS = re.compile(
    r"(?<![A-Za-z0-9*_~])(\*{1,3}|_{1,3}|~~)(?![\s*_~])(.{1,1000}?)(?<![\s*_~])(\1)(?![A-Za-z0-9*_~])"
)
_LINK = re.compile(r"(!?\[)([^\[\]\n]{1,500})(\]\([^()\s]{0,2000}\))")
_TERMINAL_CODES = re.compile(r"(?:\x1b\[[0-9;?]{0,50}[A-Za-z]){1,20}+")
_COLOURED = re.compile(rf"(?!\x1b\[0*m)({_TERMINAL_CODES.pattern})([^\x1b\n]+)(?=\x1b\[0*m)({_TERMINAL_CODES.pattern})")
_FIRST_WORD = re.compile(r"[A-Za-zÀ-ÿ][a-zß-ÿ]++(?![\w'’-]| [A-ZÀ-Þ][a-zß-ÿ])")
_NAME_SUBWORDS = 3
_SHORT_WORD = 2  # subwords
_BRACKETS = {"(": ")", "[": "]", '"': '"', "“": "”", "«": "»", "《": "》", "（": "）"}
_JOINERS = "\u200d\ufe0e\ufe0f\u20e3"
# Over a text's character classes: see `Alphabet`.
_STRANGE = re.compile(
    r"(?P<aside>d?j*e[ej]*|dj+)|(?P<number>s+d(?:[d.]*d)?s*|(?<![d.])d(?:[d.]*d)?s+)"
    r"|s+|(?<![lL])l*L[lLj]*(?: +L++(?![lj]))*"
)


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

    @cached_property
    def has_latin(self) -> bool:
        return set(string.ascii_letters.translate(self)) == {"l"} and "LATIN" in (self._config.scripts or ["LATIN"])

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
        if MARK.match(character) or category[0] == "Z" or category in ("Cc", "Cf"):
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
        return "b" if character in (*_BRACKETS, *_BRACKETS.values()) else "L" if category[0] == "L" else "s"

    def _lacks(self, character: str) -> bool:
        if not self._is_subword:
            return False
        ids = self._vocabulary.encode(self._config.source_normalizer(character))
        return any(i == self._vocabulary.specials.unk or self._vocabulary.token(i).startswith("<0x") for i in ids)


def mark_copies(passage: Passage, alphabet: Alphabet) -> Passage:
    """Adds to the passage's own marks."""
    text = mark_tags(passage).text if "<" in passage.text else passage.text
    if "\x1b" in text:
        text = _mark_pairs(passage, text, _COLOURED)
        text = _TERMINAL_CODES.sub(lambda found: passage.add("aside", found[0]), text)
    if "](" in text:
        text = _mark_pairs(passage, text, _LINK)
    if _MAY_BE_COPIED.search(text):
        text = re.sub(_COPIED, lambda found: _mark_copy(passage, found), text)
    for _ in range(2 if re.search("[*_~]", text) else 0):  # one kind may lie within another
        text = _mark_pairs(passage, text, _EMPHASIS)
    if re.search("[Lsebj]", classes := text.translate(alphabet)):
        text = _mark_strange(passage, _mark_brackets(passage, text, classes), alphabet)
    return passage.with_text(text)


def _mark_pairs(passage: Passage, text: str, pattern: re.Pattern[str]) -> str:
    """The pattern's groups are an opening, the words within, and a closing."""
    return pattern.sub(lambda found: found[2].join(passage.add_pair(found[1], found[3])), text)


def _mark_copy(passage: Passage, found: re.Match[str]) -> str:
    is_number = (found["conversion"] or "s") in "diufg" or "<PRI" in found[0]
    is_positional = bool(found["printf"] and not found["key"]) or (found["brace"] or "")[:2] in ("{}", "{:", "{!")
    return passage.add("number" if is_number else "word", found[0], is_positional=is_positional)


def _mark_brackets(passage: Passage, text: str, classes: str) -> str:
    characters, unclosed = list(text), list[int]()
    for found in re.finditer("b", classes):
        at = found.start()
        if unclosed and _BRACKETS[text[unclosed[-1]]] == text[at]:
            start = unclosed.pop()
            characters[start], characters[at] = passage.add_pair(text[start], text[at])
            continue
        characters[at] = passage.add("aside", text[at])
        unclosed += [at] * (text[at] in _BRACKETS)
    return "".join(characters)


def _mark_strange(passage: Passage, text: str, alphabet: Alphabet) -> str:
    parts, end = [], 0
    for found in _STRANGE.finditer(text.translate(alphabet)):
        start = found.start() + (found[0][:2] == "de")  # a digit belongs to an emoji only as a keycap
        span = text[start : found.end()]
        if not ("L" in found[0] and alphabet.is_common_word(span)):
            kind: Kind = "aside" if found["aside"] else "number" if found["number"] else "word"
            parts += [text[end:start], passage.add(kind, span)]
            end = found.end()
    return "".join(parts) + text[end:]
