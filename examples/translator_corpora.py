"""What the bundled translators learn from: public corpora, the project's own, and pairs that are derived from them."""

import random
import zlib
from collections import Counter
from pathlib import Path

from dictionary_sentences import common_glosses, dictionary_sentences
from stand_in_sentences import stand_in_sentences

import nmtkit
from nmtkit import files
from nmtkit.data.overlap import loose
from nmtkit.data.parallel import read_pairs
from nmtkit.preparation.lexicon import mine_lexicon
from nmtkit.text.chinese import simplified

OWN = Path(__file__).parents[1] / "corpora"
WITHHELD = 1000
DICTIONARY = "lexicon-cedict"
TATOEBA = {"fr": "tatoeba/fra.txt.gz", "zh": "tatoeba/cmn.txt.gz"}
# How often an epoch sees each pair. Everyday sentences and general prose count for more, and law and software for
# less. Phrases come first, since of two equal pairs the first is kept.
WEIGHTS = {
    "fr": {
        "phrases": 24, "tatoeba": 4, "common-words": 12, "europarl": 0.35, "gutenberg-mt": 1, "cataclysm": 1,
        "debian-handbook": 1, "aquifer-articles": 0.6, "aquifer-studynotes": 0.6, "canada-law": 0.5,
        "libreoffice-help": 0.4,
    },
    "zh": {
        "phrases": 10, "tatoeba": 2, "tatoeba-extra": 2, "hsk-sentences": 2, "hanzigraph-examples": 1,
        "common-words": 3, "mlqe-wikipedia": 2, "xquad": 2, "tico19": 2, "pud": 2, "plurality-book": 1.5,
        "lctt-opensourcecom": 0.7, "gutenberg-mt": 1, "cataclysm": 0.5, "debian-handbook": 0.5, "aquifer-articles": 0.4,
        "aquifer-studynotes": 0.4, "taiwan-law": 0.2, "kubernetes-docs": 0.15, "python-docs": 0.15,
        "libreoffice-help": 0.3, "lexicon-cldr": 3, "lexicon-titles": 1, "lexicon-cedict": 0.5, "lexicon-names": 0.5,
    },
}  # fmt: skip
OWN_WEIGHT, LESSON_WEIGHT = 10, 0.25
CARRIERS = ("tatoeba", "lctt-opensourcecom", "gutenberg-mt", "cataclysm", "aquifer-articles")
VALIDATED = {
    "fr": ("europarl", "gutenberg-mt", "aquifer-articles"),
    "zh": ("mlqe-wikipedia", "xquad", "tico19", "pud", "plurality-book", "tatoeba-extra"),
}
VALID_PAIRS = 100  # of each of those
OWN_VALID_SHARE = 1 / 50
# The share of each corpus's sentences with names that are taught again with stand-ins.
STAND_IN_SHARES = {"own": 1, "tatoeba": 0.5, "mlqe-wikipedia": 1, "pud": 1, "tico19": 0.5, "lctt-opensourcecom": 0.1}
STAND_IN_SOURCES = 25_000  # pairs of each


def pairs_of(path, language):
    return list(read_pairs(str(path), ("en", language), "utf-8", Counter()))


def some(lines, count, seed=0):
    return random.Random(seed).sample(lines, min(len(lines), count))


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


def public_corpora(data, language):
    """By name, and Tatoeba's withheld pairs."""
    paths = sorted(data.glob(f"parallel/en-{language}/*.gz"))
    everyday, withheld = split(pairs_of(data / TATOEBA[language], language))
    everyday = [(english, simplified(other) if language == "zh" else other) for english, other in everyday]
    return {path.name.split(".")[0]: pairs_of(path, language) for path in paths} | {"tatoeba": everyday}, withheld


def tested_rows():
    """The test set: English, Chinese and French."""
    return [line.split("\t")[1:] for line in files.read_lines(OWN / "test/everyday.tsv")]


def own_pairs(language):
    """For training and for validation, less any that share a side with the test set."""
    tested = {loose(text) for row in tested_rows() for text in row}
    lines = (line for path in sorted(OWN.glob(f"en-{language}/*.tsv")) for line in files.read_lines(path))
    train, valid = [], []
    for pair in (tuple(line.split("\t")) for line in lines):
        is_held_out = not is_phrase(pair[0]) and zlib.crc32(pair[0].encode()) < OWN_VALID_SHARE * 2**32
        if tested.isdisjoint(map(loose, pair)):
            (valid if is_held_out else train).append(pair)
    return train, valid


def lessons(corpora):
    """For the words that only the dictionary has."""
    sentences = [pair for name, pairs in corpora.items() if not name.startswith("lexicon") for pair in pairs]
    carriers = [pair for name in CARRIERS for pair in corpora[name]]
    return dictionary_sentences(corpora[DICTIONARY], sentences, carriers, ["en", "zh"])


def stand_ins(corpora, language):
    for name, share in STAND_IN_SHARES.items():
        yield from stand_in_sentences(some(corpora.get(name, []), STAND_IN_SOURCES), language, share)


def write_pairs(path, pairs):
    files.write_lines(path, map("\t".join, pairs))
    return path


def clean_public_corpora(data, language, out):
    """Into the work folder OUT/public. It also writes OUT/withheld.tsv, which nothing is trained on."""
    corpora, withheld = public_corpora(data, language)
    words = common_glosses(corpora[DICTIONARY]) if language == "zh" else mine_lexicon(corpora["tatoeba"]).items()
    derived = {"phrases": phrases(corpora["tatoeba"]), "tatoeba": corpora["tatoeba"], "common-words": words}
    paths = {name: data / f"parallel/en-{language}/{name}.tsv.gz" for name in corpora}
    paths |= {name: write_pairs(out / f"{name}.tsv", pairs) for name, pairs in derived.items()}
    valid = [pair for name in VALIDATED[language] for pair in random.Random(0).sample(corpora[name], VALID_PAIRS)]
    made = [f"{write_pairs(out / 'lessons.tsv', lessons(corpora))}:weight={LESSON_WEIGHT}"] if language == "zh" else []
    nmtkit.preprocess(
        [f"{paths[name]}:weight={weight}" for name, weight in WEIGHTS[language].items()], out / "public",
        write_pairs(out / "valid.tsv", valid), write_pairs(out / "withheld.tsv", withheld), synthetic=made,
        source_lang="en", target_lang=language, both_directions=True, clean=True, simplify=language == "zh",
        max_length=120,
    )  # fmt: skip
