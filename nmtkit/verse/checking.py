"""Which form a poem is in, and which of that form's rules it keeps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from nmtkit.verse import couplets, forms, metre
from nmtkit.verse.faults import Fault, Verdict
from nmtkit.verse.forms import Form
from nmtkit.verse.punctuation import verse_lines, without_notes
from nmtkit.verse.rhymes import EITHER, LEVEL, OBLIQUE, BookName, RhymeBook, RhymeGroup, rhyme_book
from nmtkit.verse.spelling import standard
from nmtkit.verse.tunes import Tune, all_tunes, find_tune

_FUNCTION_WORDS = "之乎者也而以于其矣焉"
_SHARED_BREAKS = 0.8  # editors punctuate one tune in several ways


def check_text(text: str, title: str = "", tune: Tune | None = None, book: BookName | None = None) -> Verdict:
    """A poem as it is printed. A title that names a tune is believed if the length agrees, or nothing else fits."""
    lines = verse_lines(text)
    if tune:
        return check(lines, tune, book)
    if not (named := find_tune(title)):
        verdicts = [check(lines, None, book)]
        if _has_matching_halves(text):  # a couplet of two clauses has the shape of a quatrain
            verdicts.append(_as_couplet(lines, rhyme_book(book or "pingshui")))
        return min(verdicts, key=lambda verdict: len(verdict.faults))
    if any(form.size == len("".join(lines)) for form in named.to_check):
        return check(lines, named, book)
    verdict = check(lines, None, book)
    return verdict if verdict.form else check(lines, named, book)


def check(lines: Sequence[str], tune: Tune | None = None, book: BookName | None = None) -> Verdict:
    """Judge a poem as the form that it comes closest to. 词 follow 词林正韵 by default, and the rest Pingshui."""
    lines, lengths = list(lines), list(map(len, lines))
    if tune:
        return _as_tune(lines, tune, rhyme_book(book or "cilin"))
    length = Counter(lengths).most_common(1)[0][0] if lines else 0
    chosen, is_even = rhyme_book(book or "pingshui"), lengths.count(length) == len(lines)
    is_regular = forms.form_name(len(lines), length) is not None
    if not (is_regular and is_even) and (found := _recognised(lines, rhyme_book(book or "cilin"))):
        return found
    if is_regular and lengths.count(length) >= 0.75 * len(lines):
        if all(chosen.tones(line)[-1] == OBLIQUE for line in lines[1::2]) or _rhymes_obliquely(lines, chosen):
            return _as_ancient(lines, length, chosen, rhyme_book("xinyun" if book == "xinyun" else "cilin"))
        return _as_regulated(lines, length, chosen)
    half = len(lines) // 2
    if half and lengths[:half] == lengths[half:] and (half == 1 or not is_even):
        return _as_couplet(lines, chosen)
    shape = f"{len(lines)} lines of {length} characters" if is_even else f"{len(lines)} lines of several lengths"
    wanted = "regulated verse has 4, 8 or more lines, in couplets, of 5 or 7, and no known tune has this shape"
    rhyme = _main_rhyme([line[-1] for line in lines[1::2]], chosen)
    return Verdict(lines, _marked(lines, chosen), None, None, rhyme, [Fault("shape", None, f"{shape}; {wanted}")], [])


def check_form(texts: Sequence[str], form: Form, book: RhymeBook) -> Verdict:
    """`texts` has one for each of the form's lines, of the right length."""
    numbers = [1, *(1 + n for n in accumulate(line.mark != forms.PAUSE for line in form.lines))]
    before = ["".join(texts[numbers.index(number) : n]) for n, number in enumerate(numbers)]
    faults = [
        metre.off_pattern(text, tones, line.patterns, number, before=len(lead))
        for text, line, number, lead in zip(texts, form.lines, numbers, before, strict=False)
        if forms.misfits(tones := book.tones(text), forms.closest_patterns(tones, line.patterns)[0])
    ]
    rhymes = []
    for label in dict.fromkeys(line.rhyme for line in form.lines if line.rhyme is not None):
        own = [n for n, line in enumerate(form.lines) if line.rhyme == label]
        rhymes.append(_main_rhyme([texts[n][-1] for n in own], book, form.lines[own[0]].ending))
        fresh = [n for n in own if form.starts[n] + len(texts[n]) - 1 not in form.echoes]
        faults += _rhyme_faults({numbers[n]: before[n] + texts[n] for n in fresh}, rhymes[-1], book, any_tone=True)
    whole, owners = "".join(texts), [number for number, text in zip(numbers, texts, strict=False) for _ in text]
    remarks = [
        f"line {owners[place]} usually repeats {whole[source]}, where it has {whole[place]}"
        for place, source in form.echoes.items()
        if whole[place] != whole[source]
    ]
    faults.sort(key=lambda fault: fault.line or 0)
    marked = form.shown(_marked(texts, book))
    rhyming = tuple(number for number, line in zip(numbers, form.lines, strict=False) if line.rhyme is not None)
    return Verdict(form.shown(texts), marked, form.name, None, next(iter(rhymes), None), faults, remarks, rhyming)


