"""Which vocabulary a run trains with: the work folder's own, or a variant that lives beside it."""

import hashlib
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from nmtkit.convert.vectors import WordVectors, read_vectors
from nmtkit.data.fairseq.data_bin import DataBin
from nmtkit.data.shards import ShardSet
from nmtkit.data.workfolder import WorkFolder
from nmtkit.errors import NmtkitError
from nmtkit.inputs import settings
from nmtkit.preparation.data_bin import adopt_ids
from nmtkit.preparation.encoding import Encoding
from nmtkit.registry import ARCHITECTURES
from nmtkit.store.folder import ModelFolder
from nmtkit.text.framing import Framing
from nmtkit.text.normalize import Normalizer
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import ListVocabulary, Vocabularies

_MOST_UNKNOWN = 0.1
_SPARE_VECTORS = 30_000  # common words that a classifier keeps, for text that it meets later


@dataclass(frozen=True)
class Needs:
    """What a run asks of its data."""

    arch: str
    parent: ModelFolder | None
    embeddings: str | None
    augment: bool
    splits_words: bool


class TrainingData(NamedTuple):
    vocabularies: Vocabularies
    shards: ShardSet
    vectors: WordVectors | None


def training_data(work: WorkFolder, needs: Needs) -> TrainingData:
    """Whatever is missing or stale is made first."""
    vectors = None
    if isinstance(work, DataBin):
        adopt_ids(work, needs.parent)
    if needs.parent:
        encoding, vocabularies = _for_finetuning(work, needs.parent, needs.augment)
    elif needs.embeddings:
        encoding, vocabularies, vectors = _for_vectors(work, needs.embeddings)
    else:
        encoding, vocabularies = _for_architecture(work, needs.arch, needs.augment, needs.splits_words)
    return TrainingData(vocabularies, encoding.shards(vocabularies), vectors)


def _for_architecture(work: WorkFolder, arch: str, augment: bool, splits_words: bool) -> tuple[Encoding, Vocabularies]:
    own = Encoding(work, work.path)
    wanted = settings.update(own.task.default_vocabulary, ARCHITECTURES[arch].vocabulary)
    if _was_chosen(own):
        vocabularies = own.vocabularies(wanted)
        return (
            _borrowing(work, "augmented", own.vocabulary_folder, vocabularies, None, True) if augment else own
        ), vocabularies
    traits = {arch: wanted != own.task.default_vocabulary, "augmented": augment, "split": splits_words}
    names = [name for name, holds in traits.items() if holds]
    encoding = replace(_variant(work, "-".join(names)), augment=augment) if names else own
    encoding = replace(
        encoding, normalizer=Normalizer(lowercase=True, split_punctuation=True) if splits_words else None
    )
    return encoding, encoding.vocabularies(wanted)


def _for_finetuning(work: WorkFolder, parent: ModelFolder, augment: bool) -> tuple[Encoding, Vocabularies]:
    own, prefixes = Encoding(work, work.path), finetuning_prefixes(work, parent)
    _require_spellable(own, parent)
    is_same = own.origin() and Vocabularies.digest(own.vocabulary_folder) == Vocabularies.digest(parent.path)
    config = parent.config
    is_plain = config.framing == Framing() and not config.source_normalizer.replacements
    if is_same and is_plain and prefixes == work.corpus.prefixes and not augment:
        return own, parent.vocabularies
    name = "finetuning-augmented" if augment else "finetuning"
    encoding = _borrowing(
        work, name if is_plain else f"{name}-framed", parent.path, parent.vocabularies, prefixes, augment
    )
    return replace(encoding, parent=None if is_plain else config), parent.vocabularies


def finetuning_prefixes(work: WorkFolder, parent: ModelFolder) -> dict[str, str]:
    """For each direction, the parent's own prefix if it has one."""
    corpus = work.corpus
    directions = corpus.directions or [(corpus.source_lang or "", corpus.target_lang or "")]
    known = {f"{source}-{target}".lower(): parent.config.prefix_for(source, target) for source, target in directions}
    tags = {} if parent.config.framing.languages else corpus.prefixes
    return tags | {direction: prefix for direction, prefix in known.items() if prefix}


def _require_spellable(own: Encoding, parent: ModelFolder) -> None:
    if own.task.family != "translation":
        return
    sample = [example for example, _ in islice(own.examples("train"), 1000)]
    for side, vocabulary in enumerate((parent.vocabularies.source, parent.vocabularies.target)):
        ids = vocabulary.encode_joined([example[side] for example in sample])
        is_subword = not isinstance(vocabulary, ListVocabulary)
        is_lowercase = (parent.config.source_normalizer, parent.config.target_normalizer)[side].lowercase
        if is_subword and is_lowercase and vocabulary.lacks("T") and any(e[side] != e[side].lower() for e in sample):
            raise NmtkitError(f"{parent.path.name} knows only lower case; give preprocess --lowercase")
        if is_subword and (unknown := ids == vocabulary.specials.unk).sum() > _MOST_UNKNOWN * len(ids):
            raise NmtkitError(
                f"{parent.path.name} cannot spell this corpus: {unknown.mean():.0%} of the "
                f"{('source', 'target')[side]} tokens are unknown to it; start from a model for its languages"
            )


def _borrowing(
    work: WorkFolder, name: str, home: Path, vocabularies: Vocabularies, prefixes: dict[str, str] | None, augment: bool
) -> Encoding:
    """A variant with the vocabulary that is stored in `home`."""
    particulars = Vocabularies.digest(home) + "".join((prefixes or {}).values())
    encoding = replace(_variant(work, name, particulars), prefixes=prefixes, augment=augment)
    if encoding.origin() is None:
        encoding.adopt(vocabularies, chosen=False)
    return encoding


def _for_vectors(work: WorkFolder, path: str) -> tuple[Encoding, Vocabularies, WordVectors]:
    own = Encoding(work, work.path)
    if _was_chosen(own) and isinstance((chosen := own.vocabularies()).source, ListVocabulary):
        return own, chosen, read_vectors(path, keep=_tokens(chosen))
    every_unit = VocabularyOptions("char" if own.task.symbols else "word")
    spare = _SPARE_VECTORS if own.task.family == "classification" else 0
    vectors = read_vectors(path, keep=_tokens(own.learn_only(every_unit)), first=spare)
    encoding = _variant(work, "vectors", "\n".join(vectors.words))
    fitted = encoding.vocabularies(replace(every_unit, min_freq=2), known=vectors.index.keys())
    return encoding, fitted, vectors


def _was_chosen(encoding: Encoding) -> bool:
    origin = encoding.origin()
    return origin is not None and origin.chosen


def _variant(work: WorkFolder, name: str, particulars: str = "") -> Encoding:
    tag = hashlib.sha256(particulars.encode()).hexdigest()[:12]
    return Encoding(work, work.path / "variants" / (f"{name}-{tag}" if particulars else name))


def _tokens(vocabularies: Vocabularies) -> set[str]:
    sides = (vocabularies.source, vocabularies.target)
    return {side.token(index) for side in sides for index in range(len(side))}
