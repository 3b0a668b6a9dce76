"""Which passage of the last run each passage of the source is, whether it stayed, moved or changed."""

from collections import defaultdict, deque
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from nmtkit.projects.fingerprints import likeness
from nmtkit.projects.locating import Held

_ALIKE = 0.5


class Source(NamedTuple):
    fingerprint: int
    sketch: str
    """Empty for what is copied, such as code."""


def match(old: Sequence[Held], new: Sequence[Source]) -> dict[int, int]:
    """From indices of `new` to those of `old`."""
    before, after = [each.entry.source for each in old], [each.fingerprint for each in new]
    changes, pairs = [], dict[int, int]()
    for kind, *bounds in SequenceMatcher(None, before, after).get_opcodes():
        olds, news = range(*bounds[:2]), range(*bounds[2:])
        if kind == "equal":
            pairs.update(zip(news, olds, strict=True))
        else:
            changes.append((olds, news))
    moved: dict[int, deque[int]] = defaultdict(deque)
    for index in (index for olds, _ in changes for index in olds):
        moved[before[index]].append(index)
    for index in (index for _, news in changes for index in news if moved[after[index]]):
        pairs[index] = moved[after[index]].popleft()
    _match_corrections(old, new, sorted(index for own in moved.values() for index in own), pairs)
    taken = set(pairs.values())
    for olds, news in changes:  # what took another's place is its new wording
        left, right = [i for i in olds if i not in taken], [i for i in news if i not in pairs]
        if [bool(old[i].entry.note) for i in left] == [bool(new[i].sketch) for i in right]:
            pairs.update(zip(right, left, strict=True))
    return pairs


def _match_corrections(old: Sequence[Held], new: Sequence[Source], unmatched: list[int], pairs: dict[int, int]) -> None:
    """Each goes to the likest of the new passages, unless another is liker still."""
    if not any(old[index].is_by_hand for index in unmatched):
        return
    free = [index for index in range(len(new)) if index not in pairs]
    scores = (
        (-score, abs(i - j), i, j)
        for i in unmatched
        for j in free
        if old[i].is_by_hand and (score := likeness(old[i].entry.note, new[j].sketch)) >= _ALIKE
    )
    taken = set()
    for *_, i, j in sorted(scores):
        if i not in taken and j not in pairs:
            pairs[j] = i
            taken.add(i)
