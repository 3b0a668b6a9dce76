"""How to read a table whose columns or labels are not the usual ones."""

from dataclasses import dataclass

from nmtkit.inputs.settings import option


@dataclass(frozen=True)
class TableOptions:
    text_column: str | None = option(None, "The text's or premise's column.", "--text-column", "--premise-column")
    pair_column: str | None = option(None, "The hypothesis's column.", "--pair-column", "--hypothesis-column")
    label_column: str | None = option(None, "The label's column. Columns are names, or numbers from 1.")
    label_map: dict[str, str] = option(
        {}, "Rename labels: 0=entailment,1=neutral,2=contradiction.", metavar="OLD=NEW,..."
    )
