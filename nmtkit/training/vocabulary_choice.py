"""Which vocabulary a run trains with: the work folder's own, or a variant that lives beside it."""

import hashlib
from dataclasses import replace

from nmtkit import settings
from nmtkit.convert.vectors import WordVectors, read_vectors
from nmtkit.data.workfolder import WorkFolder
from nmtkit.registry import ARCHITECTURES
from nmtkit.store import ModelFolder
from nmtkit.tasks.encoding import Encoding
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import ListVocabulary, Vocabularies

_SPARE_VECTORS = 30_000  # common words that a classifier keeps, for text that it meets later


def for_architecture(work: WorkFolder, arch: str) -> tuple[Encoding, Vocabularies]:
    own = Encoding(work, work.path)
    wanted = settings.update(own.task.default_vocabulary, ARCHITECTURES[arch].vocabulary)
    is_usual = wanted == own.task.default_vocabulary
    encoding = own if is_usual or _was_chosen(own) else _variant(work, arch)
    return encoding, encoding.vocabularies(wanted)


def for_finetuning(work: WorkFolder, parent: ModelFolder) -> tuple[Encoding, Vocabularies]:
    own, digest = Encoding(work, work.path), Vocabularies.digest(parent.path)
    prefix = parent.config.prefix_for(work.corpus.source_lang, work.corpus.target_lang) or ""
    if not prefix and own.origin() and Vocabularies.digest(own.vocabulary_folder) == digest:
        return own, parent.vocabularies
    encoding = replace(_variant(work, "finetuning", digest + prefix), source_prefix=prefix)
    if encoding.origin() is None:
        encoding.adopt(parent.vocabularies, chosen=False)
    return encoding, parent.vocabularies


def for_vectors(work: WorkFolder, path: str) -> tuple[Encoding, Vocabularies, WordVectors]:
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
