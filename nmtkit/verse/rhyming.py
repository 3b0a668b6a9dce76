"""Which group a poem rhymes in, and the lines that stray from it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from nmtkit.text.chinese import traditional
from nmtkit.verse.faults import Fault
from nmtkit.verse.rhymes import EITHER, LEVEL, OBLIQUE, RhymeBook, RhymeGroup, rhyme_book
from nmtkit.verse.spelling import standard, without_variants


def main_rhyme(endings: Sequence[str], book: RhymeBook, tone: str = EITHER, opening: str = "") -> RhymeGroup | None:
    """The group, of the wanted tone if it can be, that most endings are in. The opening line breaks a tie."""
    votes = Counter(group for ending in endings for group in book.groups_of(ending))
    first = book.groups_of(opening[-1]) if opening else ()

    def merit(group: RhymeGroup) -> tuple[bool, int, bool, bool]:
        return tone in (EITHER, LEVEL if group.is_level else OBLIQUE), votes[group], group in first, group.is_level

    return max(votes, key=merit, default=None)


def rhyme_faults(
    lines: Mapping[int, str], rhyme: RhymeGroup | None, book: RhymeBook, any_tone: bool = False
) -> Iterator[Fault]:
    """`lines` are by number. With `any_tone`, a group's level and oblique halves rhyme (叶韵)."""
    used: dict[str, list[str]] = {}
    for number, line in lines.items():
        last, places = line[-1], (len(line),)
        earlier = used.setdefault(standard(last), [])
        if any(_last_word(other) == _last_word(line) for other in earlier):
            yield Fault("rhyme", number, f"the rhyme {last} is used twice", "重韵", places)
        else:
            earlier.append(line)
        groups = book.groups_of(last)
        if not rhyme or not groups or (number == 1 and any(map(rhyme.neighbours, groups))):
            continue
        if not any(group is rhyme or (any_tone and group.name == rhyme.name) for group in groups):
            yield Fault("rhyme", number, f"{last} is not in the rhyme group {rhyme.name}", "出韵", places)


def _last_word(line: str) -> str:
    """In its traditional form, which tells 發 from 髮 even where both are typed as 发."""
    return traditional(without_variants(line))[-1]


def is_borrowed(ending: str, endings: Sequence[str], rhyme: RhymeGroup, book: RhymeBook) -> bool:
    """Whether a 词 rhymes as Song poets often did (通押): with a mingled 部, or within one Pingshui group."""
    if any(map(rhyme.mingles_with, book.groups_of(ending))):
        return True
    older = rhyme_book("pingshui").groups_of
    return any(rhyme in book.groups_of(other) and {*older(other)} & {*older(ending)} for other in endings)
