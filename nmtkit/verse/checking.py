"""Which form a poem is in, and which of that form's rules it keeps."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from nmtkit.text.chinese import HAN
from nmtkit.verse import couplets, forms, matching, metre, parallelism
from nmtkit.verse.faults import Fault, Verdict
from nmtkit.verse.forms import Form
from nmtkit.verse.punctuation import verse_lines, without_notes
from nmtkit.verse.readings import kindest_reading
from nmtkit.verse.rhymes import EITHER, LEVEL, OBLIQUE, BookName, RhymeBook, RhymeGroup, rhyme_book
from nmtkit.verse.rhyming import is_borrowed, main_rhyme, rhyme_faults
from nmtkit.verse.spelling import standard
from nmtkit.verse.tunes import Tune, find_tune

_FUNCTION_WORDS = "之乎者也而以于其矣焉"
_LATIN = re.compile("[0-9A-Za-z０-９Ａ-Ｚａ-ｚ]+")  # other signs, such as □, stand for characters that an edition lacks


def check_text(text: str, title: str = "", tune: Tune | None = None, book: BookName | None = None) -> Verdict:
    """A poem as it is printed."""
    lines, whole = verse_lines(text), without_notes(text)
    if not re.search(f"[{HAN}]", whole):
        fault = Fault("shape", None, "not a poem: it has no Chinese characters")
        return Verdict(lines, ["？" * len(line) for line in lines], None, None, None, [fault], [])
    if tune:
        verdict = check(lines, tune, book)
    else:
        verdict = _as_titled(lines, named, book) if (named := find_tune(title)) else _as_untitled(lines, whole, book)
    foreign = [
        Fault("shape", number, f"{found[0]} is not Chinese", None, tuple(range(found.start() + 1, found.end() + 1)))
        for number, line in enumerate(verdict.lines, 1)
        for found in _LATIN.finditer(line)
    ]
    return replace(verdict, faults=foreign + verdict.faults)


def check(lines: Sequence[str], tune: Tune | None = None, book: BookName | None = None) -> Verdict:
    """Judge a poem as the form that it comes closest to. 词 follow 词林正韵 by default, and the rest Pingshui."""
    lines, lengths = list(lines), list(map(len, lines))
    if tune:
        return _as_tune(lines, tune, book)
    length = Counter(lengths).most_common(1)[0][0] if lines else 0
    chosen, is_even = rhyme_book(book or "pingshui"), lengths.count(length) == len(lines)
    is_regular = forms.form_name(len(lines), length) is not None
    if not (is_regular and is_even):
        found = _closest(lines, list(matching.alike_forms(lines)), book)
        if found and len(found.faults) <= len(lines) / 2:
            return found
    if is_regular and lengths.count(length) >= 0.75 * len(lines):
        if all(chosen.tones(line)[-1] == OBLIQUE for line in lines[1::2]) or _rhymes_obliquely(lines, chosen):
            return _as_ancient(lines, length, chosen, rhyme_book("xinyun" if book == "xinyun" else "cilin"))
        return _as_regulated(lines, length, chosen)
    half = len(lines) // 2
    if half and lengths[:half] == lengths[half:] and (half == 1 or not is_even):
        return check_couplet(lines, chosen)
    shape = f"{len(lines)} lines of {length} characters" if is_even else f"{len(lines)} lines of several lengths"
    wanted = "regulated verse has 4, 8 or more lines, in couplets, of 5 or 7, and no known tune has this shape"
    rhyme = main_rhyme([line[-1] for line in lines[1::2]], chosen)
    return Verdict(lines, _marked(lines, chosen), None, None, rhyme, [Fault("shape", None, f"{shape}; {wanted}")], [])


def check_form(texts: Sequence[str], form: Form, book: RhymeBook, may_borrow: bool = False) -> Verdict:
    """`texts` has one for each of the form's lines, of the right length. `may_borrow` allows 通押."""
    numbers = [1, *(1 + n for n in accumulate(line.mark != forms.PAUSE for line in form.lines))][:-1]
    before = ["".join(texts[numbers.index(number) : n]) for n, number in enumerate(numbers)]

    def cost(reading: list[str]) -> int:
        return sum(forms.distance(own, line.patterns) for own, line in zip(reading, form.lines, strict=False))

    tones, remarks = kindest_reading(texts, numbers, book, cost)
    faults = [
        metre.off_pattern(text, own, line.patterns, number, before=len(lead))
        for text, own, line, number, lead in zip(texts, tones, form.lines, numbers, before, strict=False)
        if forms.distance(own, line.patterns)
    ]
    groups: dict[int, RhymeGroup | None] = {}
    for label in dict.fromkeys(line.rhyme for line in form.lines if line.rhyme is not None):
        own = [n for n, line in enumerate(form.lines) if line.rhyme == label]
        rhyme = main_rhyme(endings := [texts[n][-1] for n in own], book, form.lines[own[0]].ending)
        groups |= {numbers[n]: rhyme for n in own}
        fresh = {numbers[n]: before[n] + texts[n] for n in own if not _is_repeat(texts, n, form)}
        for fault in rhyme_faults(fresh, rhyme, book, any_tone=True):
            last = fresh[fault.line or 0][-1]
            if may_borrow and rhyme and fault.name == "出韵" and is_borrowed(last, endings, rhyme, book):
                remarks.append(f"line {fault.line} rhymes {last} with {rhyme.name}, as only Song usage allows (通押)")
            else:
                faults.append(fault)
    whole, owners = "".join(texts), [number for number, text in zip(numbers, texts, strict=False) for _ in text]
    remarks += [
        f"line {owners[place]} usually repeats {whole[source]}, where it has {whole[place]}"
        for place, source in form.echoes.items()
        if whole[place] != whole[source]
    ]
    faults.sort(key=lambda fault: fault.line or 0)
    marked, first = form.shown(_marked(texts, book, tones)), next(iter(groups.values()), None)
    return Verdict(form.shown(texts), marked, form.name, None, first, faults, remarks, dict(sorted(groups.items())))


