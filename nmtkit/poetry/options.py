"""What a user can ask of a poem."""

from dataclasses import dataclass
from typing import Literal

from nmtkit.errors import UsageError
from nmtkit.inputs import limits, settings
from nmtkit.inputs.settings import option, option_like
from nmtkit.runtime.options import SearchOptions
from nmtkit.tasks.poetry.prompts import Mood
from nmtkit.verse.rhymes import BookName

FormName = Literal["wujue", "qijue", "wulv", "qilv", "free"]
HeadSpacing = Literal["couplet", "line"]


@dataclass(frozen=True)
class PoemOptions:
    acrostic: str = option("", "Characters to begin the couplets or lines with.", metavar="HEADS")
    heads: HeadSpacing | None = option(None, "Default: couplet, if the heads fit.")
    start: str = option("", "Opening words to continue.")
    prefix: str = option("", "A title or lines that set the mood; not printed.")
    form: FormName | None = option(None, "Default: five characters a line, or qijue for --about alone.")
    rhyme: str = option("", "Rhyme with this character.", metavar="CHAR")
    count: int = option(1, "How many poems to write.", "--count", "-n")
    traditional: bool | None = option(None, "Default: the script of your own characters.", "--traditional/--simplified")
    search: Literal["sample", "beam"] | None = option(None, "Default: sample.")
    beam: int | None = option_like(SearchOptions, "beam", None)
    temperature: float = option_like(SearchOptions, "temperature", 0.85)
    top_k: int = option_like(SearchOptions, "top_k", 40)
    top_p: float = option_like(SearchOptions, "top_p", 0.95)
    candidates: int | None = option(None, "Drafts to choose from. Default: 192, or fewer of a long poem.")
    seed: int | None = option_like(SearchOptions, "seed", None)
    about: str = option("", "A subject or occasion, in plain Chinese.")
    mood: Mood | None = option(None, "Default: warm, unless the subject or your own lines say otherwise.")
    fill: str = option("", "A poem with _ for each character to write.", metavar="TEMPLATE")
    tune: str = option("", "Write a 词 to this tune, or check one against it.", metavar="NAME")
    couplet: str | None = option(None, "Match this line. With no line, write both.", metavar="[LINE]")
    rhyme_book: BookName | None = option(None, "Default: cilin for 词, and pingshui for the rest.")
    title: bool = option(False, "Begin the text with a title.")
    revise: str = option("", "A poem to write one line of anew.", metavar="POEM")
    line: int | None = option(None, "The line for --revise, as --check numbers them.")

    def __post_init__(self) -> None:
        settings.require_range(self, "candidates beam", 1, limits.BEAM)
        settings.require_range(self, "count line", 1)
        settings.require_range(self, "seed", 0)
        if self.heads and not self.acrostic:
            raise UsageError("--heads needs --acrostic")
        if self.beam and self.search == "sample":
            raise UsageError("--beam does not apply to --search sample")
        if self.tune and (self.form or self.couplet is not None):
            raise UsageError("--tune sets the form, so --form and --couplet do not apply")
        if self.couplet is not None and (self.rhyme or self.start):
            raise UsageError("--rhyme and --start do not apply to --couplet")
        if self.fill and self.start:
            raise UsageError("--fill has the opening too, so --start does not apply")
        if bool(self.revise) == (self.line is None):
            raise UsageError("--revise and --line need each other")
        if self.revise and (self.fill or self.start or self.form or self.couplet is not None):
            raise UsageError("--revise keeps the poem's shape, so --fill, --start, --form and --couplet do not apply")
