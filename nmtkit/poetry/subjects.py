"""From a request in modern Chinese to the words and the occasion that a classical poet would have used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from nmtkit.text.chinese import HAN
from nmtkit.verse.diction import NAME, diction
from nmtkit.verse.rhymes import TABLES
from nmtkit.verse.spelling import standard

CLASSICAL = TABLES / "classical.tsv"

_LONGEST_WORD = 4
_FEWEST_USES = 8  # in the corpus, for a model to know a word
# These frame a request, and name nothing in it.
_FRAMING = re.compile(
    "[一两几][首副篇个位只条朵场]|[零一二三四五六七八九十百两]+(?:周?岁|周年)|关于|有关|描写|描述|赞美|歌颂|表达|表示|主题|内容|希望"
    "|[送献写]给|帮我|我们|你们|他们|她们|自己|即将|马上|刚刚|今天|明天|非常|特别|一起|时候|快要|可以|喜欢|庆祝|祝贺|恭喜|藏头|对联|春联"
    "|绝句|律诗|[诗词]$|[请写咏赞祝给为的地得了着和与及或在是有我你您他她它这那很最都也还就把被让从对到里们吧吗呢啊要]"
)

# Before a listed word, these only say which one is meant: 好朋友, 李老师.
_ALONE = "(?:^|(?<=[\\W给祝送的和与为]))"
_MODIFIER = re.compile(f"{_ALONE}[老小大好亲]$")
_SURNAME = re.compile(f"{_ALONE}[张王李刘陈杨赵黄周吴徐孙胡朱高何郭罗郑梁宋]$")


@dataclass(frozen=True)
class Subject:
    title: str
    kind: str
    """An occasion or a mood, if the subject implies one."""
    words: tuple[str, ...]
    """A poem on it should use one of these."""
    ornaments: tuple[str, ...] = ()
    is_person: bool = False


@cache
def _listed() -> dict[str, Subject]:
    """Occasions, people and modern things, by each word that asks for them."""
    rows = (line.split("\t") for line in (TABLES / "subjects.tsv").read_text(encoding="utf-8").splitlines()[1:])
    return {
        trigger: Subject(title, kind, tuple(words.split()), tuple(ornaments.split()), being == "person")
        for triggers, title, kind, words, ornaments, being in rows
        for trigger in triggers.split()
    }


@cache
def _listed_pattern() -> re.Pattern[str]:
    return re.compile(f"({'|'.join(sorted(_listed(), key=len, reverse=True))})")


@cache
def _classical() -> dict[str, str]:
    return dict(line.split("\t") for line in CLASSICAL.read_text(encoding="utf-8").splitlines())


def listed_subjects(text: str) -> list[Subject]:
    return list(dict.fromkeys(_listed()[trigger] for trigger in _listed_pattern().findall(standard(text))))


def subjects_in(text: str) -> list[Subject]:
    """In the order of the text."""
    found: list[Subject] = []
    parts = _listed_pattern().split(standard(text))
    for index, part in enumerate(parts):
        if index % 2:
            found.append(_listed()[part])
        else:
            part = part.removeprefix("节") if index else part  # 教师节
            if index + 1 < len(parts):
                part = _MODIFIER.sub("", _SURNAME.sub("", part) if _listed()[parts[index + 1]].is_person else part)
            runs = re.findall(f"[{HAN}]+", _without_framing(part))
            found += [Subject(words[0], "", words) for run in runs for words in _in_verse(run)]
    return list(dict.fromkeys(found))


def _uses(word: str) -> int:
    return int(diction().counts[diction().rows_of([word])[0]]) if len(word) < 3 else 0


def _without_framing(text: str) -> str:
    """A framing character stays where it is half of a word of verse, as in 大地 and 千里."""

    def replacement(found: re.Match[str]) -> str:
        pairs = (text[start : start + 2] for start in (found.start() - 1, found.start()) if start >= 0)
        is_in_word = (
            len(found[0]) == 1
            and found[0] in "地和里有"
            and any(len(pair) == 2 and pair in _classical() for pair in pairs)
        )
        return found[0] if is_in_word else " "

    return _FRAMING.sub(replacement, text)


def _in_verse(run: str) -> Iterator[tuple[str, ...]]:
    """The longest known word at each place, and what verse would say for it."""
    while run:
        known = (run[:size] for size in range(_LONGEST_WORD, 1, -1))
        word = next((word for word in known if _uses(word) >= _FEWEST_USES or word in _classical()), run[0])
        run = run[len(word) :]
        if _uses(word) >= _FEWEST_USES:
            yield (word,)
        elif others := _classical().get(word, "").split():
            names = diction().flags[diction().rows_of(others)] & NAME
            yield tuple(other for other, is_name in zip(others, names, strict=True) if not is_name) or (word[-1],)
