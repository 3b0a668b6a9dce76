"""Ways to score labels: a classifier, a text-to-text model asked a question, or entailment of each label."""

import logging
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from nmtkit.architectures import PretrainedClassifierSettings
from nmtkit.errors import NmtkitError, UsageError, excerpt
from nmtkit.inputs import limits
from nmtkit.runtime.loading import LoadedModel
from nmtkit.runtime.scheduling import Scheduler, batches_by_length
from nmtkit.tensors.protocols import Floats, Tokens
from nmtkit.text.vocabulary import ListVocabulary, Vocabulary
from nmtkit.translation.scoring import score_options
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
    def __init__(self, model: LoadedModel) -> None:
        self._folder, config = model.folder, model.folder.config
        self.labels, self.paired = config.labels, config.sizes.paired
        self._is_pretrained = isinstance(config.network_settings, PretrainedClassifierSettings)
        self._engine = model.engine_classifier()
        self._network: Any = None if self._engine else model.network()
        self._scheduler = Scheduler("engine", model.runtime.cores)

    def logits(self, examples: Sequence[Sequence[str]]) -> Floats:
        normalize, vocabulary = self._folder.config.source_normalizer, self._folder.vocabularies.source
        encoded = vocabulary.encode_examples([list(map(normalize, texts)) for texts in examples])
        warn_if_unreadable([ids for texts in encoded for ids in texts], vocabulary)
        encoded = [self._fitted(ids, texts) for ids, texts in zip(encoded, examples, strict=True)]
        lengths = [sum(map(len, texts)) for texts in encoded]
        if engine := self._engine:
            found = self._scheduler.run(lambda rows: list(engine.logits([encoded[row] for row in rows])), lengths)
            return np.array(list(found), np.float32).reshape(len(examples), len(self.labels))
        logits = np.empty((len(examples), len(self.labels)), np.float32)
        for rows in batches_by_length(lengths, 256, 8192):
            logits[rows] = self._through_torch([encoded[row] for row in rows])
        return logits

    def _through_torch(self, examples: Sequence[Sequence[Tokens]]) -> Floats:
        import torch

        from nmtkit.models.torch_decoder import pad_rows

        device, pad = next(self._network.parameters()).device, self._folder.config.sizes.pad
        sides = zip(("source", "pair"), zip(*examples, strict=True), strict=False)
        with torch.inference_mode():
            found = self._network.logits({name: pad_rows(side, pad, device) for name, side in sides})
        return found.float().cpu().numpy()

    def _fitted(self, ids: list[list[int]], texts: Sequence[str]) -> list[list[int]]:
        settings = self._folder.config.network_settings
        if self._is_pretrained and sum(map(len, ids)) > (room := _room(settings)):
            log.warning(f"the model reads {room} tokens, so the end of {excerpt(max(texts, key=len))} is left out")
            return self._shortened(texts, room)
        if (longest := max(map(len, ids))) > limits.SEQUENCE_TOKENS:
            text = max(texts, key=len)
            raise NmtkitError(f"{excerpt(text)} has {longest} tokens, past the limit of {limits.SEQUENCE_TOKENS}")
        return ids

    def _shortened(self, texts: Sequence[str], room: int) -> list[list[int]]:
        normalized = list(map(self._folder.config.source_normalizer, texts))

        def encode(characters: int) -> list[list[int]]:
            return self._folder.vocabularies.source.encode_examples([[text[:characters] for text in normalized]])[0]

        sizes = range(min(100 * room, max(map(len, normalized))))
        return encode(max(0, bisect_right(sizes, room, key=lambda size: sum(map(len, encode(size)))) - 1))


def _room(settings: PretrainedClassifierSettings) -> int:
    return min(limits.SEQUENCE_TOKENS, settings.learned_positions if settings.positions == "learned" else 1 << 30)


def warn_if_unreadable(texts: Sequence[Tokens], vocabulary: Vocabulary) -> None:
    unk = vocabulary.specials.unk
    if not isinstance(vocabulary, ListVocabulary) and any(4 * list(ids).count(unk) >= len(ids) > 1 for ids in texts):
        log.warning(
            "the model cannot read some of this text, so its labels there mean nothing; is it another language?"
        )


class ZeroShotJudge:
    """Labels that a model never learnt: the one whose hypothesis a text entails most (Yin et al. 2019)."""

    paired = False

    def __init__(self, judge: Judge, labels: Sequence[str], hypothesis: str) -> None:
        self.labels = tuple(dict.fromkeys(filter(None, map(str.strip, labels))))
        if not (judge.paired and "entailment" in judge.labels):
            raise UsageError("--labels needs a model that judges entailment, such as facebook/bart-large-mnli")
        if not 2 <= len(self.labels) <= limits.LABELS or hypothesis.count("{}") != 1:
            raise UsageError("--labels needs two or more labels, and --hypothesis one {} for them")
        self._judge, self._hypotheses = judge, [hypothesis.replace("{}", label) for label in self.labels]

    def logits(self, examples: Sequence[Sequence[str]]) -> Floats:
        found = self._judge.logits([(text, hypothesis) for (text,) in examples for hypothesis in self._hypotheses])
        return found[:, self._judge.labels.index("entailment")].reshape(len(examples), len(self.labels))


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
        vocabulary = self._translator.folder.vocabularies.source
        warn_if_unreadable(vocabulary.encode_all([text for texts in examples for text in texts]), vocabulary)
        prompts = ["".join(map(str.__add__, self._parts, [*example, ""])) for example in examples]
        return np.array(score_options(self._translator.leg(), prompts, self._options), np.float32).reshape(
            -1, len(self.labels)
        )
