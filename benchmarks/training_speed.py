"""Target tokens per second against JoeyNMT 2.3, on Transformer-Tiny and Multi30k.

    python -m venv joey && joey/bin/pip install torch joeynmt importlib_metadata "setuptools<80"
    python benchmarks/training_speed.py DATA --joey joey/bin/python

Both get the same subwords, Adam, dropout and label smoothing. The peer's batch size is swept.
"""

import json
import re
import shutil

import harness

from nmtkit import files
from nmtkit.text.vocabulary import Vocabularies

LEARNT_TOKENS = 16_000  # in each of the peer's runs; the first quarter is left out as warm-up


def joey_config(out, batch):
    side = {"level": "word", "lowercase": False, "max_length": 100, "voc_file": str(out / "pieces.txt")}
    stack = {"type": "transformer", "num_layers": 4, "num_heads": 4, "hidden_size": 128, "ff_size": 256, "dropout": 0.3}
    stack |= {"layer_norm": "pre", "embeddings": {"embedding_dim": 128, "scale": True, "dropout": 0.3}}
    updates = 4 * max(1, 2 * LEARNT_TOKENS // batch // 4)  # its random batches are about half padding
    return {
        "name": "tiny", "joeynmt_version": "2.3.0", "model_dir": str(out / "joey"), "use_cuda": False,
        "data": {
            "train": str(out / "train"), "dev": str(out / "valid"), "dataset_type": "plain",
            "src": {"lang": "en", **side}, "trg": {"lang": "de", **side},
        },
        "training": {
            "optimizer": "adam", "learning_rate": 0.005, "label_smoothing": 0.1, "normalization": "tokens",
            "batch_type": "token", "batch_size": batch, "updates": updates, "epochs": 1, "overwrite": True,
            "logging_freq": updates // 4, "validation_freq": 10 * updates, "shuffle": True, "scheduling": "exponential",
        },
        "testing": {"eval_metrics": ["bleu"]},
        "model": {"tied_embeddings": True, "tied_softmax": True, "encoder": stack, "decoder": stack},
    }  # fmt: skip


def joey_speed(python, out, batch):
    files.write_lines(out / "joey.yaml", [json.dumps(joey_config(out, batch))])
    harness.run(python, "-m", "joeynmt", "train", out / "joey.yaml", "--skip-test")
    speeds = [float(n) for n in re.findall(r"Tokens per Sec:\s*([\d.]+)", (out / "joey/train.log").read_text())][1:]
    return len(speeds) / sum(1 / speed for speed in speeds)


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--joey", required=True, help="a Python that has JoeyNMT")
    arguments = parser.parse_args()
    out, tok = arguments.out / "speed", arguments.data / "multi30k/tok"
    shutil.rmtree(out, ignore_errors=True)
    harness.nmtkit(
        "preprocess",
        "--train",
        tok / "train",
        "--valid",
        tok / "val",
        "-s",
        "en",
        "-t",
        "de",
        "--destdir",
        out / "work",
    )
    flags = (
        "--arch",
        "transformer-tiny",
        "--optimizer",
        "adam",
        "--max-tokens",
        4096,
        "--max-update",
        40,
        "--log-interval",
        10,
    )
    harness.nmtkit("train", out / "work", "--save-dir", out / "ours", "--device", "cpu", *flags)
    speeds = [record["tokens_per_second"] for record in harness.training_log(out / "ours", "train")[1:]]
    ours = len(speeds) / sum(1 / speed for speed in speeds)

    vocabulary = Vocabularies.load(out / "ours").source
    files.write_lines(out / "pieces.txt", map(vocabulary.token, range(4, len(vocabulary))))
    for name in ("train.en", "train.de", "valid.en", "valid.de"):
        files.write_lines(
            out / name, (" ".join(vocabulary.spell(line)) for line in harness.lines_of(out / "work" / name))
        )
    peers = {batch: joey_speed(arguments.joey, out, batch) for batch in (512, 1024, 4096)}
    harness.print_machine()
    rows = [[f"JoeyNMT, batches of {batch}", f"{speed:,.0f}", f"{ours / speed:.1f}×"] for batch, speed in peers.items()]
    harness.print_table(
        ["trainer", "target tokens/s", "nmtkit's lead"], [["nmtkit, batches of 4096", f"{ours:,.0f}", ""], *rows]
    )


if __name__ == "__main__":
    main()
