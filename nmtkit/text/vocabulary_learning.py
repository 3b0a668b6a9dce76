"""Learning a vocabulary from a stream of text, in bounded memory."""

import io
import random
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import sentencepiece

from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.tensors.protocols import Specials
from nmtkit.text.options import SPECIAL_TOKENS, VocabularyOptions
from nmtkit.text.vocabulary import ListVocabulary, SubwordVocabulary, Vocabulary, split_units

_SAMPLE_CHARACTERS = 30_000_000
_COUNTED_TYPES = 3_000_000
_BYTES = 256
_ALPHABET_ALLOWANCE = 200  # characters that an automatic size already has room for


def learn_vocabulary(
    texts: Iterable[str], options: VocabularyOptions, symbols: Sequence[str] = (), known: Collection[str] = ()
) -> Vocabulary:
    """`symbols` are always listed; `known` words, which have vectors, need no `min_freq`."""
    if options.type in ("bpe", "unigram"):
        return _learn_subwords(texts, options, symbols)
    counts = _count(texts, options.type)
    ranked = sorted(counts, key=lambda token: (-counts[token], token))
    tokens = [*symbols, *(t for t in ranked if (counts[t] >= options.min_freq or t in known) and t not in symbols)]
    tokens += sorted(set(known) - set(tokens))
    size = (options.size or limits.VOCABULARY) - len(SPECIAL_TOKENS)
    return ListVocabulary("word" if options.type == "word" else "char", tokens[: max(size, len(symbols))])


def _count(texts: Iterable[str], unit: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(split_units(text, unit))
        if len(counts) > _COUNTED_TYPES:
            counts = Counter(dict(counts.most_common(_COUNTED_TYPES // 2)))
    return counts


def _sample(texts: Iterable[str], seed: int) -> tuple[list[str], int]:
    """An even sample of bounded size, and the number of characters in the whole stream."""
    generator = random.Random(seed)
    sample: list[str] = []
    rate, held, total = 1.0, 0, 0
    for text in texts:
        total += len(text)
        if generator.random() < rate:
            sample += text.split("\n")
            held += len(text)
        if held > _SAMPLE_CHARACTERS:
            sample = [kept for kept in sample if generator.random() < 0.5]
            rate, held = rate / 2, sum(map(len, sample))
    return sample, total


def _automatic_size(characters: int, alphabet: int) -> int:
    """4,000 pieces for a corpus like Multi30k, 15,000 for a million pairs, and 32,000 for ten million."""
    scale = characters / 4e6
    pieces = min(32_000, max(500, round(8 * min(scale ** (1 / 2), scale ** (1 / 3))) * 500))
    return pieces + max(0, alphabet - _ALPHABET_ALLOWANCE)


def _learn_subwords(texts: Iterable[str], options: VocabularyOptions, symbols: Sequence[str]) -> Vocabulary:
    sample, characters = _sample(texts, options.seed)
    alphabet = Counter("".join(sample))
    # The rarest characters are left to byte fallback, which the model thereby learns to use.
    common = sum(count for count in alphabet.values() if count >= options.min_freq)
    coverage = max(0.98, min(0.99995, common / max(1, alphabet.total())))
    size = options.size or _automatic_size(characters, len(alphabet))
    model, specials = io.BytesIO(), Specials()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sample),
            model_writer=model,
            model_type=options.type,
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=coverage,
            byte_fallback=True,
            user_defined_symbols=[f"▁{symbol}" for symbol in symbols],
            split_digits=True,  # so that any number can be copied
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            max_sentence_length=1 << 16,
            pad_id=specials.pad,
            unk_id=specials.unk,
            bos_id=specials.bos,
            eos_id=specials.eos,
            num_threads=4,  # fixed, as the result of unigram training depends on it
            minloglevel=2,
        )
    except (RuntimeError, ValueError) as error:
        needed = len(alphabet) + _BYTES + len(SPECIAL_TOKENS) + 1
        cause = f"its characters and the bytes alone need --size {needed}" if size < needed else error
        raise NmtkitError(f"cannot learn {size} subwords from this text: {cause}") from error
    return SubwordVocabulary(model.getvalue(), specials)
