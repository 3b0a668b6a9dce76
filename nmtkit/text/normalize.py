"""The normalising that is stored with a model, and repeated whenever it reads text."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from nmtkit.text import chinese

# Colour codes, controls, soft hyphens, direction marks and zero-width spaces. Joiners spell words, so they stay.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
# Ligatures and full-width letters and digits. NFKC would also flatten x² and Chinese commas.
_TYPOGRAPHIC = re.compile("[\ufb00-\ufb06０-９Ａ-Ｚａ-ｚ]+")
_APOSTROPHE = re.compile(r"(?<=[A-Za-zÀ-ɏ])[’‘ʼ´`′](?=[A-Za-zÀ-ɏ])")
PLAIN_MARKS = (
    dict.fromkeys("’‘‚‛ʼ´`′＇", "'")
    | dict.fromkeys("“”„‟″＂", '"')
    | dict.fromkeys("‐‑−", "-")
    | {"…": "...", "？": "?", "！": "!", "，": ",", "．": ".", "：": ":", "；": ";"}
)
_PLAIN_MARKS = str.maketrans(PLAIN_MARKS)
_PUNCTUATION = re.compile(r"([!?]+|(?<!\d)[.,]+|[.,]+(?!\d))")  # leaves 3.14 and 1,000 whole
_CLITIC_OR_MARK = re.compile(r"""(n't\b|'(?:s|re|ve|ll|d|m)\b|["()\[\]/:;$%-])""", re.IGNORECASE)


@dataclass(frozen=True)
class Normalizer:
    fold: Literal["none", "apostrophes", "marks"] = "none"
    """Typography to make plain: all marks in what a model reads, fewer in what it writes."""
    lowercase: bool = False
    split_punctuation: bool = False
    simplify: bool = False
    """Traditional Chinese characters become simplified ones."""
    split_clitics: bool = False
    """Split off all punctuation, and n't and 's, as GloVe's vocabulary does."""
    replacements: tuple[tuple[str, ...], ...] = ()
    """Marks that a pretrained vocabulary lacks, each with its plain spelling."""

    def __call__(self, text: str) -> str:
        if not text.isprintable():
            text = _INVISIBLE.sub("", text)
        if not text.isascii() or "`" in text:
            text = self._respell(text)
        if self.lowercase:
            text = text.lower()
        if self.split_punctuation:
            text = _PUNCTUATION.sub(r" \1 ", text)
        if self.split_clitics:
            text = _CLITIC_OR_MARK.sub(r" \1 ", text)
        return " ".join(text.split())

    def _respell(self, text: str) -> str:
        if self.fold != "none":
            text = _TYPOGRAPHIC.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = unicodedata.normalize("NFC", text)
        if self.fold == "marks":
            text = text.translate(_PLAIN_MARKS)
        elif self.fold == "apostrophes":
            text = _APOSTROPHE.sub("'", text)
        for mark, *plain in self.replacements:
            text = text.replace(mark, "".join(plain))
        return chinese.simplified(text) if self.simplify else text
