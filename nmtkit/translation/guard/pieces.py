"""The last resort: the prose between the things to copy is translated alone, so that those cannot move or change."""

import re

from nmtkit.text.chinese import is_han
from nmtkit.text.passage import MARK, has_prose
from nmtkit.translation import layout
from nmtkit.translation.guard.attempts import Attempt
from nmtkit.translation.layout import Part, Sentence
from nmtkit.translation.lines import Line


def in_pieces(attempt: Attempt) -> Line:
    text = attempt.text
    copies = [(check.start, check.end, check.literal) for check in attempt.checks]
    copies += [(*found.span(), found[0]) for found in MARK.finditer(text)]
    parts: list[Part] = []
    position = 0
    for start, end, literal in [*sorted(copies), (len(text), len(text), "")]:
        between, position = text[position:start], end
        before, prose, after = layout.peel(between, attempt.passage)
        punctuation = re.split(r"[^\W_]", prose, maxsplit=1)[0]
        prose = prose[len(punctuation) :]
        if has_prose(prose):
            # Chinese has no spaces to carry over, so the translation gets joints.
            opening = None if parts and is_han(prose[:1]) else ""
            closing = None if literal and is_han(between[-1:]) else ""
            parts += [before + punctuation, opening, Sentence(prose), after, closing, literal]
        else:
            parts += [between, literal]
    line = Line(attempt.passage, parts)
    return (
        line._replace(warnings=["a sentence is translated in pieces, around what must be copied"])
        if line.sentences[1:]
        else line
    )
