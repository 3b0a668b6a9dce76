"""Accuracy with its uncertainty, and precision, recall and F1 for each label."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_Z_95 = 1.959964


@dataclass(frozen=True)
class ClassScores:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class LabelScores:
    accuracy: float
    count: int
    interval: tuple[float, float]
    """Wilson's 95% interval for the accuracy."""
    majority: float
    """The accuracy of always answering the commonest label."""
    labels: list[str]
    per_class: dict[str, ClassScores]
    confusion: list[list[int]]
    """Gold labels by row and predicted ones by column, in the order of `labels`."""


def wilson_interval(correct: int, count: int) -> tuple[float, float]:
    centre = (correct + _Z_95**2 / 2) / (count + _Z_95**2)
    half = _Z_95 * math.sqrt(correct * (count - correct) / count + _Z_95**2 / 4) / (count + _Z_95**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def score_labels(gold: Sequence[str], predicted: Sequence[str], labels: Sequence[str]) -> LabelScores:
    ids = {label: index for index, label in enumerate(labels)}
    confusion = np.zeros((len(labels), len(labels)), dtype=int)
    np.add.at(confusion, ([ids[label] for label in gold], [ids[label] for label in predicted]), 1)
    per_class = {}
    for label, index in ids.items():
        hits, wanted, answered = (
            int(confusion[index, index]),
            int(confusion[index].sum()),
            int(confusion[:, index].sum()),
        )
        per_class[label] = ClassScores(
            hits / max(1, answered), hits / max(1, wanted), 2 * hits / max(1, wanted + answered), wanted
        )
    correct, count = int(confusion.trace()), len(gold)
    majority = int(confusion.sum(axis=1).max()) / count
    return LabelScores(
        correct / count, count, wilson_interval(correct, count), majority, list(labels), per_class, confusion.tolist()
    )
