"""From what a user asks for to the outline of a poem: its lines, and the characters already fixed."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from nmtkit.errors import UsageError, excerpt
from nmtkit.inputs import limits
from nmtkit.poetry.options import HeadSpacing, PoemOptions
from nmtkit.text.chinese import is_han
from nmtkit.verse import couplets, forms
from nmtkit.verse.forms import FORMS, Form
from nmtkit.verse.punctuation import split_lines
from nmtkit.verse.rhymes import RhymeBook, rhyme_book
from nmtkit.verse.spelling import standard
from nmtkit.verse.tunes import Tune, all_tunes, find_tune

BLANK = "_"

_FREE_LINES = 16  # the most that the model may choose to write
_LONGEST_LINE = 32


@dataclass(frozen=True)
class Outline:
    forms: Sequence[Form]
    """Any of these will do. They have the same line lengths."""
    given: list[str]
    """Each line, with a BLANK for each character to write."""
    fewest_lines: int
    """Below `len(given)` only in free verse, which may end after any couplet from here on."""
    book: RhymeBook
    heads: str = ""
    head_spacing: HeadSpacing = "line"
    tune: Tune | None = None


def han_lines(text: str, what: str, blanks: bool = False) -> list[str]:
    """The verse lines of a user's text, which must be Chinese."""
    visible = "".join(c for c in unicodedata.normalize("NFC", text) if unicodedata.category(c) not in ("Cf", "Mn"))
    lines = split_lines(re.sub("[＿□]", BLANK, visible) if blanks else visible)
    if foreign := "".join(c for line in lines for c in line if not is_han(c) and not (blanks and c == BLANK)):
        raise UsageError(f"{what} must be Chinese characters, and {excerpt(text)} has {excerpt(foreign)}")
    if text and not lines:
        raise UsageError(f"{what} must be Chinese characters, and {excerpt(text)} has none")
    return lines


def tune_named(name: str) -> Tune:
    if tune := find_tune(name):
        return tune
    near = get_close_matches(standard(name), [name for tune in all_tunes() for name in tune.names], 3, 0.5)
    hint = f"did you mean {' or '.join(near)}?" if near else "`nmtkit list` has them all"
    raise UsageError(f"{excerpt(name)} is not a known tune; {hint}")


def outline_of(options: PoemOptions, prefix: list[str]) -> Outline:
    heads, template = "".join(han_lines(options.acrostic, "--acrostic")), han_lines(options.fill, "--fill", blanks=True)
    opening = han_lines(options.start, "--start")
    book = rhyme_book(options.rhyme_book or ("cilin" if options.tune else "pingshui"))
    if template and BLANK not in "".join(template):
        raise UsageError(f"--fill {excerpt(options.fill)} has no {BLANK} to fill")
    if options.tune:
        outline = _to_tune(tune_named(options.tune), template, opening, book)
    elif options.couplet is not None:
        outline = _as_couplet(options, template, book)
    elif template:
        outline = _from_template(options, template, book)
    else:
        outline = _from_opening(options, heads, opening, prefix, book)
    require_within_limits(outline.given)
    return with_heads(outline, heads, options.heads) if heads else outline


def require_within_limits(lines: Sequence[str]) -> None:
    if len(lines) > limits.POEM_LINES or max(map(len, lines)) > _LONGEST_LINE:
        raise UsageError(f"a poem is past the limit of {limits.POEM_LINES} lines, of {_LONGEST_LINE} characters each")


def with_heads(outline: Outline, heads: str, spacing: HeadSpacing | None) -> Outline:
    form, given = outline.forms[0], list(outline.given)
    starts = [n for n in range(len(given)) if n == 0 or form.lines[n - 1].mark != forms.PAUSE]
    # In a 词 or a couplet, what counts as a couplet ends at a full stop.
    sentences = [n for n in starts if n == 0 or form.lines[n - 1].mark in "。；"]
    if form.name in (*FORMS, *forms.LONG_FORMS.values(), "free"):
        spacing = spacing or ("couplet" if 2 * len(heads) <= min(8, len(given)) else "line")
    spacing = spacing or ("couplet" if len(heads) <= len(sentences) else "line")
    places = sentences if spacing == "couplet" else starts
    if len(heads) > len(places):
        raise UsageError(f"{excerpt(heads)} has {len(heads)} heads, but {form.name} has only {len(places)} {spacing}s")
    for head, line in zip(heads, places, strict=False):
        if given[line][0] not in (BLANK, head):
            raise UsageError(f"line {line + 1} is to begin with {given[line][0]}, not the head {head}")
        given[line] = head + given[line][1:]
    is_by_line = places[: len(heads)] != list(range(0, 2 * len(heads), 2)) or spacing == "line"
    return replace(outline, given=given, heads=heads, head_spacing="line" if is_by_line else "couplet")


