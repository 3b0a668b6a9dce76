"""Every architecture and every search strategy on equal terms, on Multi30k English to German.

python benchmarks/comparison.py DATA [--minutes 3] [--cores 2]
"""

import json
import random
import sys
from itertools import pairwise
from pathlib import Path

import harness
import sacrebleu

from nmtkit import files
from nmtkit.registry import ARCHITECTURES

EXAMPLES = Path(__file__).parents[1] / "examples"
TRANSLATORS = [name for name in ARCHITECTURES.names() if ARCHITECTURES[name].family == "translation"]
REVERSERS = ("transformer", "gru-attention", "lstm-attention", "conv", "convlstm")
STRATEGIES = (
    "--search greedy", "--search beam", "--search beam --temperature 0.7", "--search beam --temperature 1.5",
    "--search beam --no-repeat-ngram-size 3", "--search diverse", "--search sample",
    "--search sample --temperature 0.7 --top-p 0.9", "--search mbr", "--search exhaustive --lenpen 0 --set budget=500",
    "--search bidirectional --helper-model right-to-left", "--search hierarchical --helper-model skeleton",
)  # fmt: skip


def bleu(lines, work):
    references = [harness.lines_of(work / "test.de")]
    return f"{sacrebleu.corpus_bleu(lines, references, tokenize='none', force=True).score:.1f}"


def repeats_a_bigram(line):
    words = line.split()
    return len(set(pairwise(words))) < len(words) - 1


def prepare(data, out):
    tok = data / "multi30k/tok"
    splits = ("--train", tok / "train", "--valid", tok / "val", "--test", tok / "test2016")
    harness.nmtkit("preprocess", *splits, "-s", "en", "-t", "de", "--destdir", out / "work")
    harness.nmtkit("binarize", out / "work")
    harness.run(sys.executable, EXAMPLES / "skeleton_corpus.py", out / "work", out / "key-words")
    generator = random.Random(0)
    words = sorted(
        {word for line in harness.lines_of(out / "work/valid.en")[:20] for word in line.split() if word.isalpha()}
    )
    strings = list(dict.fromkeys(tuple(generator.choices(words, k=generator.randint(3, 6))) for _ in range(20_000)))
    for name, part in (("test", strings[:500]), ("train", strings[500:])):
        files.write_lines(out / f"{name}.txt", (f"{' '.join(s)}\t{' '.join(s[::-1])}" for s in part))
    harness.nmtkit(
        "preprocess",
        "--train",
        out / "train.txt",
        "--test",
        out / "test.txt",
        "-s",
        "a",
        "-t",
        "b",
        "--destdir",
        out / "strings",
    )
    harness.nmtkit("binarize", out / "strings")


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--cores", type=int, default=2, help="for each run")
    arguments = parser.parse_args()
    out, cpu = arguments.out / "comparison", ("--device", "cpu")
    work = out / "work"
    prepare(arguments.data, out)

    budget = ("--max-minutes", arguments.minutes)
    runs = {f"reversing-{name}": (out / "strings", "--arch", name, "--max-minutes", 1) for name in REVERSERS}
    runs |= {name: (work, "--arch", name, *budget) for name in TRANSLATORS}
    runs["right-to-left"] = (work, "--set", "right_to_left=true", *budget)
    runs["skeleton"] = (out / "key-words", *budget)

    def train(name):
        harness.nmtkit("train", *runs[name], "--save-dir", out / name, *cpu)
        if name in TRANSLATORS:
            return bleu(harness.nmtkit("translate", "--model", out / name, work / "test.en", *cpu).lines, work)
        if name.startswith("reversing"):
            found = harness.nmtkit("translate", "--model", out / name, out / "strings/test.a", *cpu).lines
            return f"{sum(map(str.__eq__, found, harness.lines_of(out / 'strings/test.b'))) / len(found):.1%}"
        return None

    harness.print_machine()
    scores = dict(zip(runs, harness.each_on_own_cores(train, runs, arguments.cores), strict=True))
    rows = [
        [
            f"`{name}`",
            scores[name],
            f"{harness.training_log(out / name, 'train')[-1]['tokens'] / 1e6:.2f}",
            scores.get(f"reversing-{name}", ""),
        ]
        for name in TRANSLATORS
    ]
    harness.print_table(["architecture", "BLEU", "million tokens seen", "strings reversed"], rows)

    def search(setting):
        flags = [out / flag if flag in runs else flag for flag in setting.split()]
        run = harness.nmtkit(
            "translate", "--model", out / "transformer", work / "test.en", "--seed", 1, "--format", "jsonl", *flags
        )
        lines = [json.loads(line)["text"] for line in run.lines]
        return [
            f"`{setting}`",
            bleu(lines, work),
            f"{len(lines) / run.seconds:.0f}",
            f"{sum(map(repeats_a_bigram, lines)) / len(lines):.1%}",
        ]

    rows = harness.each_on_own_cores(search, STRATEGIES, arguments.cores)
    references = harness.lines_of(work / "test.de")
    rows.append(["the references", "", "", f"{sum(map(repeats_a_bigram, references)) / len(references):.1%}"])
    harness.print_table(["strategy", "BLEU", "sentences/s", "lines that repeat a bigram"], rows)


if __name__ == "__main__":
    main()
