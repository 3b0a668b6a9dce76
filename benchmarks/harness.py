"""Running whole processes, timing them, and printing tables."""

import argparse
import json
import os
import platform
import queue
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import sacrebleu

from nmtkit import files
from nmtkit.host.hardware import usable_cores

NMTKIT = [sys.executable, "-m", "nmtkit"]
CTRANSLATE2_SWITCHES = (["CT2_USE_MKL=0"], *(["CT2_USE_MKL=1", f"CT2_PACKED_GEMM={n}"] for n in (0, 1)))


@dataclass
class Run:
    lines: list[str]
    seconds: float
    megabytes: float


def parser_for(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of corpora; see docs/benchmarks.md")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"), help="for models and other work")
    return parser


def run(*command, stdin="", env=None):
    """Peak memory comes from GNU time, as a child forked from here would inherit ours."""
    with tempfile.NamedTemporaryFile("r") as usage:
        timer = ["/usr/bin/time", "-f", "%M", "-o", usage.name] if Path("/usr/bin/time").exists() else []
        began = time.perf_counter()
        done = subprocess.run(
            [*timer, *map(str, command)], input=stdin.encode(), capture_output=True, env=os.environ | (env or {})
        )
        seconds = time.perf_counter() - began
        if done.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr.decode()[-2000:]}")
        return Run(done.stdout.decode().split("\n")[:-1], seconds, float(usage.read() or "nan") / 1024)


def nmtkit(*arguments, **options):
    return run(*NMTKIT, *arguments, **options)


def bulk(command, lines):
    return run(*command, stdin=as_input(lines))


def one_at_a_time(command, lines):
    """Each line is sent only once the last has been answered."""
    began, answers = time.perf_counter(), []
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for line in lines:
            process.stdin.write(f"{line}\n".encode())
            answers.append(process.stdout.readline().decode().strip())
        process.stdin.close()
    return Run(answers, time.perf_counter() - began, float("nan"))


def tuned(peer, measure, switches, shapes, lines):
    """The peer's quickest command. Its environment is chosen from `switches`, and then its flags from `shapes`."""

    def seconds(environment, shape):
        return measure(["env", *environment, *peer, *shape], lines).seconds

    environment = min(switches, key=lambda own: seconds(own, shapes[0]))
    shape = min(shapes, key=lambda own: seconds(environment, own))
    print("the peer's best:", *environment, *shape, flush=True)
    return ["env", *environment, *peer, *shape]


def in_turns(measure, lines, rounds, *commands):
    """For each round, a run of each command."""
    return [[measure(command, lines) for command in commands] for _ in range(rounds)]


def race(measure, lines, rounds, *commands):
    """The commands take turns, and the quickest run of each counts."""
    runs = in_turns(measure, lines, rounds, *commands)
    return [min(own, key=lambda run: run.seconds) for own in zip(*runs, strict=True)]


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def as_input(lines):
    return "".join(line + "\n" for line in lines)


def lines_of(path):
    return list(files.read_lines(path if path.exists() else f"{path}.gz"))


def pairs_of(path):
    return [tuple(line.split("\t")[:2]) for line in lines_of(path)]


def news_pairs(data, language):
    """NTREX: English, and its translation."""
    return pairs_of(data / f"parallel/dev/en-{language}.ntrex.tsv.gz")


def bleu(found, references, language, ignore_case=False):
    tokenize = "zh" if language == "zh" else "13a"
    return f"{sacrebleu.corpus_bleu(found, [references], tokenize=tokenize, lowercase=ignore_case).score:.2f}"


def training_log(model, split):
    return [record for record in map(json.loads, lines_of(model / "log.jsonl")) if record["split"] == split]


def each_on_own_cores(work, items, cores):
    """Run work(item) for each item, side by side as far as the machine has `cores` to give each."""
    usable, free = sorted(os.sched_getaffinity(0)), queue.Queue()
    for first in range(0, max(1, len(usable) - cores + 1), cores):
        free.put(usable[first : first + cores])

    def pinned(item):
        own = free.get()
        os.sched_setaffinity(0, own)  # of this thread, and so of the processes that it starts
        try:
            return work(item)
        finally:
            free.put(own)

    with ThreadPoolExecutor(free.qsize()) as pool:
        return list(pool.map(pinned, items))


def print_machine():
    info = Path("/proc/cpuinfo")
    names = [line.split(": ")[1] for line in lines_of(info) if line.startswith("model name")] if info.exists() else []
    print(f"{names[0] if names else platform.machine()}, {usable_cores()} cores\n")


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
