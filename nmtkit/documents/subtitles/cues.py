"""A sentence that runs over several cues is translated whole, and shared among them again."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from nmtkit.documents.base import Unit
from nmtkit.documents.wrapping import share
from nmtkit.text import chinese
from nmtkit.text.passage import MARK, Passage
from nmtkit.text.scripts import scripts_in
from nmtkit.text.tags import TAG, PassageBuilder

Span = tuple[int, int]

_MARKUP = r"<[^<>\s][^<>\n]{0,200}>|\{\\[^{}]{0,200}\}"
_EDGES = re.compile(r"((?:<[^<>/\s][^<>]*>|\{\\[^{}]*\})*)([^<>{}]*)((?:</[^<>]*>|\{\\[^{}]*\})*)")
_NEW_SPEAKER = re.compile(r"(?:<[^<>]*>|\{[^{}]*\})*(?:[-–—♪♫]|[A-Z][A-Z ]+:)|<v[ .]")
_ENDED = re.compile(r"""(?<!\.\.)[.!?。！？♪♫\])]["'”’»]?$""")
_ORDERED = re.compile(r"<\d[\d:.]+>|\{")
_MOST_CUES, _LONGEST_PAUSE = 4, 2.0  # in one sentence; seconds
_MOST_LINES = 8  # of one cue in one passage


class Dialect(NamedTuple):
    escape: Callable[[str], str]
    unescape: Callable[[str], str] = str
    line_break: str = "\n"
    markup: str = _MARKUP


class Cue(NamedTuple):
    lines: Sequence[Span]
    begins: float
    ends: float


class _Utterance(NamedTuple):
    """A cue, or the part of one that has its own speaker or language."""

    start: int
    end: int
    cue: Cue
    is_whole: bool
    is_latin: bool | None


def seconds(time: str) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(reversed(time.replace(",", ".").split(":"))))


def units(text: str, cues: Iterable[Cue], dialect: Dialect) -> Iterator[Unit]:
    group: list[_Utterance] = []
    for each in (each for cue in cues for each in _utterances(text, cue, dialect)):
        if group and not (len(group) < _MOST_CUES and _goes_on(text, group[-1], each)):
            yield _unit(text, group, dialect)
            group = []
        group.append(each)
    if group:
        yield _unit(text, group, dialect)


def _utterances(text: str, cue: Cue, dialect: Dialect) -> Iterator[_Utterance]:
    groups: list[list[Span]] = []
    scripts: list[bool | None] = []
    is_open = False
    for start, end in cue.lines:
        if not (line := text[start:end]).strip():
            is_open = False
            continue
        script = _is_latin(re.sub(dialect.markup, "", line))
        is_open = is_open and len(groups[-1]) < _MOST_LINES and {script, scripts[-1]} != {True, False}
        if not is_open or _NEW_SPEAKER.match(line):
            groups.append([])
            scripts.append(script)
        groups[-1].append((start, start + len(line.rstrip())))
        is_open = True
    for lines, script in zip(groups, scripts, strict=True):
        yield _Utterance(lines[0][0], lines[-1][1], cue, len(groups) == 1, script)


def _is_latin(line: str) -> bool | None:
    """Subtitles in two languages have a line for each. Chinese may hold Latin names, but not the other way round."""
    scripts = scripts_in([line], 0.1)
    return list(scripts) == ["LATIN"] if scripts else None


def _goes_on(text: str, first: _Utterance, second: _Utterance) -> bool:
    one, other = (_EDGES.fullmatch(text, each.start, each.end) for each in (first, second))
    if not (one and other and one[2] and other[2] and first.is_whole and second.is_whole):
        return False
    is_later = first.cue.begins < second.cue.begins <= first.cue.ends + _LONGEST_PAUSE
    is_apart = not is_later or _NEW_SPEAKER.match(other[0]) or first.is_latin != second.is_latin
    is_continued = other[2][0].islower() or one[2][-1] in ",;，、" or one[2][-1].islower() or one[2].isupper()
    return bool(is_continued) and not (is_apart or _ENDED.search(one[2]))


def _unit(text: str, group: Sequence[_Utterance], dialect: Dialect) -> Unit:
    builder, spans = PassageBuilder(), [(each.start, each.end) for each in group]
    if len(group) > 1:  # the tags around each cue stay with it
        spans = [found.span(2) for span in spans if (found := _EDGES.fullmatch(text, *span))]
    whole = chinese.join([line.strip() for start, end in spans for line in text[start:end].split(dialect.line_break)])
    for index, part in enumerate(re.split(f"({dialect.markup})", whole)):
        if index % 2 == 0:
            builder.prose(dialect.unescape(part), part)
        elif tag := TAG.fullmatch(part):
            (builder.close if tag[1] else builder.open)(tag[2].partition(".")[0].lower(), part)
        else:
            builder.add("aside", part)
    source = builder.passage()
    return Unit.of(spans[0][0], spans[-1][1], source, partial(_written, text, spans, dialect, source))


def _written(text: str, spans: list[Span], dialect: Dialect, source: Passage, passage: Passage) -> str:
    pieces = share(_in_order(source, passage.text), [end - start for start, end in spans])
    pieces += [pieces[-1] for _ in spans[len(pieces) :]]  # too few words to go round: the last stay on the screen
    parts = []
    for ((start, end), (following, _)), piece in zip(pairwise([*spans, (0, 0)]), pieces, strict=True):
        lines = share(piece, [1] * (1 + text.count(dialect.line_break, start, end)))
        written = dialect.line_break.join(passage.with_text(line).render(dialect.escape) for line in lines)
        parts += [written or text[start:end], text[end:following]]
    return "".join(parts)


def _in_order(source: Passage, text: str) -> str:
    """Times, and the overrides that switch a style on and off, keep their order when the words do not."""

    def is_ordered(character: str) -> bool:
        return bool(_ORDERED.match(source[character].literal))

    ordered = filter(is_ordered, MARK.findall(source.text))
    return MARK.sub(lambda found: next(ordered) if is_ordered(found[0]) else found[0], text)
