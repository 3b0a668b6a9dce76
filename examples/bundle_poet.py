"""Build the bundled poem model from the Tang and Song poems, the Song 词, and couplets.

    python examples/bundle_poet.py POETRY runs/poems

POETRY holds json/, ci/ and couplets/. It takes about six hours on one core, and the same command resumes.
`--start MODEL` trains a model further: give it a `--seed` that it has not had.
"""

import json
import logging
import random
from pathlib import Path

from bundling import training_parser, write_bundle

import nmtkit
from nmtkit import files
from nmtkit.data.workfolder import WorkFolder
from nmtkit.tasks.poetry.briefs import is_plain, mood_of, occasion_for
from nmtkit.tasks.poetry.occasions import OCCASIONS
from nmtkit.verse.punctuation import split_lines

SHAPE = {"width": 288, "heads": 6, "ffn": 768, "decoder_layers": 7, "dropout": 0.0}
UPDATES = 16_000
TRAINING = {"max_tokens": 6144, "lr": 0.008, "lr_scheduler": "linear", "softmax_samples": 2000}
FURTHER = {"optimizer": "muon", "lr": 0.005, "warmup_updates": 100, "weight_decay": 0.05}
BRIEFS = 3  # each time that a poem is listed, it is given another
COUPLET_SHARE = 0.2  # of the plain octaves, each of which lends a middle couplet


def write_poems(path, examples):
    records = ({"text": text, "title": title, "dynasty": plan.split()[0]} for text, title, plan in examples)
    files.write_lines(path, (json.dumps(record, ensure_ascii=False) for record in records))
    return path


def is_gift(example):
    lines = split_lines(example[0])
    occasion = occasion_for(example[1], lines)
    return mood_of(lines) == "warm" and (is_plain(lines) or (occasion and OCCASIONS[occasion].is_festive))


def middle_couplets(examples):
    generator = random.Random(0)
    for text, _, plan in examples:
        if (
            plan.split()[1].endswith("lv")
            and is_plain(lines := split_lines(text))
            and generator.random() < COUPLET_SHARE
        ):
            first = generator.choice((2, 4))
            yield "\t".join(lines[first : first + 2])


def prepare(poetry, out):
    """Validation is of poems alone. Those fit for gifts are listed twice as often."""
    nmtkit.preprocess(poetry / "json", out / "poems", task="poem", max_length=112, valid_size=2000)
    poems = WorkFolder.open(out / "poems")
    train = list(poems.examples("train"))
    files.write_lines(out / "middle-couplets.tsv", middle_couplets(train))
    corpora = [
        write_poems(out / "train.jsonl", train),
        write_poems(out / "gifts.jsonl", filter(is_gift, train)),
        poetry / "ci",
        out / "middle-couplets.tsv",
        poetry / "couplets/primers.tsv.gz",
        *[poetry / "couplets/couplets.tsv.gz"] * 2,
    ]
    valid = write_poems(out / "valid.jsonl", poems.examples("valid"))
    nmtkit.preprocess(corpora * BRIEFS, out / "work", valid, task="poem", max_length=120)
    nmtkit.build_vocab(out / "work", min_freq=6 * BRIEFS)
    nmtkit.binarize(out / "work")


def main():
    parser = training_parser(__doc__, UPDATES)
    parser.add_argument("poetry", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    out = arguments.out
    options = TRAINING | {"max_update": arguments.updates, "seed": arguments.seed, "threads": arguments.threads}
    options |= FURTHER | {"finetune_from_model": arguments.start} if arguments.start else {"set": SHAPE}
    if not (out / "work/shards").exists():
        prepare(arguments.poetry, out)
    nmtkit.train(out / "work", out / "model", **options)
    write_bundle(out / "model", out / "bundle", "see README.md", "MIT")


if __name__ == "__main__":
    main()
