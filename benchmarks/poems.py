"""Two hundred acrostics from a poem model, checked against the rules and the corpus.

    python benchmarks/poems.py DATA [--model MODEL] [--minutes 3] [--cores 2]

The two architectures are then trained for the same time, and their held-out perplexities compared.
"""

import json
import random
import statistics
import time
from collections import Counter

import harness

from nmtkit import Poet
from nmtkit.data.poems import read_poems
from nmtkit.poetry.poet import DEFAULT_MODEL
from nmtkit.text.chinese import is_han, simplified
from nmtkit.verse.checking import check
from nmtkit.verse.forms import FORMS, form_name
from nmtkit.verse.punctuation import verse_lines

PHRASES = (
    "深度学习 生日快乐 新年快乐 我爱中国 天天向上 人工智能 一路顺风 身体健康 万事如意 春暖花开 机器翻译 金榜题名 "
    "百年好合 前程似锦 心想事成 自然语言 中秋团圆 老师您好 毕业快乐 友谊长存 北京大学 早日康复 风调雨顺 我爱甦美 "
    "张伟 王小明 李娜 刘子轩 陈欣怡 欧阳娜 平安 谢谢你 上海 杭州西湖 咖啡 足球 電腦 萬里長城 喆鑫 淼淼"
)


def requests():
    """Each phrase in each form, and then characters drawn at random, most of them rare."""
    generator = random.Random(0)
    odd = ["".join(chr(generator.randint(0x4E00, 0x9FA5)) for _ in range(4)) for _ in range(10)]
    return [(heads, form) for heads in [*PHRASES.split(), *odd] for form in FORMS]


def read_corpus(folder):
    """Every line of it, and how many of its Tang quatrains and octaves keep every rule."""
    lines, verdicts = set(), Counter()
    for poem in read_poems(str(folder)):
        written = verse_lines(poem.text)
        lines.update(simplified(" ".join(written)).split())
        lengths = set(map(len, written))
        if (
            poem.dynasty == "tang"
            and len(lengths) == 1
            and form_name(len(written), *lengths) in FORMS
            and all(map(is_han, written))
        ):
            verdicts[not check(written).faults] += 1
    return lines, verdicts


def perplexities(data, out, minutes, cores):
    work = out / "work"
    if not work.exists():
        flags = ("--max-length", 112, "--valid-size", 2000)
        harness.nmtkit("preprocess", "--task", "poem", "--train", data / "poetry/json", "--destdir", work, *flags)
        harness.nmtkit("build-vocab", work, "--min-freq", 6)
        harness.nmtkit("binarize", work)

    def train(arch):
        flags = ("--arch", arch, "--max-minutes", minutes, "--device", "cpu")
        harness.nmtkit("train", work, "--save-dir", out / arch, *flags)
        best = min(record["perplexity"] for record in harness.training_log(out / arch, "valid"))
        return [f"held-out perplexity of `{arch}` after {minutes:g} minutes", f"{best:.0f}"]

    return harness.each_on_own_cores(train, ("char-lstm", "transformer-lm"), cores)


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--minutes", type=float, default=3, help="for each architecture; 0 for none")
    parser.add_argument("--cores", type=int, default=2, help="for each of them")
    arguments = parser.parse_args()
    harness.print_machine()
    poet, kept, lines, seconds = Poet(arguments.model), Counter(), [], []
    arguments.out.mkdir(parents=True, exist_ok=True)
    with (arguments.out / "poems.jsonl").open("w", encoding="utf-8") as record:
        for seed, (heads, form) in enumerate(requests()):
            began = time.perf_counter()
            (poem,) = poet.write(acrostic=heads, form=form, seed=seed)
            seconds.append(time.perf_counter() - began)
            print(json.dumps({"heads": heads, "seed": seed, "text": poem.text}, ensure_ascii=False), file=record)
            (count, length), broken = (FORMS[form], {fault.rule for fault in check(poem.lines).faults})
            kept["heads"] += "".join(line[0] for line in poem.lines[:: 1 + (2 * len(heads) <= count)]).startswith(heads)
            kept["shape"] += list(map(len, poem.lines)) == [length] * count
            kept.update(rule for rule in ("tone", "rhyme") if rule not in broken)
            lines += map(simplified, poem.lines)
    command = statistics.median(
        harness.nmtkit("poem", "--model", arguments.model, "--acrostic", "深度学习").seconds for _ in range(5)
    )
    corpus, verdicts = read_corpus(arguments.data / "poetry/json")
    rows = [[f"correct {rule}", f"{count} of {len(seconds)}"] for rule, count in kept.items()]
    rows += [
        ["lines found in the corpus", f"{sum(line in corpus for line in lines)} of {len(lines)}"],
        ["distinct lines", f"{len(set(lines)) / len(lines):.1%}"],
        ["seconds a poem, loaded", f"{statistics.mean(seconds):.2f}"],
        ["seconds for `poem --acrostic 深度学习`", f"{command:.2f}"],
        [
            "Tang quatrains and octaves that pass `--check`",
            f"{verdicts[True] / verdicts.total():.1%} of {verdicts.total():,}",
        ],
    ]
    if arguments.minutes:
        rows += perplexities(arguments.data, arguments.out / "poems", arguments.minutes, arguments.cores)
    harness.print_table(["measure", "result"], rows)


if __name__ == "__main__":
    main()
