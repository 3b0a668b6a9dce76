"""Choosing a length penalty on a few hundred pairs, where most differences in BLEU are noise."""

from collections.abc import Callable, Sequence
from functools import cache

from nmtkit.training.validation import metric_for

_STEP = 0.4
_LOWEST, _HIGHEST = -1, 4  # steps from a penalty of 1
_SIGNIFICANCE = 0.025  # half the usual, as the best is looked for on both sides


def fit_length_penalty(translate: Callable[..., Sequence[str]], references: Sequence[str]) -> tuple[float, float]:
    """The penalty nearest to 1 that the best does not beat in a paired bootstrap (Koehn 2004), and its BLEU.

    The best itself is often too far out: a high penalty fails by rare, endless repetition, which a sample may lack.
    """
    metric = metric_for(references)
    written = cache(lambda step: translate(lenpen=_penalty(step)))
    bleu = cache(lambda step: metric.corpus(written(step), [references]).score)
    best, direction = 0, 1 if bleu(1) > bleu(0) else -1
    while _LOWEST <= best + direction <= _HIGHEST and bleu(best + direction) > bleu(best):
        best += direction
    step = 0
    while step != best and metric.p_value(written(step), written(best), [references]) < _SIGNIFICANCE:
        step += direction
    return _penalty(step), bleu(step)


def _penalty(step: int) -> float:
    return round(1 + _STEP * step, 2)
