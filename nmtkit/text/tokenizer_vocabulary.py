"""A pretrained model's `tokenizer.json`, as the `tokenizers` library reads it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tokenizers

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.tensors.protocols import Specials, Tokens
from nmtkit.text.vocabulary_base import Stored, Vocabulary

# A plain install brings 1.x, but transformers holds the library at 0.x, and the two share no way to encode.
_IS_BEFORE_1 = tokenizers.__version__.startswith("0.")
_AS_TEXT = {} if _IS_BEFORE_1 else {"encode_special_tokens": True, "padding": None, "truncation": None}


class TokenizerVocabulary(Vocabulary):
    def __init__(self, description: str, specials: Specials) -> None:
        self.specials, self._description = specials, description
        self._tokenizer = parse_tokenizer(description)
        self._encode_batch = self._tokenizer.encode_batch_fast if _IS_BEFORE_1 else self._tokenizer.encode_batch
        self._size = self._tokenizer.get_vocab_size()

    def __len__(self) -> int:
        return self._size

    def encode(self, text: str) -> list[int]:
        return self._as_text(self._tokenizer.encode(text, add_special_tokens=False, **_AS_TEXT).ids)

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._as_text(each.ids) for each in self._encode_batch(texts, add_special_tokens=False, **_AS_TEXT)]

    def encode_examples(self, examples: Sequence[Sequence[str]]) -> list[list[list[int]]]:
        """In the model's own frame, such as [CLS] a [SEP] and b [SEP]."""
        found = self._encode_batch([tuple(texts) if texts[1:] else texts[0] for texts in examples], **_AS_TEXT)
        framed = []
        for texts, each in zip(examples, found, strict=True):
            ids = each.ids
            # Only a model with segments needs to know where the second text starts.
            cut = min(each.type_ids.count(0), len(ids) - 1)
            framed.append([ids[:cut], ids[cut:]] if texts[1:] else [ids])
        return framed

    def decode(self, ids: Tokens) -> str:
        return str(self._tokenizer.decode(list(ids)))

    def token(self, index: int) -> str:
        return self._tokenizer.id_to_token(index) or ""

    def save(self, folder: Path, name: str) -> None:
        files.write_bytes(folder / f"{name}.tokenizer.json", self._description.encode())
        self._write(folder, name, Stored("tokenizer", self.specials))

    def _as_text(self, ids: list[int]) -> list[int]:
        """A unigram model finds </s> in a text even when it is told not to."""
        specials = self.specials
        return [specials.unk if index in (specials.eos, specials.pad) else index for index in ids]


def parse_tokenizer(description: str) -> Any:
    try:
        tokenizer: Any = tokenizers.Tokenizer.from_str(description)
        if not _IS_BEFORE_1:
            return tokenizer.compile()
    except Exception as error:  # the library raises nothing narrower
        raise NmtkitError(f"damaged tokenizer.json ({error})") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer
