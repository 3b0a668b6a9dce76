"""Target tokens per second on Transformer-Tiny and Multi30k, against JoeyNMT 2.3.

    python -m venv joey && joey/bin/pip install torch joeynmt importlib_metadata "setuptools<80"
    python benchmarks/training_speed.py DATA [--joey joey/bin/python]

All get the same subwords, Adam, dropout and label smoothing. JoeyNMT does not batch by length, so it is handed
the corpus in runs of like length, which spares it nearly all padding, and its batch size is swept.
"""

import json
import random
import re

import harness
from harness import nmtkit

from nmtkit.files import write_lines
from nmtkit.text.vocabulary import Vocabularies

TIMED_TOKENS = 100_000  # in each of JoeyNMT's runs, after a fifth as many to warm up
UPDATES = 50


def joey_config(out, batch):
    side = {"level": "word", "lowercase": False, "max_length": 100, "voc_file": str(out / "pieces.txt")}
    stack = {"type": "transformer", "num_layers": 4, "num_heads": 4, "hidden_size": 128, "ff_size": 256, "dropout": 0.3}
    stack |= {"layer_norm": "pre", "embeddings": {"embedding_dim": 128, "scale": True, "dropout": 0.3}}
    updates = 6 * round(TIMED_TOKENS / 5 / batch)
    return {
        "name": "tiny", "joeynmt_version": "2.3.0", "model_dir": str(out / "joey"), "use_cuda": False,
        "data": {
            "train": str(out / "train"), "dev": str(out / "valid"), "dataset_type": "plain",
            "src": {"lang": "en", **side}, "trg": {"lang": "de", **side},
        },
        "training": {
            "optimizer": "adam", "learning_rate": 0.005, "label_smoothing": 0.1, "normalization": "tokens",
            "batch_type": "token", "batch_size": batch, "updates": updates, "epochs": 1, "overwrite": True,
            "logging_freq": updates // 6, "validation_freq": 10 * updates, "shuffle": False,
            "scheduling": "exponential",
        },
        "testing": {"eval_metrics": ["bleu"]},
        "model": {"tied_embeddings": True, "tied_softmax": True, "encoder": stack, "decoder": stack},
    }  # fmt: skip


def write_for_joey(out, vocabulary, batch):
    write_lines(out / "pieces.txt", map(vocabulary.token, range(4, len(vocabulary))))
    for split in ("train", "valid"):
        sides = (map(vocabulary.spell, harness.lines_of(out / f"work/{split}.{language}")) for language in ("en", "de"))
        pairs, runs = sorted(zip(*sides, strict=True), key=lambda pair: (max(map(len, pair)), len(pair[1]))), [[]]
        for pair in pairs:  # cut where JoeyNMT will: once the longest, with its EOS, times the rows fills a batch
            runs[-1].append(pair)
            runs += [[]] * ((1 + max(map(len, pair))) * len(runs[-1]) >= batch)
        runs[:-1] = random.Random(0).sample(runs[:-1], len(runs) - 1)
        for side, language in enumerate(("en", "de")):
            write_lines(out / f"{split}.{language}", (" ".join(pair[side]) for run in runs for pair in run))


def harmonic_mean(speeds):
    return len(speeds) / sum(1 / speed for speed in speeds)


def joey_speed(python, out, batch):
    write_for_joey(out, Vocabularies.load(out / "model").source, batch)
    write_lines(out / "joey.yaml", [json.dumps(joey_config(out, batch))])
    harness.run(python, "-m", "joeynmt", "train", out / "joey.yaml", "--skip-test")
    speeds = re.findall(r"Tokens per Sec:\s*([\d.]+)", (out / "joey/train.log").read_text())
    return harmonic_mean(list(map(float, speeds[1:])))


def nmtkit_speed(tok, out, *extra):
    work = harness.emptied(out) / "work"
    nmtkit("preprocess", "--train", tok / "train", "--valid", tok / "val", "-s", "en", "-t", "de", "--destdir", work)
    nmtkit("build-vocab", work, "--size", 10_000)
    flags = ("--arch", "transformer-tiny", "--optimizer", "adam", "--max-tokens", 4096, "--device", "cpu", *extra)
    nmtkit("train", work, "--save-dir", out / "model", *flags, "--max-update", UPDATES, "--log-interval", 10)
    return harmonic_mean([record["tokens_per_second"] for record in harness.training_log(out / "model", "train")[1:]])


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--joey", help="a Python that has JoeyNMT")
    arguments = parser.parse_args()
    out, tok = arguments.out / "speed", arguments.data / "multi30k/tok"
    speeds = {"nmtkit": nmtkit_speed(tok, out)}
    speeds["nmtkit with `--softmax-samples 0`"] = nmtkit_speed(tok, out, "--softmax-samples", 0)
    for batch in (512, 1024, 2048, 4096) if arguments.joey else ():
        speeds[f"JoeyNMT, batches of {batch}"] = joey_speed(arguments.joey, out, batch)
    harness.print_machine()
    rows = [[name, f"{speed:,.0f}", f"{speeds['nmtkit'] / speed:.2f}×"] for name, speed in speeds.items()]
    harness.print_table(["trainer", "target tokens/s", "nmtkit's lead"], rows)


if __name__ == "__main__":
    main()
