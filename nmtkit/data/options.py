"""How to read a table whose columns or labels are not the usual ones, and fairseq's dictionaries."""

from dataclasses import dataclass
from typing import Literal

from nmtkit.inputs.settings import option


@dataclass(frozen=True)
class TableOptions:
    text_column: str | None = option(None, "The text's or premise's column.", "--text-column", "--premise-column")
    pair_column: str | None = option(None, "The hypothesis's column.", "--pair-column", "--hypothesis-column")
    label_column: str | None = option(None, "The label's column. Columns are names, or numbers from 1.")
    label_map: dict[str, str] = option(
        {}, "Rename labels: 0=entailment,1=neutral,2=contradiction.", metavar="OLD=NEW,..."
    )


@dataclass(frozen=True)
class DictionaryOptions:
    source_lang: str | None = option(
        None, "The source language of fairseq's data.", "--source-lang", "-s", metavar="CODE"
    )
    target_lang: str | None = option(
        None, "The target language of fairseq's data.", "--target-lang", "-t", metavar="CODE"
    )
    spm: tuple[str, ...] = option(
        (),
        "The SentencePiece model that split fairseq's data. Repeatable.",
        "--spm",
        "--sentencepiece-model",
        metavar="FILE",
    )
    bpe_codes: tuple[str, ...] = option((), "The BPE codes that split fairseq's data. Repeatable.", metavar="FILE")
    tokenizer: Literal["moses", "space"] | None = option(
        None, "What split fairseq's data into words. Default: as its dictionaries show."
    )
