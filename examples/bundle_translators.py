"""Build the bundled translators, each of which goes both ways.

    python examples/bundle_translators.py DATA fr runs/fr
    python examples/bundle_translators.py DATA zh runs/zh

DATA holds parallel/en-fr/, parallel/en-zh/ and tatoeba/. Each model takes two to seven hours on one core,
and the same command resumes. It writes OUT/bundle, and OUT/withheld.tsv, which nothing is trained or chosen on.
"""

import argparse
import logging
import zlib
from collections import Counter
from pathlib import Path

from bundling import write_bundle

import nmtkit
from nmtkit import files
from nmtkit.data.overlap import loose
from nmtkit.data.parallel import read_pairs

WITHHELD = 1000
TATOEBA = {"fr": "tatoeba/fra.txt.gz", "zh": "tatoeba/cmn.txt.gz"}
# The run is about one epoch, so a weight says how often each pair is seen.
# Everyday sentences and general prose count for more, and law and software for less.
# Phrases come first, since of two equal pairs the first is kept.
WEIGHTS = {
    "fr": {
        "phrases": 8, "tatoeba": 4, "europarl": 0.5, "aquifer-articles": 0.7, "aquifer-studynotes": 0.7,
        "canada-law": 0.5, "cataclysm": 2, "debian-handbook": 1, "gutenberg-mt": 2, "libreoffice-help": 0.4,
    },
    "zh": {
        "phrases": 20, "tatoeba": 6, "lctt-opensourcecom": 2.5, "lexicon-cedict": 3, "gutenberg-mt": 3,
        "cataclysm": 2.5, "aquifer-articles": 1.5, "aquifer-studynotes": 1.5, "debian-handbook": 1.5,
        "taiwan-law": 0.8, "kubernetes-docs": 0.6, "python-docs": 0.5, "libreoffice-help": 0.5,
    },
}  # fmt: skip
TEACHER = "google-t5/t5-small"
SHAPE = {"width": 256, "heads": 4, "ffn": 512, "encoder_layers": 4, "decoder_layers": 2}
TRAINING = {"max_update": 8000, "max_tokens": 5600, "lr": 0.01, "lr_scheduler": "linear", "warmup_updates": 100}
DROPOUT = {"fr": 0.0, "zh": 0.05}


def pairs_of(path, language):
    return list(read_pairs(str(path), ("en", language), "utf-8", Counter()))


def split(pairs):
    """Training pairs, and one pair for each of the English sentences that hash lowest."""
    keys = sorted({loose(source) for source, _ in pairs}, key=lambda key: (zlib.crc32(key.encode()), key))
    held_out = set(keys[:WITHHELD])
    withheld = {loose(source): (source, target) for source, target in reversed(pairs) if loose(source) in held_out}
    return [pair for pair in pairs if loose(pair[0]) not in held_out], list(withheld.values())


def phrases(pairs):
    """The shortest sentences, also as people type them: with no capital and no full stop."""
    for pair in pairs:
        if pair[0].count(" ") < 2:
            yield pair
            if pair[0].split()[0] not in ("Tom", "Tom's", "I", "I'm", "I'll", "I've", "I'd"):
                yield tuple(text[0].lower() + text[1:].rstrip(" \u00a0\u202f.!。！") for text in pair)


def distil(data, path, threads):
    """The French corpora lack modern words, so a teacher translates English that has them."""
    english = {
        name: dict.fromkeys(source for source, _ in pairs_of(data / f"parallel/en-zh/{name}.tsv.gz", "zh"))
        for name in ("lctt-opensourcecom", "cataclysm", "lexicon-cedict")
    }
    glosses = [text for text in english.pop("lexicon-cedict") if text.islower() and text.count(" ") < 2]
    sentences = [text for texts in english.values() for text in texts if 30 < len(text) < 160 and text[-1] in ".!?"]
    teacher = nmtkit.Translator(TEACHER, source_lang="en", target_lang="fr", threads=threads)
    results = teacher.stream([*glosses, *sentences], beam=1)
    files.write_lines(path, (f"{each.source}\t{each.text}" for each in results if not each.warnings))


def prepare(data, language, out, threads):
    everyday, withheld = split(pairs_of(data / TATOEBA[language], language))
    derived = {"phrases": phrases(everyday), "tatoeba": everyday, "withheld": withheld}
    for name, pairs in derived.items():
        files.write_lines(out / f"{name}.tsv", map("\t".join, pairs))
    synthetic = [out / "distilled.tsv"] * (language == "fr")
    if synthetic and not synthetic[0].exists():
        distil(data, synthetic[0], threads)
    paths = {name: data / f"parallel/en-{language}/{name}.tsv.gz" for name in WEIGHTS[language]}
    paths |= {name: out / f"{name}.tsv" for name in derived}
    corpora = [f"{paths[name]}:weight={weight}" for name, weight in WEIGHTS[language].items()]
    nmtkit.preprocess(
        corpora, out / "work", test=out / "withheld.tsv", synthetic=list(map(str, synthetic)), source_lang="en",
        target_lang=language, both_directions=True, clean=True, simplify=language == "zh", max_length=120,
    )  # fmt: skip
    nmtkit.build_vocab(out / "work", size=20_000)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("language", choices=list(WEIGHTS))
    parser.add_argument("out", type=Path)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    language, out, threads = arguments.language, arguments.out, arguments.threads
    if not (out / "work/vocab").exists():
        prepare(arguments.data, language, out, threads)
    nmtkit.train(
        out / "work", out / "model", augment=True, set=SHAPE, dropout=DROPOUT[language], label_smoothing=0,
        threads=threads, **TRAINING,
    )  # fmt: skip
    write_bundle(out / "model", out / "bundle", "see README.md", "CC BY-SA 4.0")


if __name__ == "__main__":
    main()
