"""Marking what must be copied and not translated: addresses, code, fields, inline markup, symbols and strange names."""

import re

from nmtkit.text.chinese import HAN
from nmtkit.text.passage import MARK, MARKS, Kind, Passage
from nmtkit.text.tags import mark_tags
from nmtkit.translation.guard.alphabet import BRACKETS, Alphabet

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
  | <%[^\n]{{0,200}}?%> | \$[A-Za-z_]\w+ | \$\([^()\n]{{1,100}}\)
  | (?<![A-Za-z0-9_.+@%~/-])(?:
        (?:[a-z][a-z0-9+]{{1,15}}://|www\.|mailto:){_URL_TAIL}
      | {_NAME}{{1,64}}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+
      | (?:~|\.{{1,2}})?/{_NAME}+(?:/{_NAME}*)*(?<!\.) | (?:[A-Za-z]:|\\)(?:\\{_NAME}*)+(?<!\.)
      | (?:{_NAME}{{1,100}}/){{0,20}}{_NAME}{{0,100}}\w\.(?:{_SUFFIXES})\b(?!\.\w)(?:/{_URL_TAIL})?
      | --[a-z][\w-]*(?:=\S*\w)? | -[A-Za-z](?![\w']) | [@\#][A-Za-z_]\w+
      | [A-Za-z_][\w.:]{{0,100}}\(\) | (?:[A-Za-z0-9]+\.){{0,5}}_{{0,2}}[A-Za-z0-9]+(?:_+[A-Za-z0-9]+)+_{{0,2}}
      | \d+(?:\.\d+){{3}}(?::\d+)?
    )
  | \\[nrt] | &(?:[A-Za-z]{{2,10}}|\#\d{{1,7}}|\#x[0-9A-Fa-f]{{1,6}});
"""
_MAY_BE_COPIED = re.compile(r"[`%{$/\\@#_&]|\.\w|\(\)|(?<!\w)-|mailto:")
_EMPHASIS = re.compile(
    r"(?<![A-Za-z0-9*_~])(\*{1,3}|_{1,3}|~~)(?![\s*_~])(.{1,1000}?)(?<![\s*_~])(\1)(?![A-Za-z0-9*_~])"
)
_ADJACENT = re.compile(rf"[{MARKS}](?:[:/.,@=|-]{{1,3}}[{MARKS}])+")
_TIME_CODE = re.compile(r"\[\d\d?(?::\d\d){1,2}(?:[.,]\d+)?(?: --> [\d:.,]+)?\]|[\d:.,]{5,20} --> [\d:.,]{4,20}\d")
_LINK = re.compile(r"(!?\[)([^\[\]\n]{1,500})(\]\([^()\s]{0,2000}\))")
_TERMINAL_CODES = re.compile(r"(?:\x1b\[[0-9;?]{0,50}[A-Za-z]){1,20}+")
_COLOURED = re.compile(rf"(?!\x1b\[0*m)({_TERMINAL_CODES.pattern})([^\x1b\n]+)(?=\x1b\[0*m)({_TERMINAL_CODES.pattern})")
# Over a text's character classes: see `Alphabet`.
_STRANGE = re.compile(
    r"(?P<aside>d?j*e[ej]*|dj+)|(?P<number>s+d(?:[d.]*d)?s*|(?<![d.])d(?:[d.]*d)?s+)"
    r"|s+|(?<![lL])l*L[lLj]*(?: +L++(?![lj]))*"
)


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
        text = _ADJACENT.sub(lambda found: _mark_adjacent(passage, found), text)
    if "-->" in text or "[" in text:
        text = _TIME_CODE.sub(lambda found: passage.add("aside", found[0]), text)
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


def _mark_adjacent(passage: Passage, found: re.Match[str]) -> str:
    """Fields with only punctuation between them, as in {host}:{port}, are one thing to copy."""
    marks = [passage[character] for character in MARK.findall(found[0])]
    if any(mark.kind not in ("word", "number") for mark in marks):
        return found[0]
    return passage.add("word", found[0], is_positional=any(mark.is_positional for mark in marks))


def _mark_brackets(passage: Passage, text: str, classes: str) -> str:
    characters, unclosed = list(text), list[int]()
    for found in re.finditer("b", classes):
        at = found.start()
        if unclosed and BRACKETS[text[unclosed[-1]]] == text[at]:
            start = unclosed.pop()
            characters[start], characters[at] = passage.add_pair(text[start], text[at])
            continue
        characters[at] = passage.add("aside", text[at])
        if text[at] in BRACKETS:
            unclosed.append(at)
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
