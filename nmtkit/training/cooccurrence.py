"""Embeddings that start a translator off with each token near its translations.

By random indexing: each sentence pair has a random direction, and a token sums those of its pairs.
The cosine of two tokens is then about the share of their pairs that they have in common.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nmtkit.data.shards import ShardSet
from nmtkit.models.sequence import SequenceModel

_SHARDS = 4
_DIRECTIONS = 1 << 14  # pairs share these, so that they stay in the cache
_OWN_SHARE = 0.15  # of its random start, which parts tokens that always come together


@torch.no_grad()
def start_from_cooccurrence(network: SequenceModel, shards: ShardSet) -> None:
    target = network.embedding.weight
    source = target if network.source_embedding is None else network.source_embedding.weight
    sums = {weight: torch.zeros_like(weight) for weight in (source, target)}  # one, if they are joined
    directions = torch.randn(_DIRECTIONS, target.shape[1])
    directions -= directions.mean(0)
    for index in range(min(_SHARDS, shards.manifest.splits["train"].shards)):
        fields = shards.read("train", index)
        lengths = fields["source"].lengths + fields["target"].lengths
        chosen, scales = torch.randint(_DIRECTIONS, lengths.shape), torch.from_numpy(lengths).rsqrt()
        for weight, field in ((source, fields["source"]), (target, fields["target"])):
            pairs = torch.from_numpy(np.arange(len(lengths)).repeat(field.lengths)[field.tokens.argsort(kind="stable")])
            starts = torch.from_numpy(np.r_[0, np.bincount(field.tokens, minlength=len(weight)).cumsum()[:-1]])
            sums[weight] += functional.embedding_bag(
                chosen[pairs], directions, starts, mode="sum", per_sample_weights=scales[pairs]
            )
    for weight, found in sums.items():
        weight.copy_(_mixed(weight, found))


def _mixed(random: Tensor, found: Tensor) -> Tensor:
    """Rows of the length that `random`'s have."""
    mixture = functional.normalize(found) + _OWN_SHARE * functional.normalize(random)
    return functional.normalize(mixture) * random.norm(dim=1).mean()
