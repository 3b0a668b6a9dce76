"""The constraint under which any search writes a poem that keeps its plan: its shape, tones, rhymes and repeats.

A line's tones are held to whole patterns that the given characters already fit, and the plan has rhyme
groups with characters enough, so a search is not stranded.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nmtkit.poetry.lexicon import ANY_TONE, Lexicon, tone_bits
from nmtkit.poetry.outline import BLANK
from nmtkit.poetry.plans import Plan
from nmtkit.tasks.poetry import prompts
from nmtkit.tasks.poetry.fingerprints import LineFingerprints, extend_hashes, hash_rows
from nmtkit.tensors.protocols import Floats, Ints
from nmtkit.verse import couplets
from nmtkit.verse.rhymes import rhyme_book
from nmtkit.verse.spelling import standard

ALL_BUT_BANNED = 60.0  # nats
_SHORTEST_QUOTATION = 5


@dataclass(frozen=True)
class Slot:
    """One step of the output."""

    line: int = -1
    place: int = -1
    forced: int | None = None
    copies: int | None = None
    """The step whose token it repeats."""

    @property
    def is_free(self) -> bool:
        return self.forced is None and self.copies is None


class VerseAutomaton:
    def __init__(self, lexicon: Lexicon, plan: Plan, brief: prompts.Brief, corpus: LineFingerprints) -> None:
        self.lexicon, self.plan, self.outline, self.brief, self._corpus = lexicon, plan, plan.outline, brief, corpus
        self.slots = [Slot(forced=lexicon.id_of(t)) for t in prompts.prompt(brief, plan.names, lexicon.vocabulary.ids)]
        self.spans: list[slice] = []
        """The steps at which each line's characters are written."""
        self._given = self._with_echoes("".join(self.outline.given))
        self.steps: list[int] = []
        """The step at which each character is written."""
        for number, (line, text) in enumerate(zip(plan.form.lines, plan.form.cut(self._given), strict=True)):
            self.slots += [Slot(forced=lexicon.id_of(token)) for token in self._cue(number)]
            self.spans.append(slice(len(self.slots), len(self.slots) + len(text)))
            for place, character in enumerate(text):
                source = plan.form.echoes.get(len(self.steps)) if character == BLANK else None
                self.steps.append(len(self.slots))
                forced = None if character == BLANK else lexicon.id_of(character)
                self.slots.append(Slot(number, place, forced, None if source is None else self.steps[source]))
            self.slots.append(Slot(forced=lexicon.id_of(line.mark if line.mark in lexicon.vocabulary.ids else "，")))
        self.template = np.array([slot.forced or 0 for slot in self.slots])
        """The forced ids, and 0 for the rest."""
        self._copied = {slot.copies for slot in self.slots}
        self._tones = [tone_bits(self.outline.book.tones(text)) for text in plan.form.cut(self._given)]
        self._patterns = [self._patterns_of(number) for number in range(len(self.spans))]

    def __len__(self) -> int:
        return len(self.slots)

    def lines(self, tokens: Sequence[int]) -> list[str]:
        """The finished lines, with the user's characters as they were given."""
        token = self.lexicon.vocabulary.token
        return [
            "".join(token(own) if given == BLANK else given for given, own in zip(text, tokens[span], strict=True))
            for text, span in zip(self.plan.form.cut(self._given), self.spans, strict=True)
            if span.stop <= len(tokens)
        ]

    def slot(self, step: int) -> Slot:
        return self.slots[step] if step < len(self.slots) else Slot(forced=self.lexicon.vocabulary.specials.eos)

    def restrict(self, written: Ints, bias: Floats) -> None:
        slot = self.slot(written.shape[1])
        if not slot.is_free:
            bias[:] = -np.inf
            bias[np.arange(len(written)), slot.forced if slot.copies is None else written[:, slot.copies]] = 0
            return
        self._keep_tones(slot, written, bias)
        self._keep_apart(slot, written, bias)
        span = self.spans[slot.line]
        if written.shape[1] == span.stop - 1:
            self._keep_rhyme(slot, written, bias)
        if self.template[written.shape[1] + 1 : span.stop].all() and span.stop - span.start >= _SHORTEST_QUOTATION:
            self._avoid_corpus(span, written, bias)
        if slot.place == 0 and slot.line % 2 == 0 and slot.line >= self.outline.fewest_lines:
            bias[:, self.lexicon.vocabulary.specials.eos] = 0

    def _with_echoes(self, given: str) -> str:
        """A character that is given in one of two like places is given in both."""
        characters = list(given)
        for place, source in [*self.plan.form.echoes.items()] * 2:
            if BLANK in (characters[place], characters[source]):
                characters[place] = characters[source] = max(characters[place], characters[source], key=BLANK.__ne__)
        return "".join(characters)

    def _cue(self, number: int) -> list[str]:
        if self.plan.names[0] not in prompts.CUED_FORMS:
            return []
        rhyme = self.plan.rhymes.get(number)
        length, known = len(self.plan.form.lines[number]), self.lexicon.vocabulary.ids
        return prompts.cue(length, rhyme and rhyme_book("cilin").nearest(rhyme), known)

    def _patterns_of(self, number: int) -> Ints:
        """(patterns, length). A tone that a given character breaks is waived, and one that a repeat needs is added."""
        patterns, span = np.array(list(map(tone_bits, self.plan.patterns(number)))), self.spans[number]
        for echo in self.slots:
            if echo.copies in range(span.start, span.stop):
                needed = tone_bits(self.plan.patterns(echo.line)[0])[echo.place]
                column = patterns[:, self.slots[echo.copies or 0].place]
                column[column == ANY_TONE] = needed
        tones = self._tones[number] & self.lexicon.ruled_tones(self.template[None, span])
        return np.where(patterns & tones, patterns, ANY_TONE)

    def _keep_tones(self, slot: Slot, written: Ints, bias: Floats) -> None:
        lexicon, patterns, span, place = self.lexicon, self._patterns[slot.line], self.spans[slot.line], slot.place
        line = np.tile(self.template[span], (len(written), 1))  # (rows, length)
        line[:, :place] = written[:, span.start :]
        tones = np.where(self.template[span], self._tones[slot.line], lexicon.tones[line]) & lexicon.ruled_tones(line)
        alive = ((patterns & tones[:, None] > 0) | (patterns == ANY_TONE)).all(axis=2)  # (rows, patterns)
        may = np.bitwise_or.reduce(alive * patterns[:, place], axis=1)  # (rows,)
        bias += lexicon.bans[may]
        if written.shape[1] in self._copied:  # its neighbours there may differ
            bias[:, lexicon.tones == ANY_TONE] = -np.inf
        # A character of two tones has only one in some words.
        rulings = lexicon.rulings
        bias[:, self._unseen_words(slot)] = -np.inf
        for start in (start for start in (place - 1, place) if 0 <= start < line.shape[1] - 1):
            if start < place:
                rows, words = rulings.after(line[:, start])
            else:
                words = np.flatnonzero(rulings.second == line[0, place + 1])
                rows, words = np.arange(len(line)).repeat(len(words)), np.tile(words, len(line))
            candidates = (rulings.second if start < place else rulings.first)[words]
            pair = rulings.values[words] & tones[rows, start : start + 2]  # (words, 2)
            pair[:, place - start] &= lexicon.tones[candidates]
            fits = (alive[rows] & (pair[:, None] & patterns[:, start : start + 2] > 0).all(axis=2)).any(axis=1)
            bias[rows[~fits], candidates[~fits]] = -np.inf

    def _unseen_words(self, slot: Slot) -> list[int]:
        """What would make such a word with a given neighbour that the model lacks, and so the rulings do."""
        lexicon, ids = self.lexicon, self.template[self.spans[slot.line]]
        found = []
        for side, place in enumerate((slot.place - 1, slot.place + 1)):
            if 0 <= place < len(ids) and ids[place] == lexicon.vocabulary.specials.unk:
                neighbour = standard(self._given[self.plan.form.starts[slot.line] + place])
                found += [lexicon.id_of(word[1 - side]) for word in lexicon.book.words if word[side] == neighbour]
        return found

    def _keep_apart(self, slot: Slot, written: Ints, bias: Floats) -> None:
        """Parallel lines differ at each place, and the second line of a couplet has nothing of the first."""
        rows, form = np.arange(len(written))[:, None], self.plan.form
        known = np.c_[written, np.tile(self.template[written.shape[1] :], (len(written), 1))]
        if form.name == couplets.NAME:
            bias[rows, known[:, self.spans[0].start :]] -= ALL_BUT_BANNED
        for pair in form.parallel.items():
            if slot.line in pair:
                other = self.spans[sum(pair) - slot.line]
                bias[rows, known[:, other][:, slot.place : slot.place + 1]] -= ALL_BUT_BANNED

    def _keep_rhyme(self, slot: Slot, written: Ints, bias: Floats) -> None:
        if slot.line not in self.plan.rhymes:
            return
        members = self.lexicon.members(self.plan.rhymes[slot.line])
        kept = bias[:, members]
        bias[:] = -np.inf
        bias[:, members] = kept
        ends = np.array([self.spans[line].stop - 1 for line in self.plan.rhymes])
        bias[np.arange(len(written))[:, None], written[:, ends[ends < written.shape[1]]]] -= 3 * ALL_BUT_BANNED
        bias[:, self.template[ends]] -= 3 * ALL_BUT_BANNED

    def _avoid_corpus(self, span: slice, written: Ints, bias: Floats) -> None:
        """At a line's last free place."""
        points = self.lexicon.code_points
        allowed = np.flatnonzero((bias > -np.inf).any(axis=0))
        hashes = extend_hashes(hash_rows(points[written[:, span.start :]])[:, None], points[allowed])
        for token in self.template[written.shape[1] + 1 : span.stop]:
            hashes = extend_hashes(hashes, points[[token]])
        bias[:, allowed] -= ALL_BUT_BANNED * self._corpus.holds(hashes)
