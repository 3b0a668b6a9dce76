"""How a file is to be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Request:
    name: str
    target_lang: str | None = None
    columns: Sequence[str] = ()
    encoding: str = "utf-8"
    output_name: str = ""
    anchors: Literal["linked", "html", "attribute"] = "linked"
    """Which headings keep their old anchor: those that the file links to, or all, in one of two spellings."""
