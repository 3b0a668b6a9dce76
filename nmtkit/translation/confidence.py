"""How far to trust a translation, judged from the model's own probabilities."""

import math
from dataclasses import dataclass, field

from nmtkit import files
from nmtkit.search.base import Hypothesis
from nmtkit.store.folder import CALIBRATION, ModelFolder
from nmtkit.translation.segments import Segment

FORMAT = 1
_DOUBTED_BELOW = 0.65  # far more than the worst fifth is wrong
_FEWEST_TOKENS = 5  # with EOS; a lone word is unsure among synonyms that are all right
DOUBT = "the model is unsure, and the translation is probably wrong"


@dataclass(frozen=True)
class Calibration:
    weights: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """For each direction, such as `en-fr`: a logistic regression on `features`."""

    @classmethod
    def load(cls, folder: ModelFolder) -> "Calibration":
        path = folder.path / CALIBRATION
        return files.read_record(cls, path, FORMAT) if path.exists() else cls()


def features(segment: Segment, hypothesis: Hypothesis) -> tuple[float, ...]:
    """A wrong translation is unlikely on the whole, or too short for its source."""
    length = len(hypothesis.log_probs)
    return 1.0, sum(hypothesis.log_probs) / length, math.log(length / len(segment.tokens))


def confidence(segment: Segment, hypothesis: Hypothesis, weights: tuple[float, ...] | None) -> float:
    """With weights, the chance that it is not among the worst fifth. Without, its tokens' mean probability."""
    own = features(segment, hypothesis)
    if not weights:
        return math.exp(own[1])
    return (1 + math.tanh(sum(weight * feature for weight, feature in zip(weights, own, strict=False)) / 2)) / 2


def is_doubted(hypothesis: Hypothesis, trust: float) -> bool:
    return len(hypothesis.log_probs) >= _FEWEST_TOKENS and trust < _DOUBTED_BELOW
