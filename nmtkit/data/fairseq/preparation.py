"""Rebuilding the steps from raw text to a fairseq model's ids: lower case, Moses, subwords and the dictionary."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nmtkit.data.fairseq.dictionary import Dictionary
from nmtkit.data.options import DictionaryOptions
from nmtkit.errors import NmtkitError
from nmtkit.text.bpe import CONTINUES, Codes
from nmtkit.text.dictionary_vocabulary import SPECIALS, STARTS, DictionaryVocabulary
from nmtkit.text.moses import Moses, MosesVocabulary
from nmtkit.text.normalize import Normalizer
from nmtkit.text.vocabulary import SubwordVocabulary, Vocabularies, Vocabulary

log = logging.getLogger(__name__)

_USUAL_NAMES = ("*.model", "*.spm", "*code", "*codes", "*codes.*")
_COMPARED_TOKENS = 2000
_LEAST_FIT = 0.9  # the rest may be tags and placeholders


@dataclass(frozen=True)
class Subwords:
    """A file that splits words: BPE codes, or a SentencePiece model."""

    path: Path
    content: Codes | SubwordVocabulary

    @classmethod
    def read(cls, path: Path, is_sentencepiece: bool) -> "Subwords":
        from nmtkit.text.sentencepiece_file import read_sentencepiece

        return cls(path, read_sentencepiece(path) if is_sentencepiece else Codes.read(path))

    def fit(self, dictionary: Dictionary) -> float:
        """The share of its commonest tokens that this can make. Single characters would fit anything."""
        own = self.content
        pieces = own.pieces() if isinstance(own, Codes) else set(own.spell_ids(range(len(own))))
        common = [token for token, _ in dictionary.entries[:_COMPARED_TOKENS] if not token.startswith("madeupword")]
        common = [token for token in common if len(token.removesuffix(CONTINUES)) > 1] or common
        return sum(token in pieces for token in common) / max(1, len(common))


@dataclass(frozen=True)
class Side:
    language: str
    dictionary: Dictionary
    subwords: Subwords | None
    moses: Moses | None

    @cached_property
    def normalizer(self) -> Normalizer:
        return Normalizer(lowercase=self.dictionary.is_lowercase)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return MosesVocabulary(self._numbering, self.moses) if self.moses else self._numbering

    @cached_property
    def _numbering(self) -> Vocabulary:
        content = self.subwords.content if self.subwords else None
        if isinstance(content, SubwordVocabulary):
            return SubwordVocabulary(content.model, SPECIALS, self.dictionary.tokens)
        return DictionaryVocabulary(self.dictionary.tokens, content)

    def announce(self) -> None:
        """These are partly inferred, so the user must see them."""
        steps = {"lower case": self.normalizer.lowercase, "Moses tokenising": self.moses}
        taken = [name for name, is_taken in steps.items() if is_taken]
        taken += [f"subwords from {self.subwords.path}"] if self.subwords else []
        log.info(f"{self.language}: {', '.join([*taken, f'{len(self.vocabulary):,} tokens'])}")
        if not self.subwords and isinstance(own := self._numbering, DictionaryVocabulary) and own.mark:
            flag = "--spm" if own.mark == STARTS else "--bpe-codes"
            log.warning(f"without {flag}, words are split by guessing from the dictionary, which costs some quality")


@dataclass(frozen=True)
class Preparation:
    source: Side
    target: Side

    @classmethod
    def find(
        cls, folder: Path, languages: Sequence[str], options: DictionaryOptions, nearby: Iterable[Path] = ()
    ) -> "Preparation":
        """For the dictionaries in `folder`. Subwords that are not given are looked for there, and among `nearby`."""
        dictionaries = [Dictionary.read(folder / f"dict.{language}.txt") for language in languages]
        given = [Subwords.read(Path(p), True) for p in options.spm]
        given += [Subwords.read(Path(p), False) for p in options.bpe_codes]
        for each in given:
            if (fit := max(map(each.fit, dictionaries))) < _LEAST_FIT:
                raise NmtkitError(f"{each.path} did not make the tokens of {folder}: it has only {fit:.0%} of them")
        candidates = given or _readable([*nearby, *subword_files(folder)])
        sides = []
        for language, dictionary in zip(languages, dictionaries, strict=True):
            fitting = [each for each in candidates if each.fit(dictionary) >= _LEAST_FIT]
            subwords = max(fitting, key=lambda each: each.fit(dictionary), default=None)
            has_moses = dictionary.is_tokenised if options.tokenizer is None else options.tokenizer == "moses"
            sides.append(Side(language, dictionary, subwords, dictionary.moses(language) if has_moses else None))
        return cls(*sides)

    @property
    def has_one_dictionary(self) -> bool:
        return self.source.dictionary.tokens == self.target.dictionary.tokens

    @cached_property
    def vocabularies(self) -> Vocabularies:
        source, target = self.source, self.target
        is_joined = self.has_one_dictionary and not (source.moses or target.moses)  # its rules depend on the language
        return Vocabularies(source.vocabulary, source.vocabulary if is_joined else target.vocabulary)

    def announce(self) -> None:
        self.source.announce()
        self.target.announce()


def subword_files(folder: Path) -> list[Path]:
    return sorted({path for pattern in _USUAL_NAMES for path in folder.glob(pattern)})


def _readable(paths: Iterable[Path]) -> list[Subwords]:
    found = []
    for path in filter(Path.is_file, dict.fromkeys(paths)):
        with suppress(NmtkitError):
            found.append(Subwords.read(path, path.suffix in (".model", ".spm")))
    return found
