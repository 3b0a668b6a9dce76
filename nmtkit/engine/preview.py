"""Fitting the preview: a low-rank guess at every logit, so that search need compute only the promising ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtkit.tensors.protocols import Floats
from nmtkit.tensors.quantization import quantize_rows

Tensors = dict[str, NDArray[Any]]

_COLUMNS, _MOST_COMPUTED, _FIRST_MARGIN = 64, 96, 1  # as in native/preview.h
_FEWEST_TOKENS, _FEWEST_STATES = 4000, 1000
_SHRINKAGE = 0.1  # towards states of every direction, for text unlike the sample
_MARGINS = (4, 5, 6, 7, 8, 9, 10, 12, 14)
_TESTED_STATES = 1500
_MOST_REGRET = 0.0015  # nats lost at each step, on average, by overlooking the best token


def may_pay(tokens: int, width: int) -> bool:
    return tokens >= _FEWEST_TOKENS and width >= 2 * _COLUMNS


def fit_preview(matrix: Floats, bias: Floats, states: Floats) -> Tensors | None:
    """The cheapest preview of matrix (V, D) and bias (V,) that holds on states (N, D) that it was not fitted to."""
    if len(states) < _FEWEST_STATES:
        return None
    tested = min(_TESTED_STATES, len(states) // 4)
    regression, held_out = _Regression(matrix, bias, states[tested:]), states[:tested]
    for columns in range(_COLUMNS, matrix.shape[1] // 2 + 1, _COLUMNS):
        tensors = regression.of_rank(columns - 8)
        regrets = np.mean([_regrets(tensors, matrix, bias, part) for part in np.array_split(held_out, 10)], axis=0)
        if margins := [margin for margin, lost in zip(_MARGINS, regrets, strict=True) if lost <= _MOST_REGRET]:
            return tensors | {"preview.margin": np.array(margins[:1], np.float32)}
    return None


class _Regression:
    """Reduced-rank regression of the logits on the states."""

    def __init__(self, matrix: Floats, bias: Floats, states: Floats) -> None:
        self._mean_state, self._mean_row = states.mean(axis=0), matrix.mean(axis=0)
        covariance = np.cov(states.T)
        covariance += np.diag(_SHRINKAGE * covariance.diagonal() + 1e-12)
        self._root = np.linalg.cholesky(covariance).astype(np.float32)  # a state is about mean + root @ noise
        self._usual = matrix @ self._mean_state - self._mean_row @ self._mean_state + bias
        self._rows = matrix @ self._root - self._mean_row @ self._root
        weighted = self._rows * np.exp(0.1 * (self._usual - self._usual.max()))[:, None]  # common tokens count more
        self._directions = np.linalg.eigh(weighted.T @ weighted)[1]

    def of_rank(self, rank: int) -> Tensors:
        directions = self._directions[:, -rank:]
        kept = self._rows @ directions
        # A token that these directions catch only in part would look too weak just when it is wanted.
        kept *= (np.linalg.norm(self._rows, axis=1) / np.linalg.norm(kept, axis=1).clip(min=1e-12))[:, None]
        # Each factor takes half of a direction's strength, and a rotation evens them out for int8.
        balance = kept.std(axis=0).clip(min=1e-12) ** 0.5
        rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(rank, rank)))[0].astype(np.float32)
        reduce = np.zeros((len(directions), (rank // _COLUMNS + 1) * _COLUMNS), np.float32)
        reduce[:, :rank] = np.linalg.solve(self._root.T, directions * balance) @ rotation
        reduce[:, rank] = self._mean_row
        offsets, level = -self._mean_state @ reduce, np.median(self._usual)
        offsets[rank] = level
        expand, scales = quantize_rows(kept / balance @ rotation)
        return {
            "preview.reduce": reduce.ravel(),
            "preview.offsets": offsets,
            "preview.expand": expand,
            "preview.expand:scale": scales,
            "preview.bias": self._usual - level,
        }


def _regrets(tensors: Tensors, matrix: Floats, bias: Floats, states: Floats) -> list[float]:
    """For each margin, how far the best logit that the engine would compute is below the best of all."""
    rank = tensors["preview.expand"].shape[1]
    reduced = states @ tensors["preview.reduce"].reshape(matrix.shape[1], -1) + tensors["preview.offsets"]
    guesses = (
        reduced[:, :rank] @ tensors["preview.expand"].T * tensors["preview.expand:scale"] + tensors["preview.bias"]
    )
    guesses += reduced[:, rank, None]
    logits = states @ matrix.T + bias
    leaders = np.argpartition(-guesses, _MOST_COMPUTED, axis=1)[:, :_MOST_COMPUTED]
    best, logits, guesses = logits.max(axis=1), *(np.take_along_axis(each, leaders, 1) for each in (logits, guesses))
    is_first = guesses >= guesses.max(axis=1, keepdims=True) - _FIRST_MARGIN
    behind = np.where(is_first, 0, logits.max(axis=1, where=is_first, initial=-np.inf)[:, None] - guesses)
    return [float((best - logits.max(axis=1, where=behind <= m, initial=-np.inf)).mean()) for m in _MARGINS]