def check_couplet(lines: list[str], book: RhymeBook) -> Verdict:
    """`lines` are the clauses of both halves."""
    half = len(lines) // 2

    def cost(reading: list[str]) -> int:
        match = zip(lines[half:], couplets.answering(lines[:half], book, reading).lines[half:], strict=True)
        return (reading[-1][-1] == LEVEL) + sum(forms.distance(book.tones(own), line.patterns) for own, line in match)

    tones, readings = kindest_reading(lines[:half], range(1, half + 1), book, cost)
    verdict = check_form(lines, couplets.answering(lines[:half], book, tones), book)
    faults, marked = list(verdict.faults), _marked(lines[:half], book, tones) + verdict.tones[half:]
    if tones[-1][-1] == LEVEL:
        message = f"the first line should end in 仄, and {lines[half - 1][-1]} is 平"
        faults.insert(0, Fault("tone", half, message, "出律", (len(lines[half - 1]),)))
    first, second = "".join(lines[:half]), "".join(lines[half:])
    shared = [c for c in dict.fromkeys(standard(second)) if c in standard(first) and c not in _FUNCTION_WORDS]
    remarks = [*parallelism.remarks_on(first, second, "the lines"), *(f"both lines have {c}" for c in shared)]
    return replace(verdict, tones=marked, faults=faults, remarks=readings + verdict.remarks + remarks)


def _is_repeat(texts: Sequence[str], index: int, form: Form) -> bool:
    """Whether a line's rhyme is one that its form repeats."""
    end = form.starts[index] + len(texts[index]) - 1
    return end in form.echoes or (end in form.refrains and any(text[-1] == texts[index][-1] for text in texts[:index]))


def _as_titled(lines: list[str], named: Tune, book: BookName | None) -> Verdict:
    """A title that names a tune is believed if the shape agrees, or nothing else fits."""
    if not matching.fitting_forms(lines, named) and (verdict := check(lines, None, book)).form:
        return verdict
    return check(lines, named, book)


def _as_untitled(lines: list[str], text: str, book: BookName | None) -> Verdict:
    verdict = check(lines, None, book)
    halves = [list(map(len, verse_lines(half))) for half in re.split("[；;]", text)]
    if len(halves) == 2 and halves[0] == halves[1] != []:  # a couplet of two clauses has the shape of a quatrain
        return min(verdict, check_couplet(lines, rhyme_book(book or "pingshui")), key=lambda own: len(own.faults))
    return check(lines, tune, book) if not verdict.form and (tune := matching.missed_tune(lines)) else verdict


def _marked(lines: Sequence[str], book: RhymeBook, tones: Sequence[str] = ()) -> list[str]:
    return [
        "".join(tone if book.groups_of(c) else "？" for c, tone in zip(line, own, strict=True))
        for line, own in zip(lines, tones or map(book.tones, lines), strict=True)
    ]


