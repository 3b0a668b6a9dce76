"""The engine against CTranslate2 int8: the same weights and cores, whole processes.

    python benchmarks/decoding.py DATA                  # t5-small on newstest2014
    python benchmarks/decoding.py DATA --model bundled  # the bundled model on its withheld sentences

The peer's settings are swept first, and only its best is reported. The two then take turns,
and the quickest run of each counts.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import harness
import sacrebleu
from bundled import withheld_pairs
from ctranslate2_export import export

from nmtkit import Translator
from nmtkit.engine import _native
from nmtkit.engine.decoder import EngineDecoder
from nmtkit.hardware import usable_cores
from nmtkit.runtime.loading import LoadedModel, find_model
from nmtkit.translation.translator import DEFAULT_MODEL

HERE = Path(__file__).parent


def one_at_a_time(command, lines):
    """Each line is sent only once the last has been answered."""
    began, answers = time.perf_counter(), []
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for line in lines:
            process.stdin.write(f"{line}\n".encode())
            answers.append(process.stdout.readline().decode().strip())
        process.stdin.close()
    return harness.Run(answers, time.perf_counter() - began, float("nan"))


class Counting:
    """A decoder that counts the tokens that pass through each stack."""

    def __init__(self, decoder):
        self.decoder, self.read, self.written = decoder, [], []

    def __getattr__(self, name):
        return getattr(self.decoder, name)

    def start(self, sources):
        self.read += map(len, sources)
        state = Counting(self.decoder.start(sources))
        state.written = self.written
        return state

    def advance(self, tokens):
        self.written.append(len(tokens))
        self.decoder.advance(tokens)


def share_of_limit(folder, lines, out):
    """Integer operations done while translating, loading aside, over what the cores could do."""
    kernel = os.environ.get("NMTKIT_KERNEL") or _native.kernels()[0]
    if "avx" not in kernel:
        return "the int8 limit is measured on x86 only"
    harness.run("cc", "-O2", "-D" + kernel.split("-")[-1].upper(), HERE / "int8_limit.c", "-o", out / "int8_limit")
    cores = range(usable_cores())
    limit = sum(harness.each_on_own_cores(lambda _: float(harness.run(out / "int8_limit").lines[0]), cores, 1))
    decoder = Counting(EngineDecoder(folder, usable_cores()))

    class Counted(LoadedModel):
        def decoder(self):
            return decoder

    began = time.perf_counter()
    Translator(Counted(folder)).translate(lines, split_sentences=False)
    seconds = time.perf_counter() - began
    sizes = {name: tensor.size for name, tensor in folder.weights().items() if tensor.ndim == 2}
    reading = sum(size for name, size in sizes.items() if name.startswith("encoder") or "memory" in name)
    done = 2e-9 * (reading * sum(decoder.read) + (sum(sizes.values()) - reading) * sum(decoder.written)) / seconds
    return f"{kernel}: {done:.0f} GOP/s, {done / limit:.0%} of the limit of {limit:.0f}"


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--every", type=int, help="take every Nth line; default 10 for newstest, else 1")
    parser.add_argument("--single", type=int, default=60, help="lines for the one-at-a-time run")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    if arguments.model == "bundled":
        name, prefix, pairs = DEFAULT_MODEL, "", withheld_pairs(arguments.data)[:: arguments.every or 1]
    else:
        sides = (harness.lines_of(arguments.data / f"wmt/newstest2014.en-de.{side}") for side in ("en", "de"))
        name, prefix = arguments.model, "translate English to German: "
        pairs = list(zip(*sides, strict=True))[:: arguments.every or 10]
    sources, references = zip(*pairs, strict=True)
    folder, exported, cores = find_model(name), arguments.out / f"ct2-{Path(name).name}", usable_cores()
    if not exported.exists():
        arguments.out.mkdir(parents=True, exist_ok=True)
        export(folder, exported)
    ours = [*harness.NMTKIT, "translate", "--model", name, "--backend", "engine", "--source-prefix", prefix]
    peer = [sys.executable, HERE / "ctranslate2_peer.py", exported, folder.path / "joined.spm", "--prefix", prefix]

    def bulk(command, lines=sources):
        return harness.run(*command, stdin=harness.as_input(lines))

    def fastest(measure, choices, lines):
        best = min(choices, key=lambda flags: measure([*peer, *flags], lines).seconds)
        print("CTranslate2's best:", *best)
        return [*peer, *best]

    def race(measure, lines, *commands):
        rounds = [[measure(command, lines) for command in commands] for _ in range(arguments.rounds)]
        return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]

    def row(label, mine, theirs):
        def pair(value, shape):
            return " / ".join(format(value(run), shape) for run in (mine, theirs)).replace("nan / nan", "")

        scores = pair(lambda run: sacrebleu.corpus_bleu(run.lines, [references[: len(run.lines)]]).score, ".2f")
        return [
            label,
            f"{theirs.seconds / mine.seconds:.2f}×",
            pair(lambda run: run.seconds, ".2f"),
            scores,
            pair(lambda run: run.megabytes, ".0f"),
        ]

    harness.print_machine()
    choices = [("--workers", cores, "--batch", batch) for batch in (4, 8, 16, 32, 64)] + [
        ("--threads", cores, "--batch", 32)
    ]
    batched = fastest(bulk, choices, sources)
    single = fastest(
        one_at_a_time, [("--batch", 1, "--threads", n) for n in {1, cores}], sources[: arguments.single // 5]
    )
    few = sources[: arguments.single]
    mine, theirs, unpruned = race(bulk, sources, ours, batched, [*ours, "--set", "prune=0"])
    alone, theirs_alone = race(one_at_a_time, few, ours, single)
    rows = [
        row(f"bulk, beam 5, {len(sources)} lines", mine, theirs),
        row("the same, `--set prune=0`", unpruned, theirs),
        row("bulk, greedy", *race(bulk, sources, [*ours, "--beam", 1], [*batched, "--beam", 1, "--batch", 64])),
        row(f"one at a time, beam 5, {len(few)} lines", alone, theirs_alone),
    ]
    harness.print_table(["nmtkit / CTranslate2", "speed-up", "seconds", "BLEU", "peak MB"], rows)
    same = alone.lines == mine.lines[: len(few)] == bulk([*ours, "--threads", 1, "--batch-size", 7], few).lines
    print("output is identical at other batch sizes and thread counts:", same)
    print(share_of_limit(folder, [prefix + source for source in sources], arguments.out))


if __name__ == "__main__":
    main()