def _laid_over(form: Form, lines: list[str], flag: str) -> list[str]:
    """The user's lines as the start of the form's, however they are punctuated."""
    text = "".join(lines)
    stops_short = flag == "--fill" and len(text) not in (*form.starts, form.size)
    if len(text) > form.size or stops_short:
        shape = " ".join(str(len(line)) for line in form.shown(form.cut(BLANK * form.size)))
        raise UsageError(f"{flag} has {len(text)} characters, which do not fit the lines of {form.name}: {shape}")
    return form.cut(text.ljust(form.size, BLANK))


def _to_tune(tune: Tune, template: list[str], opening: list[str], book: RhymeBook) -> Outline:
    form = tune.to_write(len("".join(template)))
    given = _laid_over(form, template or opening, "--fill" if template else "--start")
    return Outline([form], given, len(given), book, tune=tune)


def _as_couplet(options: PoemOptions, template: list[str], book: RhymeBook) -> Outline:
    first = han_lines(options.couplet or "", "--couplet")
    if first and options.form:
        raise UsageError("the line sets a couplet's length, so --form does not apply")
    if len("".join(first)) > limits.POEM_LINES:
        raise UsageError(f"--couplet is past the limit of {limits.POEM_LINES} characters")
    if first:
        choices = [couplets.answering(first, book)]
        given = _laid_over(choices[0], first + template, "--fill" if template else "--couplet")
    else:
        length = len(template[0]) if template else FORMS.get(options.form or "", (0, 7))[1]
        if length not in (5, 7):
            raise UsageError("without a first line, a couplet has lines of 5 or 7 characters")
        choices = couplets.whole(length)
        given = _laid_over(choices[0], template, "--fill")
    return Outline(choices, given, len(given), book)


def _shi_forms(lengths: Sequence[int], is_free: bool) -> list[Form]:
    return (
        [forms.unregulated("free", lengths)] if is_free else [forms.regulated(s, tuple(lengths)) for s in forms.SCHEMES]
    )


def _from_template(options: PoemOptions, template: list[str], book: RhymeBook) -> Outline:
    count, length = FORMS.get(options.form or "", (0, 0))
    if len(template) == 1 and (length := length or next((n for n in (7, 5) if len(template[0]) % n == 0), 0)):
        template = re.findall(f".{{1,{length}}}", template[0])
    length = length or max((5, 7), key=list(map(len, template)).count)
    if options.form != "free":
        if odd := next((n for n, line in enumerate(template, 1) if len(line) != length), 0):
            raise UsageError(
                f"line {odd} of --fill has {len(template[odd - 1])} characters, not {length}; "
                "mend it, or add --form free or --tune"
            )
        if len(template) > count > 0:
            raise UsageError(f"--fill has {len(template)} lines, but {options.form} has only {count}")
    even = max(4, len(template) + len(template) % 2)
    count = count or (8 if even == 6 and options.form != "free" else even)
    given = template + [BLANK * length] * (count - len(template))
    return Outline(_shi_forms(list(map(len, given)), options.form == "free"), given, count, book)


def _from_opening(options: PoemOptions, heads: str, opening: list[str], prefix: list[str], book: RhymeBook) -> Outline:
    is_open = options.about and not (heads or opening or prefix)
    fixed_count, length = FORMS.get(options.form or ("qijue" if is_open else ""), (0, 0))
    length = length or _implied_length(opening, prefix)
    step = 2 if options.heads == "couplet" or (not options.heads and 2 * len(heads) <= (fixed_count or 8)) else 1
    lines, lengths = _flow(opening, length)
    if len(lines) > fixed_count > 0:
        raise UsageError(
            f"--start {excerpt(options.start)} takes {len(lines)} lines, but {options.form} has only {fixed_count}"
        )
    needed = max(len(heads) * step, len(lines) + (not lines or len(lines[-1]) == lengths[-1]))
    fewest, is_free = max(4, needed + needed % 2), options.form == "free"
    count = max(fewest, _FREE_LINES) if is_free else fixed_count or (8 if fewest == 6 else fewest)
    lengths += [length] * (count - len(lengths))
    given = [line.ljust(size, BLANK) for line, size in zip(lines + [""] * (count - len(lines)), lengths, strict=True)]
    return Outline(_shi_forms(lengths, is_free), given, fewest if is_free else count, book)


def _implied_length(opening: list[str], prefix: list[str]) -> int:
    if opening and (len(opening) > 1 or len(opening[0]) in (7, 14)):
        return 7 if len(opening[0]) % 7 == 0 or len(opening[0]) == 6 else 5
    if prefix and len(prefix[0]) % 7 == 0:
        return 7
    return 7 if opening and len(opening[0]) == 6 and not prefix else 5


def _flow(opening: list[str], length: int) -> tuple[list[str], list[int]]:
    """The opening as lines. One that the user ended at another length is kept as it is."""
    lines: list[str] = []
    lengths: list[int] = []
    for number, piece in enumerate(opening, 1):
        flows = number == len(opening) or len(piece) % length == 0
        parts = re.findall(f".{{1,{length}}}", piece) if flows else [piece]
        lines += parts
        lengths += [length if flows else len(piece)] * len(parts)
    return lines, lengths
