"""`dict.LANG.txt`, and what its tokens show of how the text was prepared, which fairseq records nowhere."""

import re
from dataclasses import dataclass
from pathlib import Path

from nmtkit import files
from nmtkit.errors import NmtkitError, excerpt
from nmtkit.inputs import limits
from nmtkit.text.dictionary_vocabulary import SPECIAL_TOKENS, STARTS
from nmtkit.text.languages import language_code
from nmtkit.text.moses import Moses

_ENTRY = re.compile(r"(.+?)[ \t](-?\d{1,18})( #fairseq:overwrite)?[ \t]*")
_PUNCTUATION = "[,.!?，。！？]"
_TOKENISED_SHARE = 0.8  # of punctuation, which stands alone; numbers and abbreviations keep theirs
_STRAY_CAPITALS = 0.0005


@dataclass(frozen=True)
class Dictionary:
    path: Path
    entries: list[tuple[str, int]]
    """Each token after the special ones, with its count."""

    @classmethod
    def read(cls, path: Path) -> "Dictionary":
        entries, seen = [], set(SPECIAL_TOKENS)
        for number, line in files.read_entries(path):
            if not (found := _ENTRY.fullmatch(line)):
                raise NmtkitError(f"{path}, line {number}: {excerpt(line)} is not a token and its count")
            if found[1] in seen and not found[3]:
                raise NmtkitError(f"{path}, line {number}: {excerpt(found[1])} is listed twice")
            if len(seen) >= limits.VOCABULARY:
                raise NmtkitError(f"{path}: past the limit of {limits.VOCABULARY:,} tokens")
            seen.add(found[1])
            entries.append((found[1], int(found[2])))
        if not entries:
            raise NmtkitError(f"{path} is empty")
        return cls(path, entries)

    @property
    def tokens(self) -> tuple[str, ...]:
        return (*SPECIAL_TOKENS, *(token for token, _ in self.entries))

    @property
    def is_lowercase(self) -> bool:
        words = [(token, max(1, count)) for token, count in self.entries if not token.startswith("<")]  # <0xAB>
        upper = sum(count for token, count in words if token != token.lower())
        lower = sum(count for token, count in words if token != token.upper() and not token.startswith("madeupword"))
        return upper < _STRAY_CAPITALS * lower

    @property
    def is_tokenised(self) -> bool:
        start = STARTS if self._count(f"^{STARTS}") > self._count("@@$") else ""
        return self._count(f"^{start}{_PUNCTUATION}$") > _TOKENISED_SHARE * self._count(_PUNCTUATION)

    def moses(self, language: str) -> Moses:
        escapes = self._count("&(apos|quot|amp);") >= self._count("['\"]")
        return Moses(language_code(language) or language, escapes, splits_dashes=self._count("@-@") > 0)

    def _count(self, pattern: str) -> int:
        """Of the tokens that hold it. A dictionary that was made from a list has no true counts."""
        search = re.compile(pattern).search
        return sum(max(1, count) for token, count in self.entries if search(token))
