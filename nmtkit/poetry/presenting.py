"""A finished draft as its user gets it: script, punctuation, title, and notes on rules that were waived."""

from dataclasses import dataclass

from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.outline import BLANK
from nmtkit.poetry.plans import Plan
from nmtkit.text import chinese
from nmtkit.verse import couplets
from nmtkit.verse.checking import check, check_form
from nmtkit.verse.punctuation import PAUSE
from nmtkit.verse.rhymes import LEVEL
from nmtkit.verse.traditional import in_traditional, is_traditional, traditional_heads


@dataclass(frozen=True)
class Poem:
    lines: list[str]
    """Verse lines, without punctuation."""
    text: str
    form: str
    rhyme: str
    """The name of its rhyme group, or of the first if it changes rhyme. A couplet has none."""
    notes: list[str]
    """The rules that the user's own characters break."""
    title: str = ""


def present(plan: Plan, lines: list[str], title: str, options: PoemOptions) -> Poem:
    outline, form = plan.outline, plan.form
    title = "·".join(filter(None, (form.name if outline.tune else "", title))) or outline.heads or lines[0][:2]
    given = "".join(outline.given).replace(BLANK, "")
    if options.traditional or (options.traditional is None and is_traditional(given + options.about)):
        lines = in_traditional(lines, _own_characters(plan), lambda trial: len(_notes(plan, trial, options)))
        title = traditional_heads(title)
    elif options.traditional is False:
        lines, title = list(map(chinese.simplified, lines)), chinese.simplified(title)
    notes = _notes(plan, lines, options)
    text = f"{title}\n{_printed(plan, lines)}" if options.title else _printed(plan, lines)
    if form.name == couplets.NAME:
        lines = ["".join(lines[: len(lines) // 2]), "".join(lines[len(lines) // 2 :])]
    else:
        lines = form.shown(lines)
    return Poem(lines, text, form.name, plan.rhyme.name if plan.rhyme else "", notes, title)


def _own_characters(plan: Plan) -> dict[tuple[int, int], str]:
    """By line and place, what the user's characters are to be in a traditional poem."""
    given = plan.outline.given
    own = {(n, place): c for n, text in enumerate(given) for place, c in enumerate(text) if c != BLANK}
    if is_traditional("".join(own.values())):
        return own
    heads = dict(zip(plan.outline.heads, traditional_heads(plan.outline.heads), strict=True))
    return {(n, place): heads[c] for (n, place), c in own.items() if place == 0 and c in heads}


def _notes(plan: Plan, lines: list[str], options: PoemOptions) -> list[str]:
    book, form = plan.outline.book, plan.form
    if form.scheme:
        return list(map(str, check(lines, book=options.rhyme_book).faults))
    if form.name == "free":
        ends = ((lines[n][-1], group) for n, group in plan.rhymes.items() if n < len(lines))
        return [f"{last} is not in the rhyme group {own.name}" for last, own in ends if not book.rhymes_in(last, own)]
    notes = list(map(str, check_form(lines, form, book).faults))
    if options.couplet and book.tones(lines[len(lines) // 2 - 1])[-1] == LEVEL:
        notes.append("your line ends in 平, as a second line does, so hang its match first")
    return notes


def _printed(plan: Plan, lines: list[str]) -> str:
    """Verse has a couplet to a row, or a line if each has a head; a 词 has a stanza, unless it has heads."""
    outline, form = plan.outline, plan.form
    text = ""
    for number, (line, own) in enumerate(zip(form.lines, lines, strict=False)):
        if outline.heads and form.name != couplets.NAME:
            ends_row = line.mark == "。" or (line.mark != PAUSE and outline.head_spacing == "line")
        else:
            ends_row = number + 1 in form.stanzas if outline.tune or form.stanzas else line.mark == "。"
        text += own + line.mark + ("\n" if ends_row else "")
    return text.rstrip()
