"""Build the bundled translators, each of which goes both ways.

    python examples/bundle_translators.py DATA fr runs/fr
    python examples/bundle_translators.py DATA zh runs/zh

DATA holds parallel/en-fr/, parallel/en-zh/ and tatoeba/. Each model takes about six hours on one core, in two runs,
and the same command resumes. `--start MODEL` takes the place of the first run, so a bundled model can be trained
further: give it a `--seed` that it has not had. The result is then the mean of the weights before and after, which
scores better than either. It writes OUT/bundle, and OUT/withheld.tsv, which nothing is trained on.
"""

import logging
import random
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

from bundling import training_parser, write_bundle
from dictionary_sentences import common_glosses, dictionary_sentences

import nmtkit
from nmtkit import files
from nmtkit.data.overlap import loose
from nmtkit.data.parallel import read_pairs
from nmtkit.engine.calibration import add_preview
from nmtkit.host.hardware import usable_cores
from nmtkit.preparation.lexicon import mine_lexicon
from nmtkit.runtime.loading import find_model
from nmtkit.text.chinese import simplified

WITHHELD = 1000
DICTIONARY = "lexicon-cedict"
TATOEBA = {"fr": "tatoeba/fra.txt.gz", "zh": "tatoeba/cmn.txt.gz"}
# Everyday sentences and general prose count for more, and law and software for less.
# Phrases come first, since of two equal pairs the first is kept.
WEIGHTS = {
    "fr": {
        "phrases": 24, "tatoeba": 9, "common-words": 12, "europarl": 1, "gutenberg-mt": 1, "cataclysm": 1,
        "debian-handbook": 1, "aquifer-articles": 0.6, "aquifer-studynotes": 0.6, "canada-law": 0.5,
        "libreoffice-help": 0.4,
    },
    "zh": {
        "phrases": 40, "tatoeba": 2, "common-words": 5, "lctt-opensourcecom": 1, "gutenberg-mt": 1, "cataclysm": 1,
        "debian-handbook": 1, "aquifer-articles": 0.7, "aquifer-studynotes": 0.7, "taiwan-law": 0.4,
        "kubernetes-docs": 0.3, "python-docs": 0.3, "libreoffice-help": 0.3, "lexicon-cedict": 0.3,
    },
}  # fmt: skip
SYNTHETIC_WEIGHTS = {"fr": {"distilled": 1}, "zh": {"lessons": 0.4, "back-translated": 1}}
CARRIERS = ("tatoeba", "lctt-opensourcecom", "gutenberg-mt", "cataclysm", "aquifer-articles")
DISTILLED_LESSONS = 75_000
BACK_TRANSLATED = {"parallel/en-fr/europarl.tsv.gz": 90_000, TATOEBA["fr"]: 20_000}
TEACHER = "google-t5/t5-small"
SHAPE = {"width": 256, "heads": 4, "ffn": 512, "encoder_layers": 4, "decoder_layers": 2}
TRAINING = {
    "optimizer": "muon", "max_tokens": 5600, "lr_scheduler": "linear", "warmup_updates": 100, "softmax_samples": 1000,
    "label_smoothing": 0, "augment": True,
}  # fmt: skip
FIRST_RUN = {"max_update": 8000, "lr": 0.01, "set": SHAPE}
SECOND_UPDATES = 12_000
SECOND_RUN = {"lr": 0.005, "adam_eps": 3e-5, "weight_decay": 0.05}
PREVIEWED_SENTENCES = 200
DROPOUT = {"fr": 0.0, "zh": 0.05}


def pairs_of(path, language):
    return list(read_pairs(str(path), ("en", language), "utf-8", Counter()))


def is_phrase(english):
    return english.count(" ") < 2


def split(pairs):
    """Training pairs, and one pair for each of the English sentences that hash lowest, but for set phrases."""
    keys = sorted({loose(source) for source, _ in pairs}, key=lambda key: (zlib.crc32(key.encode()), key))
    held_out = set(keys[:WITHHELD]) - {loose(source) for source, _ in pairs if is_phrase(source)}
    withheld = {loose(source): (source, target) for source, target in reversed(pairs) if loose(source) in held_out}
    return [pair for pair in pairs if loose(pair[0]) not in held_out], list(withheld.values())


def phrases(pairs):
    """The shortest sentences, also as people type them: with no capital and no full stop."""
    for pair in pairs:
        if is_phrase(pair[0]):
            yield pair
            if pair[0].split()[0] not in ("Tom", "Tom's", "I", "I'm", "I'll", "I've", "I'd"):
                yield tuple(text[0].lower() + text[1:].rstrip(" \u00a0\u202f.!。！") for text in pair)


def chinese_corpora(data):
    corpora = {path.name.split(".")[0]: pairs_of(path, "zh") for path in sorted(data.glob("parallel/en-zh/*.gz"))}
    everyday, _ = split(pairs_of(data / TATOEBA["zh"], "zh"))
    return corpora | {"tatoeba": [(english, simplified(chinese)) for english, chinese in everyday]}


