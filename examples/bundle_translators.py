"""Build the bundled translators, each of which goes both ways.

    python examples/bundle_translators.py DATA zh runs/zh
    python examples/bundle_translators.py DATA fr runs/fr

DATA holds parallel/, monolingual/ and tatoeba/. Training goes in rounds, and the same command resumes. French learns
from t5-small's translations of Wikipedia. Chinese has no teacher, so each round after the first has the last round's
model translate Wikipedia, and learns to write the originals from the better of those translations.

`--start MODEL` gives the first round a model to go on from, which is grown to the vocabulary and shape here if need
be. A model that had these rounds needs a `--seed` that it has not had. Each round writes OUT/round-N/bundle.
"""

import logging
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from bundling import training_parser, write_bundle
from calibrating import calibrate
from growing import grow
from machine_pairs import back_translated, distilled
from translator_corpora import (
    OWN_WEIGHT,
    STAND_IN_SHARES,
    WEIGHTS,
    clean_public_corpora,
    own_pairs,
    pairs_of,
    public_corpora,
    stand_ins,
    tested_rows,
    write_pairs,
)

import nmtkit
from nmtkit.data.overlap import loose
from nmtkit.data.workfolder import WorkFolder
from nmtkit.runtime.loading import find_model
from nmtkit.text.vocabulary import Vocabularies

VOCABULARY = {"fr": 20_000, "zh": 32_000}
SHAPES = {"fr": {"encoder_layers": 4, "ffn": 512}, "zh": {"encoder_layers": 6, "ffn": 1024}}
SHAPE = {"width": 256, "heads": 4, "decoder_layers": 2}
TRAINING = {
    "optimizer": "muon", "lr": 0.004, "lr_scheduler": "linear", "warmup_updates": 50, "adam_eps": 1e-5,
    "weight_decay": 0.05, "max_tokens": 8000, "softmax_samples": 1000, "label_smoothing": 0, "dropout": 0,
    "augment": True, "anchor": 0,
}  # fmt: skip
ROUNDS, UPDATES = 4, 6000
STAND_IN_WEIGHT = 1.5
DISTILLED_IN_EPOCH = 600_000  # pairs, which make about half of it


def machine_made(arguments, model, number, unseen):
    """Corpora as `preprocess` names them. A model learns to write only what people or its teacher wrote."""
    data, language, threads = arguments.data, arguments.language, arguments.threads
    folder = arguments.out / f"round-{number}"
    if language == "fr":
        pairs = list(unseen(distilled(data, arguments.out, arguments.lines, threads)))
        weight = round(DISTILLED_IN_EPOCH / len(pairs), 1)
        return both_ways(write_pairs(folder / "distilled.tsv", pairs), language, weight)
    corpora = []
    for read, written in [(language, "en"), ("en", language)] if number > 1 else []:
        pairs = back_translated(data, model, read, written, arguments.lines, (arguments.seed or 0) + number, threads)
        corpora.append(f"{write_pairs(folder / f'{read}-{written}.tsv', unseen(pairs))}:s={read}:t={written}")
    return corpora


def both_ways(path, language, weight):
    return [f"{path}:weight={weight}", f"{path}:weight={weight}:swap:s={language}:t=en"]


def prepare_round(arguments, model, number):
    data, language, folder = arguments.data, arguments.language, arguments.out / f"round-{number}"
    public, (own, own_valid) = WorkFolder.open(arguments.out / "public"), own_pairs(language)
    valid = [*public.examples("valid"), *own_valid]
    held_out = {loose(text) for row in [*valid, *public.examples("test"), *tested_rows()] for text in row}

    def unseen(pairs):
        return (pair for pair in pairs if held_out.isdisjoint(map(loose, pair)))

    corpora = both_ways(write_pairs(folder / "own.tsv", unseen(own)), language, OWN_WEIGHT)
    taught = stand_ins(
        {
            name: list(unseen(pairs))
            for name, pairs in (public_corpora(data, language)[0] | {"own": own}).items()
            if name in STAND_IN_SHARES
        },
        language,
    )
    corpora += both_ways(write_pairs(folder / "stand-ins.tsv", taught), language, STAND_IN_WEIGHT)
    for index, (weight, rows) in enumerate(groupby(public.weighted_examples("train"), itemgetter(1))):
        corpora += both_ways(
            write_pairs(folder / f"public-{index}.tsv", unseen(map(itemgetter(0), rows))), language, weight
        )
    corpora += machine_made(arguments, model, number, unseen)
    nmtkit.preprocess(
        corpora, folder / "work", both_ways(write_pairs(folder / "valid.tsv", valid), language, 1),
        source_lang="en", target_lang=language, simplify=language == "zh",
    )  # fmt: skip


def first_model(start, language, out):
    parent, shape = start and find_model(start), SHAPE | SHAPES[language]
    keeps_vocabulary = parent and len(parent.vocabularies.target) == VOCABULARY[language]
    if keeps_vocabulary and parent.config.settings | shape == parent.config.settings:
        return start
    if not keeps_vocabulary and not (out / "public/vocab").exists():
        nmtkit.build_vocab(out / "public", size=VOCABULARY[language])
    if parent:
        vocabularies = parent.vocabularies if keeps_vocabulary else Vocabularies.load(out / "public/vocab")
        grow(parent, vocabularies, shape, out / "start")
    else:
        nmtkit.train(out / "public", out / "start", set=shape, **TRAINING | {"max_update": 1})
    return str(out / "start")


def main():
    parser = training_parser(__doc__, UPDATES)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--first-round", type=int, default=1, help="2 or more, for a start that can back-translate.")
    parser.add_argument("--lines", type=int, help="How many of each language a model translates.")
    parser.add_argument("data", type=Path)
    parser.add_argument("language", choices=list(WEIGHTS))
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    data, language, out, threads = arguments.data, arguments.language, arguments.out, arguments.threads
    if not (out / "public/work.json").exists():
        clean_public_corpora(data, language, out)
    model = first_model(arguments.start, language, out)
    for number in range(arguments.first_round, arguments.rounds + 1):
        folder = out / f"round-{number}"
        if not (folder / "work/work.json").exists():
            prepare_round(arguments, model, number)
        options = TRAINING | {
            "max_update": arguments.updates,
            "seed": (arguments.seed or 0) + number,
            "threads": threads,
        }
        nmtkit.train(folder / "work", folder / "model", finetune_from_model=model, **options)
        write_bundle(folder / "model", folder / "bundle", "see README.md", "CC BY-SA 4.0")
        calibrate(folder / "bundle", pairs_of(folder / "valid.tsv", language), language, threads)
        model = str(folder / "model")


if __name__ == "__main__":
    main()
