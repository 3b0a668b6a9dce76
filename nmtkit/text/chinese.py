"""Chinese script: recognising it, converting it, and finding its words."""

import re
from functools import cache
from itertools import pairwise
from typing import Any

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# A pattern with these ranges takes milliseconds to compile, so here and elsewhere `re` does that on first use.
_HAN_RUN = f"[{HAN}]+"
_UNSPACED = f"{HAN}\u3001-\u303f\u3040-\u30ff\uff01-\uff65"  # with kana and wide punctuation
_INNER_SPACE = f" (?=[{_UNSPACED}])|(?<=[{_UNSPACED}]) "
_WIDE_PUNCTUATION = re.compile("[\u3001-\u3003\u3008-\u3011！（），：；？]")


def is_han(text: str) -> bool:
    return re.fullmatch(_HAN_RUN, text) is not None


def is_unspaced(character: str) -> bool:
    """Whether it is of a script that puts no spaces between its words."""
    return re.fullmatch(f"[{_UNSPACED}]", character) is not None


def han_share(text: str) -> float:
    return sum(map(len, re.findall(_HAN_RUN, text))) / max(1, len("".join(text.split())))


def words(text: str) -> list[str]:
    """Words between spaces, with unspaced Chinese cut up by jieba."""
    if not re.search(_HAN_RUN, text):
        return text.split()
    import rjieba

    text = re.sub(_HAN_RUN, lambda run: f" {' '.join(rjieba.cut(run[0]))} ", text)
    return _WIDE_PUNCTUATION.sub(r" \g<0> ", text).split()


def tagged_words(text: str) -> list[tuple[str, str]]:
    """The Chinese words, with jieba's parts of speech."""
    import rjieba

    return [(word, tag) for word, tag in rjieba.tag(text) if re.fullmatch(_HAN_RUN, word)]


def is_in_idiom(text: str, start: int, end: int) -> bool:
    """Whether text[start:end] lies in a longer word of jieba's dictionary that is no numeral or time."""
    import rjieba

    position = 0
    for word, tag in rjieba.tag(text):
        first, position = position, position + len(word)
        if first < end and start < position and (first < start or end < position) and tag not in ("m", "mq", "t"):
            return True
    return False


def join(parts: list[str]) -> str:
    """Join words or sentences with spaces, except beside a script that uses none."""
    joined = parts[:1]
    for previous, part in pairwise(parts):
        gap = f"{previous[-1:]} {part[:1]}"
        unspaced = not gap.isascii() and re.search(_INNER_SPACE, gap)
        joined.append(part if unspaced else f" {part}")
    return "".join(joined)


def rough_length(text: str) -> int:
    """Words, counting each character of an unspaced script as one."""
    if text.isascii():
        return len(text.split())
    rest, characters = re.subn(f"[{_UNSPACED}\u0e00-\u0eff]", " ", text)
    return characters + len(rest.split())


@cache
def _converter(direction: str) -> Any:
    import opencc

    return opencc.OpenCC(direction)


def simplified(text: str) -> str:
    return str(_converter("t2s").convert(text))


def traditional(text: str, taiwan: bool = False) -> str:
    return str(_converter("s2tw" if taiwan else "s2t").convert(text))
