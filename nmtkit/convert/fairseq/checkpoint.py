"""A fairseq checkpoint's settings and tensors, under the same names whichever release saved it."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from nmtkit.convert.checkpoints import Checkpoint
from nmtkit.convert.fairseq.torch_file import Record, TorchFile, is_tensor
from nmtkit.errors import NmtkitError
from nmtkit.tensors.protocols import Floats

_OLD_NORMS = {
    "encoder": ("self_attn_layer_norm", "final_layer_norm"),
    "decoder": ("self_attn_layer_norm", "encoder_attn_layer_norm", "final_layer_norm"),
}
_NO_WEIGHTS = (".version", ".embed_positions._float_tensor", ".embed_positions.weights")

Reader = Callable[[], Floats]


class FairseqCheckpoint(Checkpoint):
    """`config` has the flat names of fairseq's flags, and leaves out what is None."""

    def __init__(self, file: TorchFile) -> None:
        self.folder, self.name, self._file = file.path.parent, str(file.path), file
        state = _fields(file.content)
        if not (_fields(state.get("model")) and (state.get("args") or state.get("cfg"))):
            raise NmtkitError(f"{self.name} is not a fairseq checkpoint: it lacks a model, or its args or cfg")
        self._tensors = {name: each for name, each in _fields(state["model"]).items() if is_tensor(each)}
        self.config = _flattened(_fields(state["cfg"])) if state.get("cfg") else _scalars(state["args"])
        self._read: set[str] = set()

    def __getitem__(self, name: str) -> Floats:
        tensor = super().__getitem__(name)
        if not np.isfinite(tensor).all():
            raise NmtkitError(f"{self.name}: {name} holds values that are not finite numbers")
        self._read.add(name)
        return tensor

    def count_layers(self, stack: str) -> int:
        return sum(bool(re.fullmatch(rf"{stack}\.layers\.\d+\.fc1\.weight", name)) for name in self._readers)

    def refuse_unread(self) -> None:
        """A tensor that is left over belongs to some variant of the Transformer."""
        if unread := [name for name in self._readers if name not in self._read and not name.endswith(_NO_WEIGHTS)]:
            raise NmtkitError(f"{self.name}: {unread[0]} is no part of a plain Transformer, which alone is supported")

    @cached_property
    def _readers(self) -> dict[str, Reader]:
        stored = ((str(name), partial(self._file.floats, tensor)) for name, tensor in self._tensors.items())
        return dict(renamed for name, read in stored for renamed in _upgraded(name, read))


def _upgraded(name: str, read: Reader) -> Iterator[tuple[str, Reader]]:
    if found := re.fullmatch(r"(.*)\.in_proj_(weight|bias)", name):
        for index, part in enumerate("qkv"):
            yield f"{found[1]}.{part}_proj.{found[2]}", partial(lambda at: np.split(read(), 3)[at], index)
    elif found := re.fullmatch(r"((encoder|decoder)\..*)\.layer_norms\.(\d)\.(\w+)", name):
        yield f"{found[1]}.{_OLD_NORMS[found[2]][int(found[3])]}.{found[4]}", read
    else:
        yield name.replace("decoder.embed_out", "decoder.output_projection.weight"), read


def _flattened(cfg: dict[str, Any]) -> dict[str, Any]:
    """From the groups that fairseq has had since it took up Hydra."""
    flat = _scalars(cfg.get("model"))
    for stack in ("encoder", "decoder"):
        flat |= {f"{stack}_{name}": value for name, value in _scalars(_fields(cfg.get("model")).get(stack)).items()}
    for group in ("common", "bpe", "task"):
        flat |= _scalars(cfg.get(group))
    names = {group: _scalars(cfg.get(group)).get("_name") for group in ("task", "bpe", "tokenizer")}
    return flat | {group: name for group, name in names.items() if name}


def _fields(value: Any) -> dict[str, Any]:
    """Of a dict, an argparse `Namespace` or an OmegaConf `DictConfig`."""
    for wrapped in ("_val", "_content"):
        value = value.get(wrapped, value) if isinstance(value, Record) else value
    return value if isinstance(value, dict) else {}


def _scalars(group: Any) -> dict[str, Any]:
    values = {name: _plain(value) for name, value in _fields(group).items()}
    return {name: value for name, value in values.items() if isinstance(value, (str, int, float))}


def _plain(value: Any) -> Any:
    """OmegaConf wraps each value in a node, and a choice may be a member of an enum."""
    value = value.get("_val", value) if isinstance(value, Record) else value
    return value.arguments[-1] if isinstance(value, Record) and value.arguments else value
