"""Two ways to score labels: a trained classifier, or a text-to-text model asked a question."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from nmtkit import limits
from nmtkit.errors import NmtkitError, UsageError, excerpt
from nmtkit.protocols import Floats
from nmtkit.runtime.scheduling import batches_by_length
from nmtkit.store import ModelFolder
from nmtkit.translation.translator import Translator

log = logging.getLogger(__name__)

NLI_PROMPT = (
    "Premise: {}\nHypothesis: {}\nDoes the premise entail the hypothesis?\n"
    "OPTIONS:\n- yes\n- it is not possible to tell\n- no"
)
NLI_WORDS = {"entailment": "yes", "neutral": "it is not possible to tell", "contradiction": "no"}


class Judge(Protocol):
    labels: tuple[str, ...]
    paired: bool

    def logits(self, examples: Sequence[Sequence[str]]) -> Floats:
        """(examples, labels)."""


class NetworkJudge:
    def __init__(self, folder: ModelFolder, network: Any) -> None:
        self.labels, self.paired = folder.config.labels, folder.config.sizes.paired
        self._folder, self._network = folder, network

    def logits(self, examples: Sequence[Sequence[str]]) -> Floats:
        import torch

        from nmtkit.models.torch_decoder import pad_rows

        encoded = [[self._encode(text) for text in example] for example in examples]
        device, pad = next(self._network.parameters()).device, self._folder.config.sizes.pad
        logits = np.empty((len(examples), len(self.labels)), np.float32)
        for rows in batches_by_length([max(map(len, example)) for example in encoded], 256, 4096):
            sides = zip(("source", "pair"), zip(*(encoded[row] for row in rows), strict=True), strict=False)
            with torch.inference_mode():
                found = self._network.logits({name: pad_rows(side, pad, device) for name, side in sides})
            logits[rows] = found.float().cpu().numpy()
        return logits

    def _encode(self, text: str) -> list[int]:
        vocabulary = self._folder.vocabularies.source
        ids = [*vocabulary.encode(self._folder.config.source_normalizer(text)), vocabulary.specials.eos]
        if len(ids) > limits.SEQUENCE_TOKENS:
            raise NmtkitError(f"{excerpt(text)} has {len(ids)} tokens, past the limit of {limits.SEQUENCE_TOKENS}")
        return ids


class PromptJudge:
    """Fills each `{}` of a prompt with a text, and compares the likelihoods of the labels' words."""

    def __init__(self, translator: Translator, prompt: str | None, label_words: Mapping[str, str] | None) -> None:
        self._translator, self._parts = translator, (prompt or NLI_PROMPT).split("{}")
        words = label_words or NLI_WORDS
        if len(self._parts) not in (2, 3):
            raise UsageError("--prompt needs one {} for a text, or two for a premise and a hypothesis")
        self.labels, self.paired = tuple(words), len(self._parts) == 3
        vocabulary = translator.folder.vocabularies.target
        spelt = [(*vocabulary.encode(word), vocabulary.specials.eos) for word in words.values()]
        if len(set(spelt)) < max(2, len(spelt)):
            raise UsageError("--label-words needs two or more labels, with different words")
        # Only as many tokens as tell the words apart, so that a longer one is at no disadvantage.
        depth = next(n for n in range(1, max(map(len, spelt)) + 1) if len({ids[:n] for ids in spelt}) == len(spelt))
        self._options = [ids[:depth] for ids in spelt]
        if "imported_from" not in translator.folder.config.provenance:
            log.warning(f"{translator.folder.path} was trained to translate, so its labels may mean little")

    def logits(self, examples: Sequence[Sequence[str]]) -> Floats:
        prompts = ["".join(map(str.__add__, self._parts, [*example, ""])) for example in examples]
        return np.array(self._translator.score_options(prompts, self._options), dtype=np.float32)
