"""What a user can ask of a poem."""

from dataclasses import dataclass
from typing import Literal

from nmtkit import limits, settings
from nmtkit.errors import UsageError
from nmtkit.runtime.options import SearchOptions
from nmtkit.settings import option, option_like

FormName = Literal["wujue", "qijue", "wulv", "qilv", "free"]
HeadSpacing = Literal["couplet", "line"]


@dataclass(frozen=True)
class PoemOptions:
    acrostic: str = option("", "Characters to begin the couplets or lines with.", metavar="HEADS")
    heads: HeadSpacing | None = option(None, "Default: couplet, if the heads fit.")
    start: str = option("", "Opening words to continue.")
    prefix: str = option("", "A title or lines that set the mood; not printed.")
    form: FormName | None = option(None, "Default: five characters a line.")
    rhyme: str = option("", "Rhyme with this character.", metavar="CHAR")
    count: int = option(1, "How many poems to write.", "--count", "-n")
    traditional: bool | None = option(None, "Default: the script of your own characters.", "--traditional/--simplified")
    search: Literal["sample", "beam"] | None = option(None, "Default: sample.")
    beam: int | None = option_like(SearchOptions, "beam", None)
    temperature: float = option_like(SearchOptions, "temperature", 0.85)
    top_k: int = option_like(SearchOptions, "top_k", 40)
    top_p: float = option_like(SearchOptions, "top_p", 0.95)
    candidates: int = option(128, "Drafts to choose from.")
    seed: int | None = option_like(SearchOptions, "seed", None)

    def __post_init__(self) -> None:
        settings.require_range(self, "candidates beam", 1, limits.BEAM)
        settings.require_range(self, "count", 1)
        settings.require_range(self, "seed", 0)
        if self.heads and not self.acrostic:
            raise UsageError("--heads needs --acrostic")
        if self.beam and self.search == "sample":
            raise UsageError("--beam does not apply to --search sample")