def lessons(corpora, languages):
    """For the words of `languages` that only the dictionary has."""
    sentences = [pair for name, pairs in corpora.items() if name != DICTIONARY for pair in pairs]
    carriers = [pair for name in CARRIERS for pair in corpora[name]]
    return list(dictionary_sentences(corpora[DICTIONARY], sentences, carriers, languages))


def translated(sentences, model, language, threads, beam):
    translator = nmtkit.Translator(model, source_lang="en", target_lang=language, threads=threads)
    results = translator.stream(list(dict.fromkeys(sentences)), beam=beam)
    return [(each.source, each.text) for each in results if not each.warnings]


def distilled(corpora, threads):
    """The French corpora lack modern words, so a teacher translates English that has them."""
    glosses = [text for text, _ in corpora[DICTIONARY] if text.islower() and text.count(" ") < 2]
    prose = [text for name in ("lctt-opensourcecom", "cataclysm") for text, _ in corpora[name]]
    sentences = [text for text in prose if 30 < len(text) < 160 and text[-1] in ".!?"]
    sentences += random.Random(0).sample([text for text, _ in lessons(corpora, ["en"])], DISTILLED_LESSONS)
    return translated(glosses + sentences, TEACHER, "fr", threads, beam=1)


def back_translated(data, threads):
    """The Chinese corpora say little of public affairs or daily life, so the last model translates English on them."""
    sentences = []
    for path, count in BACK_TRANSLATED.items():
        english = [text for text, _ in pairs_of(data / path, "fr") if 25 < len(text) < 170]
        sentences += random.Random(0).sample(english, count)
    return translated(sentences, "general-en-zh", "zh", threads, beam=2)


def prepare(data, language, out, threads):
    everyday, withheld = split(pairs_of(data / TATOEBA[language], language))
    derived, chinese = {"phrases": phrases(everyday), "tatoeba": everyday, "withheld": withheld}, chinese_corpora(data)
    if language == "zh":
        derived["common-words"] = common_glosses(chinese[DICTIONARY])
        derived["lessons"] = lessons(chinese, ["en", "zh"])
        derived["back-translated"] = back_translated(data, threads)
    else:
        derived["common-words"] = mine_lexicon(everyday).items()
        if not (out / "distilled.tsv").exists():
            derived["distilled"] = distilled(chinese, threads)
    for name, pairs in derived.items():
        files.write_lines(out / f"{name}.tsv", map("\t".join, pairs))
    paths = {name: data / f"parallel/en-{language}/{name}.tsv.gz" for name in WEIGHTS[language]}
    paths |= {name: out / f"{name}.tsv" for name in derived}
    corpora = [f"{paths[name]}:weight={weight}" for name, weight in WEIGHTS[language].items()]
    synthetic = [f"{out / name}.tsv:weight={weight}" for name, weight in SYNTHETIC_WEIGHTS[language].items()]
    nmtkit.preprocess(
        corpora, out / "work", test=out / "withheld.tsv", synthetic=synthetic, source_lang="en",
        target_lang=language, both_directions=True, clean=True, simplify=language == "zh", max_length=120,
    )  # fmt: skip
    nmtkit.build_vocab(out / "work", size=20_000)


def write_mean(start, out, threads):
    before, after = find_model(start), find_model(out / "model").weights()
    mean, vocabulary = replace(before, path=out / "mean"), before.vocabularies.source
    mean.save_description()
    mean.save_weights({name: (tensor + after[name]) / 2 for name, tensor in before.weights().items()})
    texts = [
        mean.config.prefix_for(source, target) + line
        for source, target in mean.config.directions
        for line in random.Random(0).sample(list(files.read_lines(out / f"work/valid.{source}")), PREVIEWED_SENTENCES)
    ]
    add_preview(mean, [[*vocabulary.encode(text), vocabulary.specials.eos] for text in texts], threads)
    return mean.path


def main():
    parser = training_parser(__doc__, SECOND_UPDATES)
    parser.add_argument("data", type=Path)
    parser.add_argument("language", choices=list(WEIGHTS))
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    language, out, threads = arguments.language, arguments.out, arguments.threads
    if not (out / "work/vocab").exists():
        prepare(arguments.data, language, out, threads)
    options = TRAINING | {"dropout": DROPOUT[language], "threads": threads}
    if not arguments.start:
        nmtkit.train(out / "work", out / "first", **FIRST_RUN, **options)
    start = arguments.start or str(out / "first")
    options |= SECOND_RUN | {"max_update": arguments.updates, "seed": arguments.seed}
    nmtkit.train(out / "work", out / "model", finetune_from_model=start, **options)
    finished = write_mean(start, out, threads or usable_cores()) if arguments.start else out / "model"
    write_bundle(finished, out / "bundle", "see README.md", "CC BY-SA 4.0")


if __name__ == "__main__":
    main()
