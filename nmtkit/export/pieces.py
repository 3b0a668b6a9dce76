"""A SentencePiece vocabulary that does our normalising itself, with its own ids or numbered as Marian's are."""

import io
import logging
import tempfile
import unicodedata
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
from sentencepiece import sentencepiece_model_pb2 as schema

from nmtkit import files
from nmtkit.tensors.protocols import Floats, Ints, Tokens
from nmtkit.text.normalize import Normalizer
from nmtkit.text.vocabulary import SubwordVocabulary, Vocabulary

log = logging.getLogger(__name__)

FILLER = -1


@dataclass(frozen=True)
class Renumbering:
    vocabulary: SubwordVocabulary
    order: Ints
    """The old id of each new one, or `FILLER`."""

    @classmethod
    def of(cls, vocabulary: Vocabulary, leading: Tokens, multiple: int) -> "Renumbering":
        """EOS, <unk>, `leading` and the rest, without padding or BOS. Fillers round their number up to a multiple."""
        assert isinstance(vocabulary, SubwordVocabulary)
        specials = vocabulary.specials
        every = dict.fromkeys([specials.eos, specials.unk, *leading, *range(len(vocabulary))])
        order = [index for index in every if index not in (specials.pad, specials.bos)]
        return cls(vocabulary, np.array(order + [FILLER] * (-len(order) % multiple)))

    @cached_property
    def new_ids(self) -> Ints:
        """For each old id; `FILLER` for one that is gone."""
        ids, kept = np.full(len(self.vocabulary), FILLER), np.flatnonzero(self.order != FILLER)
        ids[self.order[kept]] = kept
        return ids

    def rows(self, table: Floats, filler: float) -> Floats:
        rows = table[self.order]
        rows[self.order == FILLER] = filler
        return rows

    def model(self, normalizer: Normalizer) -> bytes:
        old, new = (schema.ModelProto.FromString(self.vocabulary.model) for _ in range(2))
        del new.pieces[:]
        for place, index in enumerate(self.order.tolist()):
            if index == FILLER:
                new.pieces.add(piece=f"<unused{place}>", type=schema.ModelProto.SentencePiece.CONTROL)
            else:
                new.pieces.append(old.pieces[index])
        trained = new.trainer_spec
        trained.vocab_size, trained.eos_id, trained.unk_id, trained.bos_id, trained.pad_id = (
            len(self.order),
            0,
            1,
            -1,
            -1,
        )
        if trained.model_type != schema.TrainerSpec.UNIGRAM:
            log.warning("Bergamot reads this vocabulary, but fxtranslate needs `build-vocab --type unigram`")
        return _normalizing(new, normalizer)


def write_pieces(path: Path, vocabulary: SubwordVocabulary, normalizer: Normalizer) -> None:
    files.write_bytes(path, _normalizing(schema.ModelProto.FromString(vocabulary.model), normalizer))


def takes_rules(vocabulary: SubwordVocabulary) -> bool:
    """A pretrained one keeps the rules that it has."""
    return not schema.ModelProto.FromString(vocabulary.model).normalizer_spec.precompiled_charsmap


def _normalizing(model: Any, normalizer: Normalizer) -> bytes:
    """Splitting punctuation depends on a mark's neighbours, which rules cannot see."""
    if not (spec := model.normalizer_spec).precompiled_charsmap:
        spec.precompiled_charsmap = _as_rules(replace(normalizer, split_punctuation=False, split_clitics=False))
        spec.name, spec.remove_extra_whitespaces = "user_defined", True
    return bytes(model.SerializeToString())


@cache
def _as_rules(normalizer: Normalizer) -> bytes:
    """What it does to each character between two letters, whether composed or not."""
    characters = [each for each in map(chr, range(1, 1 << 16)) if unicodedata.category(each) not in ("Cn", "Co", "Cs")]
    spellings = {each for character in characters for each in (character, unicodedata.normalize("NFD", character))}
    rules = {spelling: normalizer(f"q{spelling}q")[1:-1] for spelling in spellings}
    lines = [f"{_hexadecimal(old)}\t{_hexadecimal(new)}" for old, new in sorted(rules.items()) if old != new]
    with tempfile.TemporaryDirectory() as scratch:  # to train a model is the one way to have rules compiled
        files.write_lines(table := Path(scratch) / "rules.tsv", lines)
        model = io.BytesIO()
        options: dict[str, Any] = {"model_type": "char", "normalization_rule_tsv": table, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter("q"), model_writer=model, **options)
    return bytes(schema.ModelProto.FromString(model.getvalue()).normalizer_spec.precompiled_charsmap)


def _hexadecimal(text: str) -> str:
    return " ".join(f"{ord(character):X}" for character in text)
