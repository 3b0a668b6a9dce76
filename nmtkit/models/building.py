"""Making a network from a model's description, and moving its weights in and out."""

import pkgutil

import torch
from torch import nn

from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.registry import ARCHITECTURES
from nmtkit.store.config import ModelConfig
from nmtkit.store.folder import ModelFolder
from nmtkit.store.weights import Weights
from nmtkit.tensors.protocols import Floats


def build_network(config: ModelConfig) -> nn.Module:
    outline(config)
    return _construct(config)


def _construct(config: ModelConfig) -> nn.Module:
    return pkgutil.resolve_name(ARCHITECTURES[config.arch].network)(config.network_settings, config.sizes)


def outline(config: ModelConfig) -> nn.Module:
    """The network without storage, so that an absurd size is refused before it is allocated."""
    with torch.device("meta"):
        network = _construct(config)
    if (count := count_parameters(network)) > limits.PARAMETERS:
        raise NmtkitError(f"a model of {count:,} parameters is past the limit of {limits.PARAMETERS:,}")
    return network


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def check_weights(folder: ModelFolder) -> Weights:
    """The folder's weights, once their names and shapes are seen to be the network's."""
    expected, weights = outline(folder.config).state_dict(), folder.weights()
    for name, tensor in expected.items():
        weights.require(name, tuple(tensor.shape))
    weights.refuse_unused(set(weights) - set(expected))
    return weights


def load_network(folder: ModelFolder) -> nn.Module:
    weights, network = check_weights(folder), _construct(folder.config)
    for name, tensor in network.state_dict().items():
        tensor.copy_(torch.from_numpy(weights[name]))
    return network.eval()


def export_weights(network: nn.Module) -> dict[str, Floats]:
    return {name: tensor.float().cpu().numpy() for name, tensor in network.state_dict().items()}
