"""The unfinished hypotheses of a search: the decoder's state, their tokens, and the rules on them."""

import numpy as np
from numpy.typing import NDArray

from nmtkit.search.base import Constraint, Hypothesis, Job, Request, is_native
from nmtkit.search.constraints import ForcedPrefix
from nmtkit.tensors.protocols import Floats, Ints, Tokens


class Frontier:
    """Each step, a strategy looks at `candidates` or `distribution`, and then calls `extend`."""

    def __init__(self, job: Job, temperature: float = 1.0) -> None:
        decoder, requests = job.decoder, job.requests
        self.temperature = temperature
        self.eos = decoder.specials.eos
        self.owners = np.arange(len(requests))
        """The request that each row belongs to."""
        self.tokens = np.zeros((len(requests), 0), np.int64)
        self.log_probs = np.zeros((len(requests), 0), np.float32)
        self.totals = np.zeros(len(requests))
        self._max_lengths = np.array([min(request.max_length, job.room) for request in requests])
        self._rules: list[tuple[Constraint, ...]] = [
            (*r.constraints, r.required) if r.required else r.constraints for r in requests
        ]
        self._unwritable = np.zeros((1, decoder.vocabulary_size), np.float32)
        self._unwritable[0, job.unwritable] = -np.inf
        self._unwritable[0, len(job.vocabulary) :] = -np.inf  # T5 has more rows than tokens
        self._state = decoder.start([request.source for request in requests], list(map(_wanted, requests)))
        start = np.tile([decoder.specials.bos, *job.prompt], (len(requests), 1))
        for tokens in [start] if is_native(decoder) else start.T:
            self._state.advance(tokens)

    def __len__(self) -> int:
        return len(self.owners)

    @property
    def steps(self) -> int:
        return self.tokens.shape[1]

    def spans(self) -> list[tuple[int, slice]]:
        """Each unfinished request with its rows."""
        owners, starts = np.unique(self.owners, return_index=True)
        ends = [*starts[1:].tolist(), len(self)]
        return [(int(o), slice(int(s), e)) for o, s, e in zip(owners, starts, ends, strict=True)]

    def candidates(self, k: int) -> tuple[Ints, Floats]:
        """Each row's k best allowed tokens and their log-probabilities; -inf fills the rest."""
        bias = self._bias()
        return self._state.best(min(k, bias.shape[1]), self.temperature, bias)

    def distribution(self) -> Floats:
        """(rows, vocabulary) log-probabilities, with the rules applied."""
        log_probs = self._state.log_probs()
        return (log_probs if self.temperature == 1 else tempered(log_probs, self.temperature)) + self._bias()

    def extend(self, parents: Ints, tokens: Ints, log_probs: Floats) -> None:
        """Replace the rows by these children of theirs, given in the order of their requests."""
        self.owners = self.owners[parents]
        self.tokens = np.concatenate([self.tokens[parents], tokens[:, None]], axis=1)
        self.log_probs = np.concatenate([self.log_probs[parents], log_probs[:, None]], axis=1)
        self.totals = self.totals[parents] + log_probs
        if len(parents):
            self._state.select(parents)
            self._state.advance(tokens)

    def follow(
        self, parents: Ints, tokens: Ints, log_probs: Floats, finished: list[list[Hypothesis]], lenpen: float
    ) -> NDArray[np.bool_]:
        """Like `extend`, but a child that ends goes to its request's list, and a banned one is dropped.

        Returns which children go on.
        """
        possible, ends = log_probs > -np.inf, tokens == self.eos
        for row, log_prob in zip(parents[possible & ends], log_probs[possible & ends], strict=True):
            finished[self.owners[row]].append(self.finish(row, log_prob, lenpen))
        going = possible & ~ends
        self.extend(parents[going], tokens[going], log_probs[going])
        return going

    def finish(self, row: int, eos_log_prob: float, lenpen: float) -> Hypothesis:
        log_probs = [*self.log_probs[row].tolist(), float(eos_log_prob)]
        return Hypothesis.scored(self.tokens[row].tolist(), log_probs, lenpen)

    def _bias(self) -> Floats:
        at_limit = self._max_lengths[self.owners] <= self.steps
        if not any(self._rules) and not at_limit.any():
            return self._unwritable
        bias = self._unwritable.repeat(len(self), axis=0)
        for owner, rows in self.spans():
            for rule in self._rules[owner]:
                rule.restrict(self.tokens[rows], bias[rows])
        bias[at_limit, : self.eos] = bias[at_limit, self.eos + 1 :] = -np.inf
        return bias


def _wanted(request: Request) -> Tokens:
    """The tokens that its rules call for."""
    prefixes = [rule.tokens for rule in request.constraints if isinstance(rule, ForcedPrefix)]
    phrases = request.required.phrases if request.required else ()
    return [token for tokens in (*prefixes, *phrases) for token in tokens]


def tempered(log_probs: Floats, temperature: float) -> Floats:
    scaled = (log_probs - log_probs.max(axis=1, keepdims=True)) / np.float32(temperature)
    return scaled - np.log(np.exp(scaled).sum(axis=1, keepdims=True))


def top_k(values: Floats, k: int) -> tuple[Ints, Floats]:
    """The columns and values of each row's k largest, best first."""
    k = min(k, values.shape[1])
    ids = np.sort(np.argpartition(-values, k - 1, axis=1)[:, :k], axis=1)
    ids = np.take_along_axis(ids, np.argsort(-np.take_along_axis(values, ids, 1), axis=1, kind="stable"), 1)
    return ids, np.take_along_axis(values, ids, 1)
