"""Peak memory and time for each pair, from one to ten million generated sentence pairs.

python benchmarks/scale.py [--pairs 1000000 --pairs 10000000]
"""

import argparse
import shutil
from pathlib import Path

import harness
import numpy as np

from nmtkit import files

CHUNK = 100_000


def generate(path, pairs):
    """Made-up words with Zipf frequencies, 4 to 16 to a sentence."""
    random = np.random.default_rng(0)
    letters = np.array(list("etaoinshrdlucmfwyp"))
    sides = [
        np.array(["".join(random.choice(letters, n)) for n in random.integers(2, 9, 100_000)], object) for _ in "ab"
    ]
    with path.open("w") as file:
        for _ in range(0, pairs, CHUNK):
            ends = random.integers(4, 17, min(CHUNK, pairs)).cumsum().tolist()
            ranks = (100_000 ** random.random(ends[-1])).astype(int) - 1
            source, target = (side[ranks].tolist() for side in sides)
            file.writelines(
                f"{' '.join(source[a:b])}\t{' '.join(target[a:b])}\n" for a, b in zip([0, *ends], ends, strict=False)
            )


def measure(pairs, out):
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    generate(out / "pairs.txt", pairs)
    work = out / "work"
    steps = {
        "preprocess": ("--train", out / "pairs.txt", "-s", "a", "-t", "b", "--destdir", work),
        "build-vocab": (work, "--size", 32_000),  # the default would grow with the corpus
        "binarize": (work,),
        "train": (
            work,
            "--save-dir",
            out / "model",
            "--max-update",
            30,
            "--log-interval",
            15,
            "--set",
            "width=64",
            "--max-tokens",
            2000,
            "--device",
            "cpu",
        ),
    }
    rows = []
    for step, flags in steps.items():
        run = harness.nmtkit(step, *flags)
        each = 1e6 * run.seconds / pairs
        if step == "train":  # an epoch would take hours, so its rate is read from the log
            each = (
                1e6
                * _target_tokens(work)
                / pairs
                / harness.training_log(out / "model", "train")[-1]["tokens_per_second"]
            )
        rows.append([step, f"{pairs:,}", f"{each:.1f}", f"{run.megabytes:.0f}"])
    shutil.rmtree(out)
    return rows


def _target_tokens(work):
    return files.read_json(work / "shards/manifest.json")["splits"]["train"]["tokens"]["target"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, action="append")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks"))
    arguments = parser.parse_args()
    harness.print_machine()
    sizes = [measure(pairs, arguments.out / f"scale{pairs}") for pairs in arguments.pairs or (10**6, 10**7)]
    harness.print_table(
        ["step", "pairs", "µs a pair", "peak MB"], [row for rows in zip(*sizes, strict=True) for row in rows]
    )


if __name__ == "__main__":
    main()
