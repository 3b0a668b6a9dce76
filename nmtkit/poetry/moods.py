"""What a poem is about when its user has not said, and how it keeps to one mood.

Left alone, a model writes what the corpus mostly holds: notes to officials, and laments. An
acrostic is a gift, and wants neither.
"""

from collections.abc import Callable

import numpy as np

from nmtkit.protocols import Floats, Ints

_OUT_OF_MOOD = 4.0  # nats

# Titles that the corpus often has.
_THEMES = (
    "春日", "春晓", "早春", "春游", "春雨", "新晴", "夏日", "新秋", "秋夜", "山行", "山居", "江行",
    "江村", "湖上", "泛舟", "望月", "登楼", "晚晴", "闲居", "幽居", "梅花", "咏竹", "喜雪", "喜晴",
)  # fmt: skip

# A title, and the words in an acrostic's heads that call for it.
_OCCASIONS = {
    "生日": "生日 寿 健康",
    "元日": "新年 春节 新春 元旦",
    "元夕": "元宵",
    "端午": "端午",
    "七夕": "七夕 好合 新婚",
    "中秋月": "中秋 团圆",
    "重阳": "重阳",
    "送人赴举": "金榜 前程 毕业 高考",
    "送友人": "一路 再见",
    "寄友人": "友 想你",
    "西湖": "西湖 杭州",
}

GLOOM = (
    "愁恨泪悲哀怨苦病死衰残孤寂寞凄惆怅伤叹嗟魂鬼坟墓冢哭泣啼断肠憔悴"
    "忧贫穷荒枯朽废亡丧葬殁悼吊愧惭悔耻辱憎厌倦懒老鬓骨血贼兵战乱官吏谪萧凋堪"
)
# Their characters are harmless apart.
GLOOMY_WORDS = (
    "白发", "白头", "白首", "华发", "别离", "离别", "不还", "闭户", "存没", "无情", "无奈", "黄尘",
    "飘零", "零落", "摇落", "落叶", "落尽", "吹尽",
)  # fmt: skip

# A small model forgets the season within a line or two. Snow and plum blossom span two, so are left out.
SEASONS = ("春桃杏莺燕蝶絮", "夏暑", "秋菊枫蛩霜", "冬腊")


def themes_for(heads: str) -> tuple[str, ...]:
    fitting = tuple(title for title, words in _OCCASIONS.items() if any(w in heads for w in words.split()))
    return fitting or _THEMES


class Mood:
    """Discourages a second season and, in a cheerful poem, gloomy words. The prompt counts as written."""

    def __init__(self, id_of: Callable[[str], int], cheerful: bool) -> None:
        self._seasons = [list(map(id_of, season)) for season in SEASONS]
        self._gloom = list(map(id_of, GLOOM)) if cheerful else []
        self._gloomy_words = [(id_of(word[0]), id_of(word[1])) for word in GLOOMY_WORDS] if cheerful else []

    def restrict(self, written: Ints, bias: Floats) -> None:
        bias[:, self._gloom] -= _OUT_OF_MOOD
        for first, second in self._gloomy_words:
            bias[:, second] -= _OUT_OF_MOOD * (written[:, -1:] == first).any(axis=1)
        named = np.array([(written[..., None] == season).any(axis=(1, 2)) for season in self._seasons])  # (4, rows)
        for season, clashes in zip(self._seasons, named.any(axis=0) & ~named, strict=True):
            bias[:, season] -= _OUT_OF_MOOD * clashes[:, None]
