"""A network's first weights: random, a parent model's, or with embeddings that already know something."""

import logging
from collections.abc import Sequence
from typing import cast

import torch
from torch import nn

from nmtkit.convert.vectors import WordVectors
from nmtkit.data.shards import ShardSet
from nmtkit.errors import UsageError
from nmtkit.models.building import build_network, check_weights
from nmtkit.models.classifiers import TextClassifier
from nmtkit.models.sequence import SequenceModel
from nmtkit.models.transformer import Sublayer
from nmtkit.store.config import HEADLESS
from nmtkit.store.folder import ModelFolder
from nmtkit.text.options import SPECIAL_TOKENS
from nmtkit.text.vocabulary import Vocabularies
from nmtkit.training.cooccurrence import start_from_cooccurrence
from nmtkit.training.planning import RunPlan

log = logging.getLogger(__name__)

_BRANCH_SCALE = 0.3


def initial_network(plan: RunPlan) -> nn.Module:
    torch.manual_seed(plan.run.recipe.seed)
    network = build_network(plan.run.config)
    if plan.parent:
        _inherit(network, plan.parent, plan.run.config.labels)
    if plan.run.recipe.packed and plan.run.config.task == "translation" and not (plan.parent or plan.vectors):
        _give_head_start(cast(SequenceModel, network), plan.shards)
    if plan.vectors:
        _copy_vectors(network, plan.vocabularies, plan.vectors)
    if isinstance(network, TextClassifier) and not plan.parent:
        words = plan.vocabularies.source
        network.meet_words([words.token(index) for index in range(len(words))])
    return network


@torch.no_grad()
def _inherit(network: nn.Module, parent: ModelFolder, labels: Sequence[str]) -> None:
    """A pretrained classifier's head keeps the labels that stay, and starts afresh for the others."""
    weights, known = check_weights(parent), [label.casefold() for label in parent.config.labels]
    for name, tensor in network.state_dict().items():
        if name.startswith("head.") and parent.config.task == HEADLESS:
            continue
        if name.startswith("head.output."):
            for row, label in enumerate(map(str.casefold, labels)):
                tensor[row] = torch.as_tensor(weights[name][known.index(label)]) if label in known else tensor[row]
        else:
            tensor.copy_(torch.from_numpy(weights[name]))


@torch.no_grad()
def _give_head_start(network: SequenceModel, shards: ShardSet) -> None:
    """What counting can teach a translator, so that its first updates need not."""
    start_from_cooccurrence(network, shards)
    for module in network.modules():
        if isinstance(module, Sublayer):  # quiet branches let the embeddings through
            module.output.weight *= _BRANCH_SCALE
    if network.output_bias is not None:
        counts = torch.from_numpy(shards.target_counts()) + 1.0
        network.output_bias.copy_((counts / counts.mean()).log())


@torch.no_grad()
def _copy_vectors(network: nn.Module, vocabularies: Vocabularies, vectors: WordVectors) -> None:
    for name, vocabulary in (("embedding", vocabularies.target), ("source_embedding", vocabularies.source)):
        if (embedding := getattr(network, name, None)) is None:
            continue
        if embedding.weight.shape[1] != vectors.width:
            raise UsageError(f"the vectors are {vectors.width} wide, so the embedding must be too")
        words = range(len(SPECIAL_TOKENS), len(vocabulary))
        rows = {index: vectors.index[word] for index in words if (word := vocabulary.token(index)) in vectors.index}
        embedding.weight.normal_(0, float(vectors.matrix.std()))
        embedding.weight[list(rows)] = torch.from_numpy(vectors.matrix[list(rows.values())])
        log.info(f"vector coverage: {len(rows):,} of {len(words):,} words ({len(rows) / max(1, len(words)):.1%})")
