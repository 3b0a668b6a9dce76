"""Poems on request: whether they name their subject, invent nothing and differ, and what three cost against one.

    python benchmarks/poem_requests.py DATA [--model MODEL]

The patterns here are no part of the poet. The poems for the test set are left in OUT/requested.tsv, to be read.
"""

import re
import sys
import time
from pathlib import Path

import harness

from nmtkit import Poet, files
from nmtkit.poetry.poet import DEFAULT_MODEL
from nmtkit.verse.checking import check_text

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from poem_corpora import TESTED, requests_in

SUBJECTS = {
    "小猫": "猫|狸奴", "西湖": "西湖|西子", "下雪": "雪", "喝茶": "茶|茗", "荷花": "荷|莲|芙蓉|芙蕖|菡萏",
    "大海": "海|沧溟", "想家": "家|乡|故园", "爸爸": "父|椿|严|翁|爸", "读书": "书|卷", "钓鱼": "钓|渔", "长城": "长城",
    "瀑布": "瀑|飞泉|飞流", "下棋": "棋|弈|枰", "萤火虫": "萤", "爬山": "山|峰|岭", "沙漠": "沙|漠", "蝴蝶": "蝶",
    "老朋友": "故人|友|故交|知己", "丰收": "丰|稻|禾|麦", "弹琴": "琴|弦",
}  # fmt: skip
VAGUE = (
    "生日", "朋友过生日", "祝寿", "同事的生日", "结婚", "结婚纪念日", "乔迁", "开业", "升职", "退休", "感谢", "送别",
    "早日康复", "考试加油", "道歉", "表白", "悼念", "获奖", "友谊", "出差",
)  # fmt: skip
PARTICULARS = {
    "age": "[二三四五六七八九]十|[七八九][旬秩]|古稀|花甲|而立|不惑|耄耋|弱冠|十[二六八]",
    "year": "[甲乙丙丁戊己庚辛壬癸][子丑寅卯辰巳午未申酉戌亥]|[鼠牛虎兔龙蛇马羊猴鸡狗猪]年",
    "season": "夏|冬|(?<![千春])秋|春[日天夜雨酒]|[新初早暮]春",
    "relation": "[父母爸妈爹娘爷奶婆叔舅姑姨妻姐妹哥弟]|吾儿",
}


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    poet, requests = Poet(arguments.model), [request for request, _ in requests_in(TESTED)]

    def timed(count):
        began = time.perf_counter()
        return [poet.write(**request, seed=1, count=count) for request in requests], time.perf_counter() - began

    (ones, one), (threes, three) = timed(1), timed(3)
    texts = [poem.text.replace("\n", "") for (poem,) in ones]
    on_subjects = [
        (words, poem) for about, words in SUBJECTS.items() for poem in poet.write(about=about, seed=1, count=3)
    ]
    vague = [poem.text for about in VAGUE for poem in poet.write(about=about, seed=1, count=3)]
    shares = {
        "pass `--check`": [
            not check_text(text, own.get("tune", "")).faults for text, own in zip(texts, requests, strict=True)
        ],
        "name their subject": [re.search(words, poem.text) for words, poem in on_subjects],
        **{f"invent no {kind}": [not re.search(own, text) for text in vague] for kind, own in PARTICULARS.items()},
        "share no line within `-n 3`": [
            len({line for poem in poems for line in poem.lines}) == sum(len({*poem.lines}) for poem in poems)
            for poems in threes
        ],
    }
    arguments.out.mkdir(parents=True, exist_ok=True)
    rows = zip(list(files.read_lines(TESTED))[1:], texts, strict=True)
    files.write_lines(arguments.out / "requested.tsv", map("\t".join, rows))
    harness.print_table(
        ["poems that", ""], [[name, f"{sum(map(bool, own))} of {len(own)}"] for name, own in shares.items()]
    )
    print(f"one takes {one / len(requests):.2f} s, and three {three / one:.2f} times that")


if __name__ == "__main__":
    main()
