"""Building a passage from prose and tags, pairing those that close in order."""

import html
import re
import unicodedata
from collections import Counter

from nmtkit.text.passage import MARK, MARKS, Kind, Passage

TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]*)(?:\s[^<>]{0,2000})?/?>")
ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,31}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
VERBATIM_TAGS = ("code", "kbd", "samp", "tt", "var")
OPTS_OUT = re.compile(r"""(?i)\s(?:translate\s*=\s*["']?no\b|class\s*=\s*(?:"[^"]*|'[^']*|)\bnotranslate\b)""")
_BREAKS = ("br", "hr", "p", "li")
_SCRIPTS = ("sub", "sup")
_SYMBOL_CHARACTERS = 12
_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏͰ-Ͽ"


class PassageBuilder:
    def __init__(self, passage: Passage | None = None) -> None:
        """The marks are added to those of `passage`."""
        self._passage = Passage("") if passage is None else passage
        self._parts: list[str] = []
        self._sources: list[str] = []
        self._unclosed: list[tuple[str, int]] = []  # a name, and its tag's index among the parts
        self._open_names: Counter[str] = Counter()
        self._scripts: set[str] = set()

    def prose(self, text: str, source: str | None = None) -> None:
        """`source` is how the document spells it, with its escapes."""
        self.marked(self._passage.prose(text), source or text)

    def marked(self, text: str, source: str) -> None:
        self._parts.append(text)
        self._sources.append(source)

    def add(self, kind: Kind, literal: str) -> None:
        self.marked(self._passage.add(kind, literal), literal)

    def entity(self, literal: str) -> None:
        """One for a letter or for punctuation is prose. A space or a symbol keeps its spelling: see `unspaced`."""
        text = html.unescape(literal)
        category = unicodedata.category(text[0]) if text else "Cc"
        if text == literal or (category[0] == "S" and not text.isascii()):
            self.add("word", literal)
        elif category == "Zs":
            self.marked(self._passage.add("aside", literal) + " ", literal)
        elif category[0] == "C":
            self.add("aside", literal)
        else:
            self.prose(text, literal)

    def open(self, name: str, literal: str, unclosed_kind: Kind = "aside") -> None:
        self._unclosed.append((name, len(self._parts)))
        self._open_names[name] += 1
        self.add("break" if name in _BREAKS else unclosed_kind, literal)

    def close(self, name: str, literal: str, unopened_kind: Kind = "aside") -> None:
        if not self._open_names[name]:
            self.add("break" if name in _BREAKS else unopened_kind, literal)
            return
        while (opened := self._unclosed.pop())[0] != name:
            self._open_names[opened[0]] -= 1
        self._open_names[name] -= 1
        index = opened[1]
        if name in VERBATIM_TAGS or (self._sources[index][:1] == "<" and OPTS_OUT.search(self._sources[index])):
            whole = "".join(self._sources[index:]) + literal
            del self._parts[index:], self._sources[index:]
            self.add("word", whole)
            return
        self._parts[index], closing = self._passage.add_pair(self._sources[index], literal)
        self.marked(closing, literal)
        if name in _SCRIPTS:
            self._scripts.add(self._parts[index])

    def tag(self, found: re.Match[str]) -> None:
        """A match of `TAG`. One that is never closed, such as <file>, is copied as a word."""
        if found[1]:
            self.close(found[2].lower(), found[0])
        else:
            self.open(found[2].lower(), found[0], "aside" if "=" in found[0] else "word")

    def passage(self) -> Passage:
        text = "".join(self._parts)
        if self._scripts:
            script = rf"[{''.join(self._scripts)}][{_LETTER}+−–,.()-]{{1,{_SYMBOL_CHARACTERS}}}[{MARKS}]"
            text = re.sub(rf"(?<![{_LETTER}])[{_LETTER}]*+(?:{script}[{_LETTER}]*+)+", self._symbol, text)
        return self._passage.with_text(text)

    def _symbol(self, found: re.Match[str]) -> str:
        """H₂O is copied whole. After a real word, a raised figure is a note's number, and follows the word."""
        passage, text = self._passage, found[0]
        marks = MARK.findall(text)
        is_paired = all(passage[one].partner == other for one, other in zip(marks[::2], marks[1::2], strict=True))
        word, raised = MARK.split(text)[:2]
        is_ordinal = word.isdigit() and raised.isalpha()
        if not is_paired or is_ordinal or (not word and re.search("[a-z]{3}", raised)):
            return text
        is_note = MARK.match(text[-1]) and (not word or re.search("[a-z]{3}", word))
        kept = word if is_note else ""
        return kept + passage.add("aside" if is_note else "word", passage.with_text(text[len(kept) :]).render())


def unspaced(passage: Passage) -> Passage:
    """Without the plain spaces that stood in for an entity such as &nbsp;."""

    def tightened(found: re.Match[str]) -> str:
        literal = passage[found[1]].literal
        return found[1] if ENTITY.fullmatch(literal) and html.unescape(literal).isspace() else found[0]

    return passage.with_text(re.sub(f"([{MARKS}]) ", tightened, passage.text)) if passage.marks else passage


def mark_tags(passage: Passage) -> Passage:
    builder, end = PassageBuilder(passage), 0
    for found in TAG.finditer(passage.text):
        builder.marked(between := passage.text[end : found.start()], between)
        builder.tag(found)
        end = found.end()
    builder.marked(rest := passage.text[end:], rest)
    return builder.passage()
