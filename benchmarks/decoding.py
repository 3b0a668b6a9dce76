"""The engine against CTranslate2 int8: the same weights and cores, whole processes.

    python benchmarks/decoding.py DATA                          # t5-small on newstest2014
    python benchmarks/decoding.py DATA --model tatoeba-en-fr    # 20,000 everyday sentences
    python benchmarks/decoding.py DATA --model general-en-fr    # the default model on news

For each row the peer's switches, and then its batch size and threads, are swept, and only its best is reported.
The two then take turns, and the quickest run of each counts.
"""

import os
import random
import sys
import time
from collections import Counter
from pathlib import Path

import harness
import sacrebleu
from harness import bulk, one_at_a_time

from nmtkit import Translator
from nmtkit.data.parallel import read_pairs
from nmtkit.engine import _native
from nmtkit.host.hardware import usable_cores
from nmtkit.runtime.loading import find_model

HERE = Path(__file__).parent


def pairs_for(data, name):
    if name == "tatoeba-en-fr":  # it was trained on most of these, so their BLEU only compares the two programs
        distinct = dict(read_pairs(str(data / "tatoeba/fra.txt.gz"), ("en", "fr"), "utf-8", Counter()))
        return random.Random(0).sample(sorted(distinct.items()), 20_000)
    if "t5" not in name:
        return harness.news_pairs(data, "fr")
    sides = (harness.lines_of(data / f"wmt/newstest2014.en-de.{side}") for side in ("en", "de"))
    return list(zip(*sides, strict=True))[::6]


def share_of_limit(folder, prefix, lines, out):
    """Integer operations done while translating, loading aside, over what the cores could do."""
    kernel = os.environ.get("NMTKIT_KERNEL") or _native.kernels()[0]
    if not kernel.startswith(("avx", "amx")):
        return "the int8 limit is measured on x86 only"
    harness.run("cc", "-O2", "-D" + kernel.split("-")[-1].upper(), HERE / "int8_limit.c", "-o", out / "int8_limit")
    cores = range(usable_cores())
    limit = sum(harness.each_on_own_cores(lambda _: float(harness.run(out / "int8_limit").lines[0]), cores, 1))
    translator, before, began = (
        Translator(folder.path, source_prefix=prefix),
        _native.multiply_adds(),
        time.perf_counter(),
    )
    translator.translate(lines, split_sentences=False, raw=True)
    done = 2e-9 * (_native.multiply_adds() - before) / (time.perf_counter() - began)
    return f"{kernel}: {done:.0f} GOP/s, {done / limit:.0%} of the limit of {limit:.0f}"


def row(label, references, mine, theirs):
    def pair(value, shape):
        return " / ".join(format(value(run), shape) for run in (mine, theirs)).replace("nan / nan", "")

    scores = pair(lambda run: sacrebleu.corpus_bleu(run.lines, [references[: len(run.lines)]]).score, ".2f")
    ratio = f"{theirs.seconds / mine.seconds:.2f}×"
    return [label, ratio, pair(lambda run: run.seconds, ".2f"), scores, pair(lambda run: run.megabytes, ".0f")]


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--single", type=int, default=100, help="lines for the one-at-a-time run")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--fp32", action="store_true", help="also score torch's fp32 output, which is slow")
    arguments = parser.parse_args()
    name, rounds, cores = arguments.model, arguments.rounds, usable_cores()
    sources, references = zip(*pairs_for(arguments.data, name), strict=True)
    folder, exported = find_model(name), arguments.out / f"ct2-{Path(name).name}"
    prefix = folder.config.prefix_for("en", "de" if "t5" in name else "fr") or ""
    harness.nmtkit(
        "export", name, "--to", "ctranslate2", "--quantization", "int8", "--save-dir", harness.emptied(exported)
    )
    ours = [*harness.NMTKIT, "translate", "--model", name, "--source-prefix", prefix]
    peer = [sys.executable, HERE / "ctranslate2_peer.py", exported, "--prefix", prefix]
    harness.print_machine()
    switches = harness.CTRANSLATE2_SWITCHES
    shapes = [("--workers", cores, "--batch", batch) for batch in (32, 8, 16, 64, 128, 256)]
    shapes += [("--threads", cores, "--batch", 64)]
    beam, greedy = (harness.tuned([*peer, "--beam", width], bulk, switches, shapes, sources[::2]) for width in (5, 1))
    few, shapes = sources[: arguments.single], [("--batch", 1, "--threads", n) for n in sorted({1, cores})]
    single = harness.tuned([*peer, "--beam", 5], one_at_a_time, switches, shapes, few[::5])

    mine, theirs, unpruned = harness.race(bulk, sources, rounds, ours, beam, [*ours, "--set", "prune=0"])
    alone, theirs_alone = harness.race(one_at_a_time, few, rounds, ours, single)
    rows = [
        row(f"bulk, beam 5, {len(sources):,} lines", references, mine, theirs),
        row("the same, `--set prune=0`", references, unpruned, theirs),
        row("bulk, greedy", references, *harness.race(bulk, sources, rounds, [*ours, "--beam", 1], greedy)),
        row(f"one at a time, beam 5, {len(few)} lines", references, alone, theirs_alone),
    ]
    harness.print_table(["nmtkit / CTranslate2", "speed-up", "seconds", "BLEU", "peak MB"], rows)
    (one_core,) = harness.each_on_own_cores(lambda _: harness.race(bulk, sources, rounds, ours)[0], [None], 1)
    print(f"{cores} cores against one, beam 5: {one_core.seconds / mine.seconds:.2f}×")
    same = (
        mine.lines == one_core.lines
        and alone.lines == mine.lines[: len(few)] == bulk([*ours, "--batch-size", 7], few).lines
    )
    print("output is identical at other batch sizes and thread counts:", same)
    print(share_of_limit(folder, prefix, sources, arguments.out))
    if arguments.fp32:
        exact = bulk([*ours, "--backend", "torch", "--device", "cpu"], sources)
        print(f"BLEU in fp32: {sacrebleu.corpus_bleu(exact.lines, [references]).score:.2f}")


if __name__ == "__main__":
    main()