def _has_matching_halves(text: str) -> bool:
    halves = [list(map(len, verse_lines(half))) for half in re.split("[；;]", without_notes(text))]
    return len(halves) == 2 and halves[0] == halves[1] != []


def _marked(lines: Sequence[str], book: RhymeBook) -> list[str]:
    return [
        "".join(tone if book.groups_of(c) else "？" for c, tone in zip(line, book.tones(line), strict=True))
        for line in lines
    ]


def _main_rhyme(endings: Sequence[str], book: RhymeBook, tone: str = EITHER, opening: str = "") -> RhymeGroup | None:
    """The group, of the wanted tone if it can be, that most endings are in. The opening line breaks a tie."""
    votes = Counter(group for ending in endings for group in book.groups_of(ending))
    first = book.groups_of(opening[-1]) if opening else ()

    def merit(group: RhymeGroup) -> tuple[bool, int, bool, bool]:
        return tone in (EITHER, LEVEL if group.is_level else OBLIQUE), votes[group], group in first, group.is_level

    return max(votes, key=merit, default=None)


def _rhyme_faults(
    lines: dict[int, str], rhyme: RhymeGroup | None, book: RhymeBook, any_tone: bool = False
) -> Iterator[Fault]:
    """`lines` are by number. With `any_tone`, a group's level and oblique halves rhyme (叶韵)."""
    used = set()
    for number, line in lines.items():
        last, places = line[-1], (len(line),)
        if standard(last) in used:
            yield Fault("rhyme", number, f"the rhyme {last} is used twice", "重韵", places)
        used.add(standard(last))
        groups = book.groups_of(last)
        if not rhyme or not groups or (number == 1 and any(map(rhyme.neighbours, groups))):
            continue
        if not any(group is rhyme or (any_tone and group.name == rhyme.name) for group in groups):
            yield Fault("rhyme", number, f"{last} is not in the rhyme group {rhyme.name}", "出韵", places)


def _uneven(lines: Sequence[str], wanted: Sequence[int]) -> list[Fault]:
    return [
        Fault("shape", number, f"{len(line)} characters, where it should have {length}")
        for number, (line, length) in enumerate(zip(lines, wanted, strict=True), 1)
        if len(line) != length
    ]


def _as_regulated(lines: list[str], length: int, book: RhymeBook) -> Verdict:
    tones = [book.tones(line) if len(line) == length else EITHER * length for line in lines]
    rhyme = _main_rhyme([line[-1] for line in lines[1::2]], book, LEVEL, lines[0])
    opens_in_rhyme = rhyme is not None and any(map(rhyme.neighbours, book.groups_of(lines[0][-1])))
    first = {LEVEL: "BD", OBLIQUE: "AC"}.get(tones[0][-1], "ABCD" if opens_in_rhyme else "AC")
    kinds = metre.line_types(tones, first)
    faults = _uneven(lines, [length] * len(lines)) + list(metre.tone_faults(lines, tones, kinds))
    rhyming = {n + 1: lines[n] for n, kind in enumerate(kinds) if kind in "BD"}
    faults += _rhyme_faults(rhyming, rhyme, book)
    form = forms.regulated(next(s for s in forms.SCHEMES if s[0] == kinds[0]), (length,) * len(lines))
    # Parallelism is a matter of word classes, which a table cannot judge; only repeats are noted.
    remarks = [
        f"lines {above + 1} and {below + 1} should be parallel, but both have {mine} at place {place}"
        for below, above in form.parallel.items()
        for place, (mine, theirs) in enumerate(zip(lines[below], lines[above], strict=False), 1)
        if mine == theirs
    ]
    return Verdict(lines, _marked(lines, book), form.name, form.scheme, rhyme, faults, remarks, tuple(rhyming))


