"""`--augment`: copies of some pairs, changed the way people really type, for what clean corpora lack."""

import random
import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise

from nmtkit.data.pairs.base import Pair
from nmtkit.data.workfolder import Example
from nmtkit.preparation.lexicon import mine_lexicon
from nmtkit.text import chinese

SHARE = 0.15
"""Of the examples, which get a changed copy."""

_COPYABLE = re.compile(r"(?<![A-Za-z\d.,])\d+(?![A-Za-z\d]|[.,]\d)|(?<![A-Za-zÀ-ɏ'])[A-Z][a-z]{2,}(?![A-Za-zÀ-ɏ])")
_FULL_STOP, _ANY_END = re.compile(r"\s*[.。]$"), re.compile(r"\s*[.!?。！？]+$")
_RARE_LETTERS = "áãåøñíóúßšžčłőşğıüöäë"
_SHORT = 60  # characters; capitals are spelt in many more tokens


class Augmenter:
    """Takes examples of a source, a target and a direction. It learns words and spelling from a `sample` of them."""

    def __init__(self, sample: Iterable[Example], seed: int = 1) -> None:
        self._random = random.Random(seed)
        by_direction: dict[str, list[Example]] = defaultdict(list)
        for example in sample:
            by_direction[example[2]].append(example)
        self._lexicons = {direction: mine_lexicon(pairs) for direction, pairs in by_direction.items()}
        # Words that the corpus leaves as they are would teach a model to copy any word that stands alone.
        self._entries = {
            direction: [(word, other) for word, other in lexicon.items() if word != other or not word.islower()]
            for direction, lexicon in self._lexicons.items()
        }
        text = " ".join(example[0] for pairs in by_direction.values() for example in pairs)
        self._lowercase = Counter(re.findall(r"\b[a-z]{3,}\b", text))
        self._next_letters: dict[str, list[str]] = defaultdict(list)
        for word in self._lowercase:
            for letter, following in pairwise("^" + word):
                self._next_letters[letter].append(following)
        self._previous: dict[str, Example] = {}
        changes: dict[Callable[[str, str, str], Pair | None], int] = {
            self._with_new_spans: 30, self._single_word: 20, self._typed_lazily: 15, self._unpunctuated: 8,
            self._in_capitals: 12, self._with_typo: 10, self._joined: 5,
        }  # fmt: skip
        self._changes = [change for change, count in changes.items() for _ in range(count)]

    def variant(self, example: Example) -> Example | None:
        """A changed copy, for about `SHARE` of the examples."""
        changed = self._random.choice(self._changes)(*example) if self._random.random() < SHARE else None
        self._previous[example[2]] = example
        return (*changed, example[2]) if changed and all(changed) and changed != example[:2] else None

    def _typed_lazily(self, source: str, target: str, _: str) -> Pair:
        """A question stays one in the translation."""
        if self._random.random() < 0.5:
            return source.lower(), target
        target = _FULL_STOP.sub("", target)
        opens_with_name = target.split(" ")[0] == source.split(" ")[0] or target[1:2].isupper()
        return _ANY_END.sub("", source).replace(", ", " ").lower(), target if opens_with_name else _uncapitalised(
            target
        )

    def _unpunctuated(self, source: str, target: str, _: str) -> Pair:
        return _ANY_END.sub("", source), _FULL_STOP.sub("", target)

    def _in_capitals(self, source: str, target: str, _: str) -> Pair | None:
        if self._random.random() < 0.25:  # a headline
            return string.capwords(_FULL_STOP.sub("", source)), _FULL_STOP.sub("", target)
        return (source.upper(), target.upper()) if len(source) <= _SHORT and source != source.upper() else None

    def _with_typo(self, source: str, target: str, _: str) -> Pair | None:
        if not (words := list(re.finditer("[a-z]{4,}", source))):
            return None
        word = self._random.choice(words)
        at = self._random.randrange(word.start() + 1, word.end() - 1)
        one, other = source[at], source[at + 1]
        slip = self._random.choice([other + one, other, one + one + other, self._random.choice("aeiounrst") + other])
        return source[:at] + slip + source[at + 2 :], target

    def _single_word(self, source: str, target: str, direction: str) -> Pair | None:
        if not (entries := self._entries.get(direction)):
            return None
        word, translation = self._random.choice(entries)
        return (word.capitalize(), translation.capitalize()) if self._random.random() < 0.25 else (word, translation)

    def _joined(self, source: str, target: str, direction: str) -> Pair | None:
        previous = self._previous.get(direction)
        return previous and (chinese.join([previous[0], source]), chinese.join([previous[1], target]))

    def _with_new_spans(self, source: str, target: str, direction: str) -> Pair | None:
        """Other names, numbers and placeholders on both sides, which teaches copying what was never seen."""
        shared = sorted(set(_COPYABLE.findall(source)) & set(_COPYABLE.findall(target)) - {"1"})
        if new := {span: self._like(span) for span in shared if self._lowercase[span.lower()] < 3}:
            return tuple(_COPYABLE.sub(lambda found: new.get(found[0], found[0]), text) for text in (source, target))
        # Many corpora have no names, so a long word, most often a noun, makes room for one.
        lexicon = self._lexicons.get(direction, {})
        known = [word for word in chinese.words(source) if word in lexicon and len(word.encode()) > 4]
        once = [word for word in known if source.count(word) == target.count(lexicon[word]) == 1]
        if not once:
            return None
        word = self._random.choice(once)
        span = self._like(self._random.choice(["Name", "Name", "2"]))
        return source.replace(word, span), re.sub(f"{lexicon[word]}[a-zà-ÿ]*", lambda _: span, target)

    def _like(self, span: str) -> str:
        draw, choose = self._random.random(), self._random.choice
        if span.isdigit():
            return "%d" if draw < 0.1 else str(self._random.randint(2, 10 ** choose([1, 2, 2, 3, 3, 4, 4, 5, 6, 8])))
        if draw < 0.25:
            word = self._word().lower()
            return choose(["%s", "%s", "{}", f"{{{choose('012')}}}", f"{{{word}}}", f"%({word})s", f"@{word}"])
        if draw < 0.4:
            return self._word() + choose("    -") + self._word()
        return self._word()[:4].upper() + choose(["", choose("0123456789")]) if draw < 0.5 else self._word()

    def _word(self) -> str:
        """From the letter pairs of real words, and sometimes from noise."""
        letters, noise = "^", self._random.choice([0, 0.1, 0.5])
        for _ in range(self._random.randint(3, 9)):
            odd = _RARE_LETTERS if self._random.random() < 0.1 else string.ascii_lowercase
            usual = self._next_letters.get(letters[-1]) or string.ascii_lowercase
            letters += self._random.choice(odd if self._random.random() < noise else usual)
        return letters[1:].capitalize()


def _uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]
