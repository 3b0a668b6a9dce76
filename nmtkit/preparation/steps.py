"""The steps from raw text to shards, as functions."""

import glob
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from nmtkit import files
from nmtkit.data.corpora import CorpusFile
from nmtkit.data.pairs.base import Languages, Pair
from nmtkit.data.shards import Manifest
from nmtkit.data.workfolder import WorkFolder
from nmtkit.errors import UsageError
from nmtkit.inputs import settings
from nmtkit.preparation import preprocessing
from nmtkit.preparation.encoding import Encoding
from nmtkit.runtime.loading import LoadedModel, find_model
from nmtkit.store.folder import WEIGHTS
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.text.vocabulary import Vocabularies

_SCORED_CHARACTERS = 1000  # so that no text passes the limit on tokens

Corpora = files.PathLike | Sequence[files.PathLike]


def preprocess(
    train: Corpora,
    destdir: files.PathLike,
    valid: Corpora | None = None,
    test: Corpora | None = None,
    **options: Any,
) -> preprocessing.Summary:
    """Clean corpora into a work folder. `options` are the fields of `PreprocessOptions`."""
    chosen = settings.create(PreprocessOptions, options)
    given = {"train": train, "valid": valid, "test": test, "synthetic": chosen.synthetic}
    inputs = {name: _corpus_files(corpora or ()) for name, corpora in given.items()}
    if not inputs["train"]:
        raise UsageError("--train is empty")
    scorer = _scorer(chosen.clean_model) if chosen.clean_model else None
    return preprocessing.preprocess(inputs, Path(destdir), chosen, scorer)


def _corpus_files(corpora: Corpora) -> list[CorpusFile]:
    names = [corpora] if isinstance(corpora, (str, os.PathLike)) else corpora
    return [CorpusFile.parse(part) for name in names for part in _listed(str(name))]


def _listed(name: str) -> list[str]:
    """fairseq parts several prefixes with commas. A file's own name may have them too."""

    def is_there(path: str) -> bool:
        return bool(path) and (os.path.exists(path) or bool(glob.glob(f"{glob.escape(path)}.*")))

    return name.split(",") if "," in name and not is_there(name) and is_there(name.split(",")[0]) else [name]


def _scorer(model: str) -> Callable[[Sequence[Pair], Languages], list[float]]:
    from nmtkit.translation.translator import Translator

    loaded = LoadedModel(find_model(model, "translation"))
    translator = cache(lambda source, target: Translator(loaded, source_lang=source, target_lang=target))

    def score(pairs: Sequence[Pair], languages: Languages) -> list[float]:
        shortened = ([text[:_SCORED_CHARACTERS] for text in pair] for pair in pairs)
        return [found.score for found in translator(*languages).score(shortened, lenpen=1)]

    return score


def build_vocab(work: files.PathLike, vocab_from: files.PathLike | None = None, **options: Any) -> Vocabularies:
    """Learn a vocabulary, or take a model's or SentencePiece's. `options` are the fields of `VocabularyOptions`."""
    encoding = Encoding(WorkFolder.open(work), Path(work))
    if vocab_from is None:
        return encoding.learn(settings.update(encoding.task.default_vocabulary, options), chosen=True)
    if options.keys() - {"seed"}:
        raise UsageError("--vocab-from takes a vocabulary as it is, so other options do not apply")
    vocabularies = _vocabularies_of(vocab_from)
    encoding.adopt(vocabularies, chosen=True)
    return vocabularies


def _vocabularies_of(name: files.PathLike) -> Vocabularies:
    path = Path(name)
    is_missing = path.suffix in (".model", ".spm") and not path.exists()  # and no name on the hub
    if is_missing or (path.is_file() and path.name != WEIGHTS):
        from nmtkit.text.sentencepiece_file import read_sentencepiece

        joined = read_sentencepiece(path)
        return Vocabularies(joined, joined)
    return find_model(name).vocabularies


def binarize(work: files.PathLike) -> Manifest:
    encoding = Encoding(WorkFolder.open(work), Path(work))
    return encoding.binarize(encoding.vocabularies()).manifest