def _rhymes_obliquely(lines: Sequence[str], book: RhymeBook) -> bool:
    shared = set.intersection(*(set(book.groups_of(line[-1])) for line in lines[1::2]))
    return bool(shared) and not any(group.is_level for group in shared)


def _as_ancient(lines: list[str], length: int, book: RhymeBook, wide: RhymeBook) -> Verdict:
    """Oblique rhymes mark the ancient style (古体), whose tones are free and whose groups are the `wide` ones."""
    rhyming = {number: lines[number - 1] for number in range(2, len(lines) + 1, 2)}
    endings = [line[-1] for line in rhyming.values()]
    rhyme, name = _main_rhyme(endings, book, OBLIQUE, lines[0]), "gujue" if len(lines) == 4 else "gushi"
    faults = _uneven(lines, [length] * len(lines))
    faults += _rhyme_faults(rhyming, _main_rhyme(endings, wide, OBLIQUE), wide)
    return Verdict(lines, _marked(lines, book), name, None, rhyme, faults, [], tuple(rhyming))


def _as_couplet(lines: list[str], book: RhymeBook) -> Verdict:
    half = len(lines) // 2
    verdict = check_form(lines, couplets.answering(lines[:half], book), book)
    faults = list(verdict.faults)
    if book.tones(lines[half - 1])[-1] == LEVEL:
        message = f"the first line should end in 仄, and {lines[half - 1][-1]} is 平"
        faults.insert(0, Fault("tone", half, message, "出律", (len(lines[half - 1]),)))
    first, second = standard("".join(lines[:half])), standard("".join(lines[half:]))
    shared = [f"both lines have {c}" for c in dict.fromkeys(second) if c in first and c not in _FUNCTION_WORDS]
    return replace(verdict, faults=faults, remarks=verdict.remarks + shared)


def _as_tune(lines: list[str], tune: Tune, book: RhymeBook) -> Verdict:
    text, variants = "".join(lines), tune.to_check
    if verdicts := [check_form(form.cut(text), form, book) for form in variants if form.size == len(text)]:
        return min(verdicts, key=lambda verdict: len(verdict.faults))
    form = min(variants, key=lambda form: abs(form.size - len(text)))
    wanted = list(map(len, form.shown(form.cut("_" * form.size))))
    whole = Fault("shape", None, f"{len(text)} characters, where {form.name} has {form.size}")
    faults = _uneven(lines, wanted) if len(lines) == len(wanted) else []
    return Verdict(lines, _marked(lines, book), form.name, None, None, faults if 0 < len(faults) < 4 else [whole], [])


def _recognised(lines: list[str], book: RhymeBook) -> Verdict | None:
    """As a tune of the same length, whose lines break where these do."""
    text, breaks = "".join(lines), set(accumulate(map(len, lines)))
    verdicts = []
    for form in (form for tune in all_tunes() for form in tune.to_check if form.size == len(text)):
        possible = set(accumulate(map(len, form.lines)))
        needed = set(accumulate(map(len, form.shown(form.cut(text)))))
        if len(breaks & possible) >= _SHARED_BREAKS * len(breaks | needed):
            verdicts.append(check_form(form.cut(text), form, book))
    best = min(verdicts, key=lambda verdict: len(verdict.faults), default=None)
    return best if best and len(best.faults) <= len(lines) / 2 else None
