"""The optimisers' moments as they are stored: under `PARAMETER/MOMENT`, so that no order matters."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from torch import Tensor, nn
from torch.optim import Optimizer

from nmtkit.training.optimizers import Muon


def _names(optimizer: Optimizer, network: nn.Module) -> list[list[str]]:
    """Of the parameters in each group."""
    name_of = {parameter: name for name, parameter in network.named_parameters()}
    return [[name_of[parameter] for parameter in group["params"]] for group in optimizer.param_groups]


def collect(optimizers: Sequence[Optimizer], network: nn.Module) -> dict[str, Tensor]:
    return {
        f"{name}/{moment}": tensor
        for name, parameter in network.named_parameters()
        for optimizer in optimizers
        for moment, tensor in optimizer.state.get(parameter, {}).items()
    }


def restore(stored: Mapping[str, Tensor], optimizers: Sequence[Optimizer], network: nn.Module) -> None:
    by_parameter: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for path, tensor in stored.items():
        name, _, moment = path.rpartition("/")
        by_parameter[name][moment] = tensor
    for optimizer in optimizers:
        names = [name for group in _names(optimizer, network) for name in group]
        state = {index: by_parameter[name] for index, name in enumerate(names) if name in by_parameter}
        optimizer.load_state_dict({**optimizer.state_dict(), "state": state})


def from_format_1(
    tensors: Mapping[str, Tensor], optimizers: Sequence[Optimizer], network: nn.Module
) -> dict[str, Tensor]:
    """Format 1 numbered the optimisers and their parameters, and stacked each of Muon's groups under its first."""
    stored: dict[str, Tensor] = {}
    for which, optimizer in enumerate(optimizers):
        owners = [
            group if isinstance(optimizer, Muon) else [name] for group in _names(optimizer, network) for name in group
        ]
        for path, tensor in tensors.items():
            if path.startswith(f"optimizer{which}/"):
                _, index, moment = path.split("/")
                parts = tensor.unbind() if isinstance(optimizer, Muon) else [tensor]
                stored |= {
                    f"{name}/{moment}": part.clone() for name, part in zip(owners[int(index)], parts, strict=True)
                }
    return stored
