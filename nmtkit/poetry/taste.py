"""The ranker: the log odds that a reader finds a line good, as a sum over its characters.

So it can judge half a line too, and steers the search. examples/build_taste.py fits its weights to graded drafts.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.poetry.precedents import Precedents
from nmtkit.poetry.subjects import TABLES
from nmtkit.poetry.themes import Theme
from nmtkit.poetry.usage import LONGEST_RUN, rows_of, run_keys, usage
from nmtkit.tensors.protocols import Floats, Ints
from nmtkit.verse.diction import COURTLY, NAME, code_points, diction
from nmtkit.verse.parallelism import word_classes
from nmtkit.verse.spelling import standard

WEIGHTS = TABLES / "taste.npz"
ROLES = ("first", "opens a foot", "closes a foot", "next to last", "last")
"""What a character does in its line. Each has weights of its own."""
RUN_UNIT = 1 / 64

# A search that follows the ranker alone finds its blind spots, so likelihood counts for more than graded drafts say.
_TRUST, _REPEAT = 0.3, 2.5  # a model also likes to repeat itself, by about this many nats
_PRIOR_USES = 0.01  # in a poem, of a run that its precedents may lack by chance
_JARRING = 4.0  # nats; one character this unlikely, such as a forced rhyme, spoils a whole line


class Features(NamedTuple):
    named: Mapping[str, np.ndarray]
    """Each broadcasts to (rows, k)."""
    runs: NDArray[np.uint32]
    """The keys of the runs that end in each candidate: (runs' lengths, rows, k)."""


class Weights(NamedTuple):
    named: Mapping[str, Floats]
    """(roles,)"""
    run_keys: NDArray[np.uint32]
    runs: Floats
    """What readers made of each run, beyond what its features say."""


@cache
def fitted() -> Weights:
    with np.load(WEIGHTS) as table:
        named = dict(zip(table["names"].tolist(), table["named"], strict=True))
        return Weights(named, table["steps"].cumsum(dtype=np.uint32), table["runs"] * np.float32(RUN_UNIT))


class Taste:
    """For poems of one shape on one theme. A poem is its characters' ids, with 0 for those not yet written."""

    def __init__(self, automaton: VerseAutomaton, theme: Theme) -> None:
        form, heads = automaton.plan.form, standard(automaton.outline.heads)
        self._points, self._classes = automaton.lexicon.code_points, automaton.lexicon.classes
        self._is_given = automaton.template[automaton.steps] > 0
        self._is_gift = theme.mood == "warm"
        self.lines = np.arange(len(form.lines)).repeat(list(map(len, form.lines)))
        """This and the like are (size,), for each character of the poem."""
        starts, lengths = np.array(form.starts)[self.lines], np.array(list(map(len, form.lines)))[self.lines]
        self._places = np.arange(form.size) - starts
        left = lengths - 1 - self._places
        self.roles = np.select([self._places == 0, left == 0, left == 1], [0, 4, 3], 1 + self._places % 2)
        self._opposites = np.full(form.size, -1)
        for second, first in form.parallel.items():
            if len(form.lines[first]) == len(form.lines[second]):
                self._opposites[self.lines == second] = np.flatnonzero(self.lines == first)
        self._has_request = bool(theme.request or heads)
        self._precedents = Precedents(f"{theme.request}，{heads}".strip("，"))
        self._topics = usage().topics_of(self._points)
        self._topicality = np.linalg.norm(self._topics, axis=1)
        self._asked = _unit(usage().topics_of(code_points(theme.request + heads)).sum(axis=0))

    def features(self, poems: Ints, at: Ints, ids: Ints, log_probs: Floats) -> Features:
        """Of writing each of ids (rows, k) at (rows,) in poems (rows, size)."""
        rows, steps_back, place = np.arange(len(poems))[:, None], np.arange(1, LONGEST_RUN), self._places[at, None]
        before = poems[rows, (at[:, None] - steps_back).clip(min=0)] * (steps_back <= place)  # (rows, 3), in the line
        points, previous = self._points[ids], self._points[before]
        keys = run_keys(points, previous)
        today, classical, drafted = usage().of(keys)  # each (runs' lengths, rows, k)
        near, anywhere = self._precedents.uses(keys[:-1]), np.expm1(today[:-1]) / self._precedents.size
        belonging = np.log((near + _PRIOR_USES) / (anywhere + _PRIOR_USES)) * self._has_request
        table = diction()
        alone, word = table.rows(points), table.rows(previous[:, :1], points)
        is_given, cost = self._is_given[at, None], -log_probs.clip(max=0)
        others = np.where(np.arange(poems.shape[1]) == at[:, None], 0, poems)
        is_doubled = ids == before[:, :1]
        opposite = self._opposites[at]
        likeness = word_classes().odds(self._classes[ids], self._classes[poems[rows, opposite[:, None]]]).clip(max=2)
        earlier = _unit(self._topics[others * (self.lines < self.lines[at, None])].sum(axis=1))  # (rows, width)
        topics = self._topics[ids]  # (rows, k, width)
        named = {
            "constant": np.ones(1),
            "cost": cost * ~is_given,
            "jarring": (cost - _JARRING).clip(min=0) * ~is_given,
            "given": is_given,
            "character today": today[0] * ~is_given,
            "character classical": classical[0] * ~is_given,
            "character overused": drafted[0] * ~is_given,
            "pair today": today[1],
            "pair not today": (today[1] == 0) * (place > 0),
            "pair classical": np.log1p(table.counts[word].astype(np.float32)) * (place > 0),
            "pair unknown": (today[1] == 0) * (word == 0) * (place > 0),
            "pair overused": drafted[1],
            "three today": today[2] > 0,
            "three often today": today[2],
            "three classical": classical[2],
            "four today": today[3] > 0,
            "repeated": (ids[:, :, None] == others[:, None]).any(axis=2) * ~is_doubled * ~is_given,
            "doubled": is_doubled,
            "parallel": likeness * (opposite >= 0)[:, None],
            "answers a line": (opposite >= 0)[:, None],
            "gloom in a gift": -np.minimum(table.cheer[alone], table.cheer[word]).clip(max=0) * self._is_gift,
            "name or pomp": (table.flags[word] & (NAME | COURTLY) > 0) * (place > 0),
            "character belongs": belonging[0] * ~is_given,
            "pair belongs": belonging[1],
            "three belong": belonging[2],
            "pair has a precedent": near[1] > 0,
            "on the request": topics @ self._asked * ~is_given,
            "on any subject": self._topicality[ids] * ~is_given,
            "on the lines before": (topics @ earlier[:, :, None])[..., 0] * ~is_given,
        }
        return Features(named, keys[:-1])

    def gains(self, poems: Ints, at: Ints, ids: Ints, log_probs: Floats) -> Floats:
        """What each adds to its poem's merit: (rows, k)."""
        weights, features, roles = fitted(), self.features(poems, at, ids, log_probs), self.roles[at, None]
        total = weights.runs[rows_of(features.runs, weights.run_keys)].sum(axis=0)
        for name, values in features.named.items():
            total += weights.named[name][roles] * values
        return total + _TRUST * (log_probs.clip(max=0) - _REPEAT * features.named["repeated"])

    def as_written(self, poem: Ints, log_probs: Floats) -> tuple[Ints, Ints, Ints, Floats]:
        """A finished poem (characters,), as the arguments that each of its characters was judged by."""
        at, whole = np.arange(len(poem)), np.pad(poem, (0, len(self.lines) - len(poem)))
        poems = whole * ((np.arange(len(whole)) < at[:, None]) | self._is_given)
        return poems, at, poem[:, None], log_probs[:, None]

    def judge(self, poem: Ints, log_probs: Floats) -> float:
        """The mean gain of its characters."""
        return float(self.gains(*self.as_written(poem, log_probs)).mean())


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-6)
