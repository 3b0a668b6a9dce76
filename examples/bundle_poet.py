"""Build the bundled poem model: first on the Tang and Song poems, 词 and couplets, and then on the project's own.

    python examples/bundle_poet.py POETRY runs/poems

POETRY holds json/, ci/ and couplets/. The first stage takes about six hours on one core, and the same command
resumes. `--start MODEL` takes its place. Then refit the ranker, with build_taste.py.
"""

import json
import logging
import random
from collections import Counter
from pathlib import Path

from bundling import training_parser, write_bundle
from growing import add_characters
from poem_corpora import is_held_out, own_poems

import nmtkit
from nmtkit import files
from nmtkit.data.poems import read_poems
from nmtkit.data.workfolder import WorkFolder
from nmtkit.runtime.loading import find_model
from nmtkit.tasks.poetry.briefs import is_plain, mood_of
from nmtkit.tasks.poetry.prompts import TODAY, plain_request
from nmtkit.verse.diction import diction
from nmtkit.verse.forms import FORMS
from nmtkit.verse.punctuation import split_lines

SHAPE = {"width": 288, "heads": 6, "ffn": 768, "decoder_layers": 7, "dropout": 0.0}
CLASSICAL = {"max_tokens": 6144, "lr": 0.008, "lr_scheduler": "linear", "softmax_samples": 2000, "max_update": 16_000}
TUNING = CLASSICAL | {
    "optimizer": "muon", "lr": 0.003, "warmup_updates": 30, "weight_decay": 0.05, "max_tokens": 4096, "dropout": 0.1,
}  # fmt: skip
UPDATES = 1000
PLAINEST = 26_000  # classical poems that stay in the second stage
OWN_BRIEFS = 5
BRIEFS = 3  # each time that a poem is listed, it is given another
COUPLET_SHARE = 0.2  # of the plain octaves, each of which lends a middle couplet


def write_poems(path, examples):
    records = ({"text": text, "title": title, "dynasty": plan.split()[0]} for text, title, plan in examples)
    files.write_lines(path, (json.dumps(record, ensure_ascii=False) for record in records))
    return path


def write_own(path, poems):
    def record(poem):
        body = (
            dict(zip(("first", "second"), poem.text.split("\n"), strict=True))
            if poem.is_couplet
            else {"text": poem.text}
        )
        return body | dict(zip(("request", "acrostic", "keyword"), poem.commission, strict=True)) | {"tune": poem.tune}

    files.write_lines(path, (json.dumps(record(poem), ensure_ascii=False) for poem in poems))
    return path


def is_gift(example):
    return mood_of(lines := split_lines(example[0])) == "warm" and is_plain(lines)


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


def prepare_classical(poetry, out):
    """Validation is of poems alone. Those fit for gifts are listed twice as often."""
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


def prepare_today(poetry, parent, out):
    """The plainest of the old poems keep up its vocabulary, and its voice for finishing classical lines."""
    own, classical = own_poems(), list(WorkFolder.open(out / "poems").examples("train"))
    short = (example for example in classical if example[2].split()[1] in FORMS)
    plainest = sorted(short, key=lambda example: -diction().plainness(split_lines(example[0])))[:PLAINEST]
    songs = [
        poem for poem in read_poems(str(poetry / "ci")) if len(poem.text) < 150 and is_plain(split_lines(poem.text))
    ]
    files.write_lines(out / "songs.jsonl", (json.dumps({"text": own.text, "tune": own.tune}) for own in songs))
    corpora = [
        write_poems(out / "plainest.jsonl", plainest), out / "songs.jsonl", *poetry.glob("couplets/*.gz"),
        *[write_own(out / "own.jsonl", (poem for poem in own if not is_held_out(poem)))] * OWN_BRIEFS,
    ]  # fmt: skip
    valid = write_own(out / "own-valid.jsonl", filter(is_held_out, own))
    characters = Counter(plain_request("".join("".join([*poem.commission, poem.text]) for poem in own)))
    add_characters(
        parent, [f"<{TODAY}>", *(own for own, count in characters.most_common() if count > 1)], out / "start"
    )
    nmtkit.preprocess(corpora, out / "today", valid, task="poem", max_length=120)


def main():
    parser = training_parser(__doc__, UPDATES)
    parser.add_argument("poetry", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    poetry, out, common = arguments.poetry, arguments.out, {"seed": arguments.seed, "threads": arguments.threads}
    if not (out / "poems/work.json").exists():
        nmtkit.preprocess(poetry / "json", out / "poems", task="poem", max_length=112, valid_size=2000)
    if not arguments.start:
        if not (out / "work/shards").exists():
            prepare_classical(poetry, out)
        nmtkit.train(out / "work", out / "classical", set=SHAPE, **CLASSICAL | common)
    parent = find_model(arguments.start or str(out / "classical"))
    if not (out / "today/work.json").exists():
        prepare_today(poetry, parent, out)
    options = TUNING | common | {"max_update": arguments.updates}
    nmtkit.train(out / "today", out / "model", finetune_from_model=str(out / "start"), **options)
    write_bundle(out / "model", out / "bundle", "see README.md", "MIT")


if __name__ == "__main__":
    main()
