"""The nudges that make a correct poem a fitting one: known words, the mood, the subject, and no repeats.

All are in nats. They enter a draft's log-probabilities, so they also count when drafts are ranked.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nmtkit.poetry.automaton import Slot, VerseAutomaton
from nmtkit.poetry.lexicon import Lexicon
from nmtkit.poetry.themes import Theme
from nmtkit.tensors.protocols import Floats, Ints
from nmtkit.verse.diction import COURTLY, MODERN, NAME, diction, feet
from nmtkit.verse.rhymes import rhyme_book

_GLOOM = {"warm": 4.0, "calm": 1.0}  # for each nat of a word's cheer below _GLOOMY
_GLOOMY = -0.45
_CHEER, _CHEERFUL = 0.5, 1.2  # in a gift, for each nat of cheer up to _CHEERFUL
_NAME, _COURTLY, _RARE_CHARACTER = 4.0, 2.5, 1.5
_NON_WORD, _OLD_WORD = 2.5, 0.4
_OLD_SENSE = 1.4  # of a given character, as when 永 becomes the town 永嘉
_REPEAT, _DOUBLING = 8.0, 2.5  # 悠悠 is a figure of speech, but one that models overuse
_CLASH = 4.0
_OFF_RHYME = 1.5
_SUBJECT = 3.0
_FILLER = 1.2
# These fit anywhere and show nothing, so likelihood alone fills a poem with them.
_FILLERS = "不无何谁有是一二三十百千万人此之其所以为得相自亦更未应可如须莫便若也者事今来处知多东西南北"
# Harmless in a landscape, so the corpus does not mark them, but taboo in a gift.
_UNLUCKY = ("升天", "归天", *"破消散尽老穷休残落败绝难无空少离别苦凉冷妓怕")
# The corpus's glad poems are mostly for the court and for birthdays, and they give ages.
_POMP, _AGES, _BIRTHDAY = "宫殿帝皇王臣诏", "六七八九十", ("寿", "生日", "生辰", "生朝", "初度")
# A small model forgets these within a line or two. Snow and plum blossom span two seasons, so are left out.
_SETTINGS = (("春桃杏莺燕蝶絮", "夏暑", "秋菊枫蛩霜", "冬腊"), ("晓晨曙旭", "暮晚夕昏", "夜宵"))


class Taste:
    """What one theme makes of each of a model's characters and words."""

    def __init__(self, lexicon: Lexicon, theme: Theme) -> None:
        self.lexicon, self.theme = lexicon, theme
        table, words = diction(), lexicon.words
        gloom = _GLOOM.get(theme.mood or "", 0) * (_GLOOMY - table.cheer).clip(min=0)
        price = gloom + _NAME * (table.flags & NAME > 0) + _COURTLY * (table.flags & COURTLY > 0)
        price -= _CHEER * theme.is_gift * table.cheer.clip(0, _CHEERFUL)
        is_old = table.flags & MODERN == 0
        rows = table.rows(lexicon.code_points)
        self.characters = -(price + _RARE_CHARACTER * is_old)[rows].astype(np.float32)
        """(vocabulary,)"""
        self.characters[self.ids(_FILLERS)] -= _FILLER
        self.characters[self.ids(_POMP)] -= _COURTLY * bool(theme.mood)
        # A word pays only what its characters have not.
        self.words = -(price[words.values] - price[rows[words.first]] - price[rows[words.second]]).clip(min=0)
        self.is_old_word = is_old[words.values]
        if theme.is_gift:
            for word in (*_UNLUCKY, *_AGES, *(() if theme.occasion == "birthday" else _BIRTHDAY)):
                if len(word) == 1:
                    self.characters[self.ids(word)] -= _GLOOM["warm"]
                else:
                    self.words[self._is(word)] -= _GLOOM["warm"]
        asked = [*theme.lent, *(word for own in theme.subjects for word in (*own.words, *own.ornaments))]
        for word in asked:
            self.words[self._is(word)] = 0
        self.characters[self.ids("".join(word for own in theme.wanted for word in own))] = 0
        self.wanted = [[self.ids(word) for word in options] for options in theme.wanted]
        self.settings = [[self.ids(characters) for characters in exclusive] for exclusive in _SETTINGS]

    def ids(self, text: str) -> list[int]:
        return list(map(self.lexicon.id_of, text))

    def _is(self, word: str) -> np.ndarray:
        """Which of the lexicon's words it is: (words,)."""
        words, (first, last) = self.lexicon.words, self.ids(word[0] + word[-1])
        return (words.first == first) & (words.second == last)


