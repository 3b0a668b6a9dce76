"""From a line of input to the token sequences that a translation model reads."""

import logging
from dataclasses import dataclass

from nmtkit.errors import NmtkitError, UsageError, excerpt
from nmtkit.inputs import limits
from nmtkit.store.folder import ModelFolder
from nmtkit.text import chinese
from nmtkit.text.languages import is_traditional
from nmtkit.text.scripts import scripts_in
from nmtkit.text.sentences import split_to_fit

log = logging.getLogger(__name__)

_FOREIGN_SHARE = 0.3  # of a sentence's letters; a lone foreign name is no cause for a warning


@dataclass(frozen=True)
class Segment:
    """A sentence, or a piece of an overlong one."""

    text: str
    tokens: list[int]
    max_length: int
    warnings: tuple[str, ...] = ()


class SourceReader:
    banned: tuple[int, ...] = ()
    """Tokens that are no part of any translation."""

    def __init__(
        self,
        folder: ModelFolder,
        source_lang: str | None = None,
        target_lang: str | None = None,
        source_prefix: str | None = None,
    ) -> None:
        self.folder, self._config = folder, folder.config
        self._vocabulary = folder.vocabularies.source
        asked = source_lang, target_lang
        own = source_lang or self._config.source_lang, target_lang or self._config.target_lang
        self.source_lang, self.target_lang = own if source_prefix is not None else self._config.direction_for(*asked)
        self.frame = self._config.framing.frame(self.source_lang, self.target_lang)
        self.writes_traditional = is_traditional(target_lang or "") and not is_traditional(
            self._config.target_lang or ""
        )
        self._is_untold = source_prefix is None and bool(self._config.prefixes) and not self.target_lang
        self._is_guessed = source_prefix is None and not any(asked) and len(self._config.directions) > 1
        self._prefix = source_prefix or ("" if self._is_untold or source_prefix == "" else self._find_prefix())
        if self._prefix and source_prefix is None and f"en-{self.target_lang}" in self._config.prefixes:
            self.source_lang = self.source_lang or "en"  # as T5's prefixes say
        self.written_lang = target_lang if self.writes_traditional else self.target_lang
        if self._prefix.endswith(("<<", ":")):
            self._prefix += " "
        self._prefix_length = len(self._vocabulary.encode(self._prefix.strip()))

    @property
    def lenpen(self) -> float:
        return self._config.length_penalties.get(f"{self.source_lang}-{self.target_lang}".lower(), 1.0)

    def as_written(self, text: str) -> str:
        """A model's output, in the script that was asked for."""
        return chinese.traditional(text, taiwan=True) if self.writes_traditional else text

    def warn_if_untold(self) -> None:
        if self._is_untold:
            log.warning("this model is told its task by a prefix; give -s and -t, or --source-prefix")
        elif self._is_guessed:
            log.warning(f"translating {self.source_lang} to {self.target_lang}; -s and -t choose another direction")

    def _find_prefix(self) -> str:
        config, source, target = self._config, self.source_lang, self.target_lang
        if not config.prefixes:
            return ""
        if (prefix := config.prefix_for(source, target)) is None:
            known = ", ".join(config.prefixes)
            raise UsageError(f"the model has prefixes for {known}, not {source}-{target}; give --source-prefix")
        return prefix

    def fitting(self, sentence: str) -> tuple[list[str], tuple[str, ...]]:
        """The sentence, or its pieces and a warning if it is longer than the model is reliable for."""

        def tokens(text: str) -> int:
            return len(self._vocabulary.encode(self._config.source_normalizer(text))) + 1

        if len(sentence.encode()) + 2 < self._config.longest or tokens(sentence) <= self._config.longest:
            return [sentence], ()
        pieces = split_to_fit(sentence, lambda text: tokens(text) <= self._config.longest)
        return pieces, (f"a sentence of {tokens(sentence)} tokens is translated in {len(pieces)} pieces",)

    def whole(self, line: str, number: int) -> list[int]:
        tokens = self._encode(self._config.source_normalizer(line))
        if len(tokens) > limits.SEQUENCE_TOKENS:
            raise NmtkitError(f"line {number + 1}: {len(tokens)} tokens is past the limit of {limits.SEQUENCE_TOKENS}")
        return tokens

    def spell(self, segment: Segment) -> list[str]:
        """The tokens after the prefix, as text."""
        spelt = self._vocabulary.spell(self._prefixed(segment.text))[self._prefix_length :]
        return [*spelt, self._vocabulary.token(self._vocabulary.specials.eos)]

    def _prefixed(self, text: str) -> str:
        return self._prefix + text.removeprefix(self._prefix)

    def _encode(self, text: str) -> list[int]:
        text, vocabulary = self._prefixed(text), self._vocabulary
        is_spaced = 12 * text.count(" ") > len(text) and text.isprintable() and "  " not in f" {text} "
        ids = (vocabulary.encode_words if is_spaced else vocabulary.encode)(text)
        return [*self.frame.opening, *ids, vocabulary.specials.eos, *self.frame.closing]

    def segment(self, text: str, is_led: bool = False) -> Segment:
        """Only a language model can be led."""
        text = self._config.source_normalizer(text)
        tokens = self._encode(text)
        if len(tokens) > limits.SEQUENCE_TOKENS:
            raise UsageError(f"the source prefix takes a sentence past the limit of {limits.SEQUENCE_TOKENS} tokens")
        max_length = min(round(self._config.length_ratio * len(tokens)) + 10, limits.SEQUENCE_TOKENS - 1)
        warnings = (self._unknown(text),) if self._vocabulary.specials.unk in tokens else ()
        return Segment(text, tokens, max_length, warnings)

    def _unknown(self, text: str) -> str:
        spelt = zip(self._vocabulary.spell(text), self._vocabulary.encode(text), strict=True)
        unknown = dict.fromkeys(piece for piece, index in spelt if index == self._vocabulary.specials.unk)
        return f"the model does not know {excerpt(' '.join(unknown), 80)}"

    def foreign_scripts(self, sentence: str) -> tuple[str, ...]:
        known = self._config.scripts
        if not known or (sentence.isascii() and "LATIN" in known):
            return ()
        foreign = [script for script in scripts_in([sentence], _FOREIGN_SHARE) if script not in known]
        names = ["Chinese (CJK)" if script == "CJK" else script.title() for script in foreign]
        return tuple(f"a sentence is in {name} script, which this model was not trained to read" for name in names)
