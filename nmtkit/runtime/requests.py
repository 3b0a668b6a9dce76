"""Turning a user's phrases and limits into rules on one model's tokens."""

import secrets
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nmtkit.errors import UsageError, excerpt
from nmtkit.inputs import limits
from nmtkit.runtime.options import SearchOptions
from nmtkit.search import constraints
from nmtkit.search.base import Constraint, Request
from nmtkit.search.phrases import RequiredPhrases
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.protocols import Ints, Tokens
from nmtkit.text.chinese import is_han
from nmtkit.text.glossary import Glossary


class RequestMaker:
    def __init__(self, options: SearchOptions, folder: ModelFolder) -> None:
        self._options, self._config = options, folder.config
        self._vocabulary = folder.vocabularies.target
        self._eos = self._vocabulary.specials.eos
        self._backwards = folder.config.writes_backwards
        self._seed = secrets.randbits(63) if options.seed is None else options.seed
        if self._backwards and options.target_prefix:
            raise UsageError("a right-to-left model cannot be given --target-prefix")
        self._prefix = self._phrase(options.target_prefix) if options.target_prefix else []
        self._required = list(map(self._inner_phrase, options.require))
        self._glossary = Glossary(options.glossary, folder.config.source_normalizer)
        self._constraints = tuple(self._rules())

    @property
    def makes_plain_requests(self) -> bool:
        """Whether all their rules are data."""
        return not (self._required or self._options.glossary) and constraints.as_data(self._constraints) is not None

    def request(
        self, text: str, source: Tokens, max_length: int, identity: Sequence[int], opens_line: bool = True
    ) -> Request:
        """`identity` tells requests apart, so that each samples differently."""
        if not (self._required or self._glossary or self._prefix):
            max_length = self._options.max_len or max(self._options.min_len, max_length)
            return Request(source, self._fitting(source, max_length), self._constraints, None, (self._seed, *identity))
        phrases = [
            *self._required,
            *map(self._inner_phrase, dict.fromkeys(term.translation for term in self._glossary.find(text))),
        ]
        prefix = self._prefix if opens_line else []
        max_length = self._options.max_len or max(
            self._options.min_len, max_length + len(prefix) + sum(map(len, phrases))
        )
        max_length = self._fitting(source, max_length)
        if len(prefix) > max_length:
            raise UsageError(f"--target-prefix has {len(prefix)} tokens, more than --max-len allows")
        rules = (*self._constraints, constraints.ForcedPrefix(prefix)) if prefix else self._constraints
        required = RequiredPhrases(phrases, self._eos, max_length, word_parts=self._word_parts) if phrases else None
        return Request(source, max_length, rules, required, (self._seed, *identity))

    def _fitting(self, source: Tokens, max_length: int) -> int:
        """A language model writes in the same sequence that it reads."""
        return min(max_length, limits.SEQUENCE_TOKENS - len(source)) if self._config.chat else max_length

    def _rules(self) -> list[Constraint]:
        options = self._options
        rules: list[Constraint] = []
        if options.min_len:
            rules.append(constraints.MinimumLength(options.min_len, self._eos))
        if options.no_repeat_ngram_size:
            rules.append(constraints.NoRepeatedNgram(options.no_repeat_ngram_size))
        if options.repetition_penalty != 1:
            rules.append(constraints.RepetitionPenalty(options.repetition_penalty))
        if options.ban:
            spellings = {s for text in options.ban for s in (text, text[:1].upper() + text[1:])}
            phrases = [self._config.target_normalizer(text) for text in sorted(spellings)]
            if self._backwards:
                raise UsageError("a right-to-left model cannot be given --ban")
            rules.append(constraints.BannedText([p for p in phrases if p], self._vocabulary))
        return rules

    def _inner_phrase(self, text: str) -> list[int]:
        """A byte-level tokenizer does not give a word its space by itself."""
        return self._phrase(text, " " if self._config.chat and not is_han(text.strip()[:1] or " ") else "")

    def _phrase(self, text: str, space: str = "") -> list[int]:
        normalized = self._config.target_normalizer(text)
        ids = self._vocabulary.encode(normalized and space + normalized)
        if ids[1:] and is_han(normalized[0]) and self._vocabulary.token(ids[0]) == "▁":
            ids = ids[1:]  # Chinese needs no space before it
        if not ids or self._vocabulary.specials.unk in ids:
            raise UsageError(f"the model's vocabulary cannot spell {excerpt(text)}")
        return ids[::-1] if self._backwards else ids

    @cached_property
    def _word_parts(self) -> Ints | None:
        tokens = [self._vocabulary.token(index) for index in range(len(self._vocabulary))]
        if self._backwards or not any(token.startswith("▁") for token in tokens):
            return None
        return np.flatnonzero([token[0].isalnum() and not is_han(token[0]) for token in tokens])