def mentions(poems: Ints, words: Sequence[Sequence[int]]) -> np.ndarray:
    """Whether each row has any of the words: (rows,)."""
    found = np.zeros(len(poems), bool)
    for word in (word for word in words if len(word) <= poems.shape[1]):
        found |= (np.lib.stride_tricks.sliding_window_view(poems, len(word), axis=1) == word).all(axis=2).any(axis=1)
    return found


class Style:
    """A constraint that goes before its automaton."""

    def __init__(self, taste: Taste, automaton: VerseAutomaton) -> None:
        self._taste, self._automaton, self._lexicon = taste, automaton, taste.lexicon
        self._start = automaton.spans[0].start

    def restrict(self, written: Ints, bias: Floats) -> None:
        slot = self._automaton.slot(written.shape[1])
        if not slot.is_free:
            return
        bias += self._taste.characters
        self._prefer_words(slot, written, bias)
        self._discourage_repeats(slot, written, bias)
        self._keep_setting(written, bias)
        self._reach_subject(slot, written, bias)
        if written.shape[1] == self._automaton.spans[slot.line].stop - 1 and slot.line in self._off_rhymes:
            bias[:, self._off_rhymes[slot.line]] -= _OFF_RHYME

    def _prefer_words(self, slot: Slot, written: Ints, bias: Floats) -> None:
        taste, words, length = self._taste, self._lexicon.words, len(self._automaton.plan.form.lines[slot.line])

        def is_foot(start: int) -> bool:
            """Of an odd line's last two places for a word, either may go without."""
            return start in feet(length) and (length % 2 == 0 or start < length - 3)

        if slot.place:
            rows, found = words.after(written[:, -1])
            gain = taste.words[found]
            if is_foot(slot.place - 1):
                bias -= _NON_WORD
                age = _OLD_SENSE if self._automaton.template[written.shape[1] - 1] else _OLD_WORD
                gain = gain + _NON_WORD - age * taste.is_old_word[found]
            bias[rows, words.second[found]] += gain
        if slot.place + 1 < length and (following := self._automaton.template[written.shape[1] + 1]):
            # The model cannot see the given character that comes next, but the corpus knows what goes before it.
            found = np.flatnonzero(words.second == following)
            bias -= _NON_WORD
            bias[:, words.first[found]] += taste.words[found] + _NON_WORD

    def _discourage_repeats(self, slot: Slot, written: Ints, bias: Floats) -> None:
        rows, poem = np.arange(len(written))[:, None], written[:, self._start :]
        # A character may be doubled within a foot, but not across the pause after one, as in 杏花花.
        length = len(self._automaton.plan.form.lines[slot.line])
        earlier = poem[:, :-1] if slot.place % 2 or slot.place == length - 1 else poem
        bias[rows, earlier] -= _REPEAT * min(1, 56 / len(self._automaton))  # a long poem cannot help some
        bias[:, self._automaton.template[written.shape[1] :]] -= _REPEAT / 2
        bias[rows, poem[:, earlier.shape[1] :]] -= _DOUBLING

    def _keep_setting(self, written: Ints, bias: Floats) -> None:
        """One season, and one time of day. The prompt counts as written."""
        for exclusive in self._taste.settings:
            named = np.array([np.isin(written, ids).any(axis=1) for ids in exclusive])  # (settings, rows)
            for ids, clashes in zip(exclusive, named.any(axis=0) & ~named, strict=True):
                bias[:, ids] -= _CLASH * clashes[:, None]

    def _reach_subject(self, slot: Slot, written: Ints, bias: Floats) -> None:
        """The pull grows as the lines run out."""
        pull = _SUBJECT * (slot.line + 1) / len(self._automaton.spans)
        for words in self._taste.wanted:
            missing = ~mentions(written[:, self._start :], words)
            bias[:, [word[0] for word in words]] += pull * missing[:, None]
            for word in (word for word in words if len(word) > 1):
                bias[:, word[1]] += pull * (missing & (written[:, -1] == word[0]))

    @cached_property
    def _off_rhymes(self) -> dict[int, list[int]]:
        """By line, the members of its group that a reader of Mandarin may not take to rhyme with most of it."""
        modern, token = rhyme_book("xinyun"), self._lexicon.vocabulary.token
        by_group = {}
        for group in set(self._automaton.plan.rhymes.values()):
            sound, members = modern.nearest(group), self._lexicon.members(group)
            by_group[group] = [own for own in members if modern.groups_of(token(own)) != (sound,)]
        return {line: by_group[group] for line, group in self._automaton.plan.rhymes.items()}
