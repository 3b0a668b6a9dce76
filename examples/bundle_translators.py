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
import random
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from bundling import training_parser, write_bundle
from calibrating import calibrate
from growing import grow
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
from nmtkit import files
from nmtkit.data.overlap import loose
from nmtkit.data.workfolder import WorkFolder
from nmtkit.runtime.loading import find_model
from nmtkit.text.vocabulary import Vocabularies

TEACHER = "google-t5/t5-small"
VOCABULARY = {"fr": 20_000, "zh": 32_000}
SHAPES = {"fr": {"encoder_layers": 4, "ffn": 512}, "zh": {"encoder_layers": 6, "ffn": 1024}}
SHAPE = {"width": 256, "heads": 4, "decoder_layers": 2}
TRAINING = {
    "optimizer": "muon", "lr": 0.004, "lr_scheduler": "linear", "warmup_updates": 50, "adam_eps": 1e-5,
    "weight_decay": 0.05, "max_tokens": 8000, "softmax_samples": 1000, "label_smoothing": 0, "dropout": 0,
    "augment": True,
}  # fmt: skip
ROUNDS, UPDATES = 4, 6000
BACK_TRANSLATED = 150_000  # lines of each language in a round
KEPT_SHARE = 0.7
STAND_IN_WEIGHT = 1.5
LONGEST_LINE = 250  # characters


def monolingual(data, language):
    paths = sorted(data.glob(f"monolingual/{language}-*.gz"))
    return [line for path in paths for line in files.read_lines(path) if len(line) < LONGEST_LINE]


def translated(lines, model, source, target, threads):
    """The pairs that the model is surest of."""
    translator = nmtkit.Translator(model, source_lang=source, target_lang=target, threads=threads)
    results = translator.stream(lines, beam=1)
    scored = sorted((-own.confidence, own.source, own.text) for own in results if own.sentences)
    return [(line, text) for _, line, text in scored[: round(KEPT_SHARE * len(scored))]]


def machine_made(data, language, model, number, folder, threads):
    """Corpora as `preprocess` names them. A model learns to write only what people or its teacher wrote."""
    if language == "fr":
        if not (path := folder.parent / "distilled.tsv").exists():
            write_pairs(path, translated(monolingual(data, "en"), TEACHER, "en", "fr", threads))
        return both_ways(path, language, 1.5)
    corpora = []
    for written, read in [("en", language), (language, "en")] if number > 1 else []:
        lines = monolingual(data, written)
        lines = random.Random(number).sample(lines, min(len(lines), BACK_TRANSLATED))
        pairs = [pair[::-1] for pair in translated(lines, model, written, read, threads)]
        corpora.append(f"{write_pairs(folder / f'{read}-{written}.tsv', pairs)}:s={read}:t={written}")
    return corpora


def both_ways(path, language, weight):
    return [f"{path}:weight={weight}", f"{path}:weight={weight}:swap:s={language}:t=en"]


def prepare_round(data, language, out, folder, made):
    public, (own, own_valid) = WorkFolder.open(out / "public"), own_pairs(language)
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
    nmtkit.preprocess(
        corpora + made, folder / "work", both_ways(write_pairs(folder / "valid.tsv", valid), language, 1),
        source_lang="en", target_lang=language, simplify=language == "zh",
    )  # fmt: skip


def first_model(start, language, out):
    if not (out / "public/vocab").exists():
        nmtkit.build_vocab(out / "public", size=VOCABULARY[language])
    if not start:
        nmtkit.train(out / "public", out / "start", set=SHAPE | SHAPES[language], **TRAINING | {"max_update": 1})
    elif (parent := find_model(start)).config.settings | SHAPES[language] != parent.config.settings:
        grow(parent, Vocabularies.load(out / "public/vocab"), SHAPES[language], out / "start")
    return str(out / "start") if (out / "start").exists() else start


def main():
    parser = training_parser(__doc__, UPDATES)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--first-round", type=int, default=1, help="2 or more, for a start that can back-translate.")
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
            prepare_round(data, language, out, folder, machine_made(data, language, model, number, folder, threads))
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
