"""A pretrained encoder's classification head, and the names of its labels."""

from dataclasses import asdict, replace

import numpy as np

from nmtkit.architectures import PretrainedClassifierSettings, Sizes
from nmtkit.convert.checkpoints import Checkpoint, Converted
from nmtkit.convert.layers import read_modules
from nmtkit.data.labelled import NLI_SPELLINGS
from nmtkit.store.config import HEADLESS, ModelConfig
from nmtkit.tensors.protocols import Floats
from nmtkit.text.vocabulary import Vocabularies, Vocabulary


def is_classifier(checkpoint: Checkpoint) -> bool:
    return any(name.endswith("ForSequenceClassification") for name in checkpoint.config.get("architectures") or ())


def as_classifier(
    checkpoint: Checkpoint,
    settings: PretrainedClassifierSettings,
    vocabulary: Vocabulary,
    weights: dict[str, Floats],
    head: tuple[str, str],
) -> Converted:
    """`head` names its two layers. A model that has none can only be fine-tuned."""
    count = len(checkpoint[f"{head[1]}.bias"]) if is_classifier(checkpoint) else 0
    names = checkpoint.config.get("id2label") or {}
    labels = tuple(str(names.get(str(index), f"LABEL_{index}")) for index in range(count))
    if count > 1:
        weights |= read_modules(checkpoint, {"head.hidden": head[0], "head.output": head[1]})
        is_nli = "entailment" in map(str.casefold, labels)
        task = "nli" if is_nli else "classify"
        labels = tuple(NLI_SPELLINGS.get(label.casefold(), label.casefold()) for label in labels) if is_nli else labels
    else:
        task, labels, width = HEADLESS, ("none",), settings.width
        settings = replace(settings, pooling="last" if settings.decoder_layers else "mean")
        shapes = {"hidden.weight": (width, width), "hidden.bias": width, "output.weight": (1, width), "output.bias": 1}
        weights |= {f"head.{name}": np.zeros(shape, np.float32) for name, shape in shapes.items()}
    specials = vocabulary.specials
    sizes = Sizes(len(weights["embedding.weight"]), len(labels), True, specials.pad, specials.bos, task == "nli")
    config = ModelConfig(
        task, "bert", asdict(settings), sizes, longest=min(settings.learned_positions, 4096), labels=labels
    )
    return Converted(config, Vocabularies(vocabulary, vocabulary), weights)
