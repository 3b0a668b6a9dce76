"""Poems on request: whether gifts stay free of gloom, subjects are mentioned, and 词 and couplets keep their rules.

    python benchmarks/poem_requests.py DATA [--model MODEL]

The lists of words here are no part of the poet. The poems are left in OUT/requested.jsonl, to be read.
"""

import json
import re
from itertools import cycle

import harness

from nmtkit import Poet, files
from nmtkit.poetry.poet import DEFAULT_MODEL
from nmtkit.verse.checking import check_text
from nmtkit.verse.forms import FORMS
from nmtkit.verse.tunes import all_tunes

GLOOM = re.compile(
    "[死亡病愁悲哀泪恨孤寂凄惨怨哭坟墓葬丧衰残破败苦贫枯朽凋灾祸鬼]|白发|断肠|惆怅|萧[条瑟索]|[零寥]落|憔悴|飘零"
)
GIFTS = {
    "福如东海": "爷爷八十大寿", "永结同心": "表姐的婚礼", "新春大吉": "", "阖家欢乐": "春节", "步步高升": "同事升职",
    "生意兴隆": "饭店开业", "学业有成": "", "乔迁之喜": "", "青春永驻": "给姐姐的生日", "桃李满园": "教师节",
    "周雨桐": "女儿满月", "赵文博": "考上大学", "林芳": "妈妈的生日", "孙浩然": "", "白头偕老": "结婚纪念日",
    "端午安康": "", "鹏程万里": "毕业", "天长地久": "情人节", "吉祥如意": "元宵节", "笑口常开": "外婆",
}  # fmt: skip
SUBJECTS = {
    "小猫": "猫|狸奴", "西湖": "西湖|西子", "下雪": "雪", "喝茶": "茶|茗", "荷花": "荷|莲|芙蓉|芙蕖|菡萏",
    "大海": "海|沧溟", "想家": "家|乡|故园", "爸爸": "父|椿|严|翁", "读书": "书|卷", "钓鱼": "钓|渔", "长城": "长城",
    "瀑布": "瀑|飞泉|飞流", "下棋": "棋|弈|枰", "萤火虫": "萤", "爬山": "山|峰|岭", "沙漠": "沙|漠", "蝴蝶": "蝶",
    "老朋友": "故人|友|故交|知己", "丰收": "丰|稻|禾|麦", "弹琴": "琴|弦",
}  # fmt: skip
FIRST_LINES = ("春风吹绿柳", "门对千竿竹", "一帆风顺年年好", "山高水远", "书山有路勤为径", "清风竹里来，明月松间照")
COMMONEST_TUNES = 50


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    arguments = parser.parse_args()
    poet, records = Poet(arguments.model), []

    def write(**request):
        (poem,) = poet.write(seed=len(records), **request)
        records.append(request | {"text": poem.text})
        return poem

    forms = cycle(FORMS)
    gifts = [write(acrostic=heads, about=about, form=next(forms)) for heads, about in GIFTS.items() for _ in range(3)]
    mentions = [
        re.search(words, write(about=about, form=next(forms)).text)
        for about, words in SUBJECTS.items()
        for _ in range(3)
    ]
    songs = {name: write(tune=name) for name in (tune.names[0] for tune in all_tunes()[:COMMONEST_TUNES])}
    pairs = [write(couplet=line) for line in FIRST_LINES]
    shares = {
        "gifts without a gloomy or unlucky word": [not GLOOM.search(poem.text) for poem in gifts],
        "poems that mention their subject": mentions,
        "词 that pass `--check`": [not check_text(poem.text, name).faults for name, poem in songs.items()],
        "couplets that pass `--check`": [not check_text(poem.text).faults for poem in pairs],
    }
    arguments.out.mkdir(parents=True, exist_ok=True)
    files.write_lines(arguments.out / "requested.jsonl", (json.dumps(own, ensure_ascii=False) for own in records))
    harness.print_table(
        ["measure", "result"], [[name, f"{sum(map(bool, own))} of {len(own)}"] for name, own in shares.items()]
    )


if __name__ == "__main__":
    main()
