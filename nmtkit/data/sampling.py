"""Choosing which rows an epoch sees."""

import numpy as np
from numpy.typing import NDArray

from nmtkit.data.shards import Fields

_USUAL_COUNT, _USUAL_LENGTH = 10, 8  # added to a token's count and a row's length, so that neither extreme wins


def draw(fields: Fields, chances: NDArray[np.float64], random: np.random.Generator) -> Fields:
    """Never no row at all."""
    margins = chances - random.random(len(chances))
    drawn = np.flatnonzero((margins > 0) | (margins == margins.max()))
    return {name: field.take(drawn) for name, field in fields.items()}


def chances_by_rarity(fields: Fields, share: float) -> NDArray[np.float64]:
    """For a run too short to read the whole corpus: pairs with rare tokens have more to teach than stock phrases."""
    chances, sizes = np.ones(len(fields["target"].lengths)), fields["target"].lengths
    for field in (fields["source"], fields["target"]):
        rarity = (np.bincount(field.tokens) + _USUAL_COUNT) ** -0.8
        chances *= (np.add.reduceat(rarity[field.tokens], field.offsets[:-1]) / (field.lengths + _USUAL_LENGTH)) ** 2
    for _ in range(30):
        chances = np.minimum(1, chances * share * sizes.sum() / (chances * sizes).sum())
    return chances
