"""Cutting a line into pieces that a sentence-level model can translate."""

import re
from collections.abc import Callable

_POSSIBLE_END = re.compile(r"[.!?…;。！？．؟۔।॥։።].*\w")
_BREAKS = [re.compile(pattern) for pattern in (r"[;:；：]\s|[；：]", r",\s|[，、]", r"\s", r"(?s).")]
_WINDOW = 20_000  # characters given to the splitter at once, which keeps its time linear


def split_sentences(text: str, language: str | None) -> list[str]:
    if not _POSSIBLE_END.search(text[:_WINDOW]) and len(text) <= _WINDOW:
        return [text]
    import sentencex

    code = re.split("[-_]", language or "en")[0].lower()
    sentences: list[str] = []
    unfinished = ""
    for start in range(0, len(text), _WINDOW):
        window = unfinished + text[start : start + _WINDOW]
        found = sentencex.segment(code, window) or [window]
        unfinished = found.pop() if len(found) > 1 or start + _WINDOW >= len(text) else ""
        sentences += found
    return [piece.strip() for piece in [*sentences, unfinished] if piece.strip()]


def split_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve `text` at the strongest break near its middle until every piece fits."""
    if len(text) < 2 or fits(text):
        return [text]
    middle, reach = len(text) // 2, len(text) // 4
    for pattern in _BREAKS:
        cuts = [found.end() for found in pattern.finditer(text, max(0, middle - reach - 1), middle + reach)]
        if cuts:
            break
    cut = min(cuts, key=lambda position: abs(position - middle))
    halves = filter(None, (text[:cut].strip(), text[cut:].strip()))
    return [piece for half in halves for piece in split_to_fit(half, fits)]
