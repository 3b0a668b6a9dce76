"""Pairs of single words that translate each other, mined from sentence pairs."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, product

from nmtkit.data.pairs.base import Pair
from nmtkit.text import chinese

_LONGEST = 16  # words; a longer sentence says little about each of them, at a quadratic cost
_FEWEST_MEETINGS = 3
_LEAST_DICE = 0.4


def mine_lexicon(pairs: Iterable[Pair]) -> dict[str, str]:
    """Words that are each other's best match by Dice's coefficient, in the case that they have mid-sentence."""
    sentences = [sides for pair in pairs if max(map(len, sides := (_words(pair[0]), _words(pair[1])))) <= _LONGEST]
    sources, targets = (Counter(chain.from_iterable(sides[side] for sides in sentences)) for side in (0, 1))
    meetings: Counter[tuple[str, str]] = Counter()
    for source, target in sentences:
        meetings.update(
            product(
                (word for word in source if sources[word] >= _FEWEST_MEETINGS),
                (word for word in target if targets[word] >= _FEWEST_MEETINGS),
            )
        )
    dice = {(s, t): 2 * n / (sources[s] + targets[t]) for (s, t), n in meetings.items() if n >= _FEWEST_MEETINGS}
    likely = [words for words, score in dice.items() if score >= _LEAST_DICE]
    lexicon: dict[str, str] = {}
    taken = set()
    # Of words that always come together, those of like length go together.
    for source_word, target_word in sorted(likely, key=lambda w: (-dice[w], abs(len(w[0]) - len(w[1])), w)):
        if source_word not in lexicon and target_word not in taken:
            lexicon[source_word] = target_word
            taken.add(target_word)
    return lexicon


def _words(text: str) -> set[str]:
    """Less a first word with a capital, which may owe it to its position."""
    words = [word.strip(""".,;:!?"'()«»“”""") for word in chinese.words(text)]
    return {word for word in words[text[:1].isupper() :] if word.isalpha()}
