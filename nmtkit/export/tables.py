"""A Transformer's ends in the one form that other programs know: tables as wide as the network, and their tokens."""

from dataclasses import dataclass

import numpy as np

from nmtkit.architectures import SEQUENCE_NETWORK, SequenceSettings
from nmtkit.registry import ARCHITECTURES
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.positions import sinusoids
from nmtkit.tensors.protocols import Floats
from nmtkit.text.vocabulary import Vocabulary

POSITIONS = 1024


def plain_transformer_obstacle(folder: ModelFolder) -> str | None:
    config, settings = folder.config, folder.config.network_settings
    if ARCHITECTURES[config.arch].network != SEQUENCE_NETWORK:
        return f"its architecture is {config.arch}"
    for name in ("encoder", "decoder"):
        if getattr(settings, name) not in ("transformer", "none"):
            return f"it has {name}={getattr(settings, name)}, not transformer"
    return "it reads or writes backwards" if settings.reverse_source or settings.right_to_left else None


@dataclass(frozen=True)
class Tables:
    """Each is (tokens, width). Those that are tied are one object."""

    source: Floats
    target: Floats
    output: Floats

    @classmethod
    def of(cls, weights: dict[str, Floats], settings: SequenceSettings) -> "Tables":
        """Where the embeddings have a width of their own, the projections are multiplied into them."""
        target = weights["embedding.weight"]
        source, output = weights.get("source_embedding.weight", target), weights.get("output_weight", target)
        if settings.embedding_size == settings.width:
            return cls(source, target, output)
        rescaled = np.float32((settings.embedding_size / settings.width) ** 0.5 if settings.scale_embedding else 1)
        reading, writing = (weights.get(f"{stack}.input.weight") for stack in ("encoder", "decoder"))
        assert writing is not None
        return cls(
            source if reading is None else rescaled * source @ reading.T,
            rescaled * target @ writing.T,
            output @ weights["to_embedding.weight"] if settings.tie_output else output,
        )


def position_table(weights: dict[str, Floats], settings: SequenceSettings, stack: str) -> Floats | None:
    """What is added to the embeddings, if anything is: (positions, width)."""
    if settings.sinusoidal:
        return sinusoids(POSITIONS, settings.width, settings.positions == "tensor2tensor")
    return weights.get(f"{stack}.positions.weight")


def tokens_for(vocabulary: Vocabulary, table: Floats) -> list[str]:
    """One for each row, though a pretrained model may have rows to spare."""
    spare = [f"<unused{index}>" for index in range(len(vocabulary), len(table))]
    return [*vocabulary.spell_ids(range(len(vocabulary))), *spare]
