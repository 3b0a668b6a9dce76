"""From a line of input to the token sequences that a translation model reads."""

import logging
from dataclasses import dataclass

from nmtkit import limits
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.store import ModelFolder
from nmtkit.text.scripts import scripts_in
from nmtkit.text.sentences import split_sentences, split_to_fit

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
    def __init__(
        self,
        folder: ModelFolder,
        source_lang: str | None = None,
        target_lang: str | None = None,
        source_prefix: str | None = None,
    ) -> None:
        self.folder, self._config = folder, folder.config
        self._vocabulary = folder.vocabularies.source
        self.source_lang, self.target_lang = (
            source_lang or self._config.source_lang,
            target_lang or self._config.target_lang,
        )
        # An imported model's prefixes can name more languages than its own description does.
        if source_prefix is None and (self._config.directions or not self._config.prefixes):
            self.source_lang, self.target_lang = self._config.direction_for(source_lang, target_lang)
        self._prefix = self._find_prefix() if source_prefix is None else source_prefix
        if self._prefix.endswith(("<<", ":")):
            self._prefix += " "
        self._prefix_length = len(self._vocabulary.encode(self._prefix.strip()))

    @property
    def direction(self) -> str:
        return f"{self.source_lang}-{self.target_lang}".lower()

    def _find_prefix(self) -> str:
        config, source, target = self._config, self.source_lang, self.target_lang
        if not config.prefixes:
            return ""
        if not (source or target):
            log.warning("this model is told its task by a prefix; give -s and -t, or --source-prefix")
            return ""
        if (prefix := config.prefix_for(source, target)) is None:
            known = ", ".join(config.prefixes)
            raise UsageError(f"the model has prefixes for {known}, not {source}-{target}; give --source-prefix")
        return prefix

    def segments(self, line: str, whole: bool) -> list[Segment]:
        """A line's sentences, or with `whole` the line itself; in pieces if that is too long."""
        # Sentences are found before normalising, which may take away the capitals that mark them.
        sentences = [line] if whole else split_sentences(" ".join(line.split()), self.source_lang)
        longest = self._config.longest
        segments = []
        for sentence in filter(None, map(self._config.source_normalizer, sentences)):
            tokens, warnings = self._encode(sentence), self._foreign_scripts(sentence)
            if len(tokens) <= longest + self._prefix_length:
                segments.append(self._segment(sentence, tokens, warnings))
                continue
            pieces = split_to_fit(sentence, lambda text: len(self._vocabulary.encode(text)) < longest)
            warnings += (f"a sentence of {len(tokens)} tokens is translated in {len(pieces)} pieces",)
            segments += [self._segment(piece, self._encode(piece), warnings) for piece in pieces]
        return segments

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
        return [*self._vocabulary.encode(self._prefixed(text)), self._vocabulary.specials.eos]

    def _segment(self, text: str, tokens: list[int], warnings: tuple[str, ...]) -> Segment:
        if len(tokens) > limits.SEQUENCE_TOKENS:
            raise UsageError(f"the source prefix takes a sentence past the limit of {limits.SEQUENCE_TOKENS} tokens")
        max_length = min(round(self._config.length_ratio * len(tokens)) + 10, limits.SEQUENCE_TOKENS - 1)
        return Segment(text, tokens, max_length, warnings)

    def _foreign_scripts(self, sentence: str) -> tuple[str, ...]:
        known = self._config.scripts
        if not known or (sentence.isascii() and "LATIN" in known):
            return ()
        foreign = [script for script in scripts_in([sentence], _FOREIGN_SHARE) if script not in known]
        names = ["Chinese (CJK)" if script == "CJK" else script.title() for script in foreign]
        return tuple(f"a sentence is in {name} script, which this model was not trained to read" for name in names)
