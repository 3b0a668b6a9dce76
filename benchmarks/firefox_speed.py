"""The engine against the others that run Firefox's models: the same files and cores, whole processes.

    python benchmarks/firefox_speed.py DATA --shape tiny
    python benchmarks/firefox_speed.py DATA --shape base-memory

The weights are random, and set to end a sentence after about as many tokens as the news has. Every peer runs a heat
at each of its batch sizes, and the quickest of all goes on. firefox_peers.py says how to get them.
"""

import os
from dataclasses import dataclass

import firefox_peers
import firefox_stand_ins
import harness

from nmtkit.host.hardware import usable_cores
from nmtkit.runtime.loading import find_model

SHAPES = {"tiny": ("tiny.enes", 2), "base-memory": ("base-memory.enfr", 4)}  # with their decoders' layers
BATCHES = {"bergamot": (384, 1024), "fxtranslate": (1,), "slimt": (16, 64, 10_000)}
FEW, TOKENS = 60, 30


@dataclass
class Run(harness.Run):
    cpu_seconds: float
    """Over all cores. Other work on the machine changes it less than it does the clock's."""


def with_cpu_time(measure):
    def measured(command, lines):
        before = sum(os.times()[2:4])  # of child processes
        return Run(**vars(measure(command, lines)), cpu_seconds=sum(os.times()[2:4]) - before)

    return measured


bulk, one_at_a_time = with_cpu_time(harness.bulk), with_cpu_time(harness.one_at_a_time)


def row(label, peer, mine, theirs):
    def pair(value, shape):
        return " / ".join(format(value(run), shape) for run in (mine, theirs)).replace("nan / nan", "")

    seconds, megabytes = pair(lambda run: run.seconds, ".2f"), pair(lambda run: run.megabytes, ".0f")
    cpu = pair(lambda run: run.cpu_seconds, ".2f")
    words = pair(lambda run: len(" ".join(run.lines).split()), ",")
    return [label, peer, f"{theirs.seconds / mine.seconds:.2f}×", seconds, cpu, megabytes, words]


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--shape", choices=SHAPES, default="tiny")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--heat", type=int, default=200, help="lines in each heat")
    parser.add_argument("--lines", type=int, help="lines in the final. Default: all 1,997")
    arguments = parser.parse_args()
    name, layers = SHAPES[arguments.shape]
    lines = [english for english, _ in harness.news_pairs(arguments.data, "fr")[: arguments.lines]]
    folder = harness.emptied(arguments.out / "firefox-speed" / name)
    firefox_stand_ins.write_stand_in(arguments.data, name, folder)
    firefox_stand_ins.end_sentences_after(TOKENS, folder, lines[:FEW])
    find_model(folder)  # converted once, as on a user's first run
    harness.print_machine()

    def ours(beam):  # the guard would try such nonsense again and again, and the peers have none
        return [*harness.NMTKIT, "translate", "--model", folder, "--raw", "--no-split-sentences", "--beam", beam]

    def peer(name, batch, workers=None, beam=1):
        flags = "--workers", usable_cores() if workers is None else workers, "--batch", batch, "--beam", beam
        return firefox_peers.command(name, folder, *flags, "--decoder-layers", layers)

    heat = lines[: arguments.heat]
    heats = {(own, batch): bulk(peer(own, batch), heat) for own, sizes in BATCHES.items() for batch in sizes}
    ranked, mine = sorted(heats, key=lambda entry: heats[entry].seconds), bulk(ours(1), heat)
    rows = [
        row(f"greedy, {len(heat)} lines", f"{own}, batch {batch}", mine, heats[own, batch]) for own, batch in ranked
    ]
    mine, theirs = harness.race(bulk, lines, arguments.rounds, ours(1), peer(*ranked[0]))
    rows.append(row(f"greedy, {len(lines):,} lines", ranked[0][0], mine, theirs))
    rows.append(row("the same, but we alone at beam 5", ranked[0][0], bulk(ours(5), lines), theirs))
    with_beam = peer(*next(entry for entry in ranked if entry[0] == "bergamot"), beam=5)
    rows.append(row(f"beam 5, {FEW} lines", "bergamot", *harness.race(bulk, lines[:FEW], 1, ours(5), with_beam)))
    mine, *alone = harness.race(one_at_a_time, lines[:FEW], 1, ours(1), *(peer(own, 1024, 0) for own in BATCHES))
    rows += [
        row(f"one at a time, greedy, {FEW} lines", own, mine, run) for own, run in zip(BATCHES, alone, strict=True)
    ]
    harness.print_table(
        ["nmtkit / peer", "peer", "speed-up", "seconds", "CPU seconds", "peak MB", "words written"], rows
    )


if __name__ == "__main__":
    main()