def _uneven(lines: Sequence[str], wanted: Sequence[int]) -> list[Fault]:
    return [
        Fault("shape", number, f"{len(line)} characters, where it should have {length}")
        for number, (line, length) in enumerate(zip(lines, wanted, strict=True), 1)
        if len(line) != length
    ]


def _as_regulated(lines: list[str], length: int, book: RhymeBook) -> Verdict:
    rhyme = main_rhyme([line[-1] for line in lines[1::2]], book, LEVEL, lines[0])
    opens_in_rhyme = rhyme is not None and any(map(rhyme.neighbours, book.groups_of(lines[0][-1])))

    def scanned(reading: Sequence[str]) -> tuple[str, list[Fault]]:
        even = [own if len(own) == length else EITHER * length for own in reading]
        kinds = metre.line_types(
            even, {LEVEL: "BD", OBLIQUE: "AC"}.get(even[0][-1], "ABCD" if opens_in_rhyme else "AC")
        )
        return kinds, list(metre.tone_faults(lines, even, kinds))

    def cost(reading: list[str]) -> int:
        return sum(len(fault.places) for fault in scanned(reading)[1])

    tones, remarks = kindest_reading(lines, range(1, len(lines) + 1), book, cost)
    kinds, faults = scanned(tones)
    rhyming = {n + 1: lines[n] for n, kind in enumerate(kinds) if kind in "BD"}
    faults = [*_uneven(lines, [length] * len(lines)), *faults, *rhyme_faults(rhyming, rhyme, book)]
    form = forms.regulated(next(s for s in forms.SCHEMES if s[0] == kinds[0]), (length,) * len(lines))
    for below, above in form.parallel.items():
        remarks += parallelism.remarks_on(lines[above], lines[below], f"lines {above + 1} and {below + 1}")
        remarks += [
            f"lines {above + 1} and {below + 1} should be parallel, but both have {mine} at place {place}"
            for place, (mine, theirs) in enumerate(zip(lines[below], lines[above], strict=False), 1)
            if mine == theirs
        ]
    marked = _marked(lines, book, tones)
    return Verdict(lines, marked, form.name, form.scheme, rhyme, faults, remarks, dict.fromkeys(rhyming, rhyme))


def _rhymes_obliquely(lines: Sequence[str], book: RhymeBook) -> bool:
    shared = set.intersection(*(set(book.groups_of(line[-1])) for line in lines[1::2]))
    return bool(shared) and not any(group.is_level for group in shared)


def _as_ancient(lines: list[str], length: int, book: RhymeBook, wide: RhymeBook) -> Verdict:
    """Oblique rhymes mark the ancient style (古体), whose tones are free and whose groups are the `wide` ones."""
    rhyming = {number: lines[number - 1] for number in range(2, len(lines) + 1, 2)}
    endings = [line[-1] for line in rhyming.values()]
    rhyme, name = main_rhyme(endings, book, OBLIQUE, lines[0]), "gujue" if len(lines) == 4 else "gushi"
    group = main_rhyme(endings, wide, OBLIQUE)
    faults = [*_uneven(lines, [length] * len(lines)), *rhyme_faults(rhyming, group, wide)]
    return Verdict(lines, _marked(lines, book), name, None, rhyme, faults, [], dict.fromkeys(rhyming, group))


def _closest(lines: list[str], choices: Sequence[Form], book: BookName | None) -> Verdict | None:
    """Among tunes' forms of the poem's size. Whoever names a rhyme book is held to it."""
    text, chosen = "".join(lines), rhyme_book(book or "cilin")
    verdicts = (check_form(form.cut(text), form, chosen, may_borrow=not book) for form in choices)
    return min(verdicts, key=lambda verdict: len(verdict.faults), default=None)


def _as_tune(lines: list[str], tune: Tune, book: BookName | None) -> Verdict:
    if verdict := _closest(lines, matching.fitting_forms(lines, tune), book):
        return verdict
    form = matching.nearest_form(lines, tune)
    faults = _uneven(lines, form.lengths) if len(lines) == len(form.lengths) else []
    if not 0 < len(faults) < 4:
        faults = [Fault("shape", None, f"{len(''.join(lines))} characters, where {form.name} has {form.size}")]
    return Verdict(lines, _marked(lines, rhyme_book(book or "cilin")), form.name, None, None, faults, [])
