"""What a run over files did."""

from dataclasses import dataclass, field


@dataclass
class Report:
    translated: int = 0
    kept: int = 0
    """Both count passages."""
    stale: list[str] = field(default_factory=list)
    """The place of each passage that was edited by hand while its source changed."""
    copied: int = 0
    """Files that hold no prose."""
    failures: list[str] = field(default_factory=list)
    """Why, for each file that could not be done."""

    def __str__(self) -> str:
        stale = f"{len(self.stale):,} edited by hand while their source changed"
        return f"{self.translated:,} translated, {self.kept:,} kept, {stale}"
