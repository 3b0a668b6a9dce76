"""Build the bundled English-to-French model from Tatoeba.

    python examples/bundle_translator.py raw/fra.txt runs/tatoeba

It writes OUT/withheld.{en,fr}, which nothing is trained or chosen on, and OUT/bundle.
Tatoeba has few numbers and little but Tom and Mary, so some pairs are repeated with other names
and numbers on both sides. That teaches the model to copy what it has never seen.
"""

import argparse
import logging
import random
import re
import string
import zlib
from collections import Counter
from itertools import pairwise
from pathlib import Path

from bundling import write_bundle

import nmtkit
from nmtkit import files
from nmtkit.data.overlap import loose
from nmtkit.data.parallel import read_pairs

WITHHELD = 1000
# CTranslate2, which the benchmark gives the same weights, cannot add sinusoids to rotary positions.
SETTINGS = {"positions": "rotary"}
COPYABLE = re.compile(r"\b\d+\b|(?<![\w'])(?!I\b)[A-Z][a-z]{2,}\b")
RARE_LETTERS = "áãåøñíóúßšžčłőşğıüöäë"


def split(pairs):
    """Withhold every translation of the English sentences that hash lowest."""
    keys = sorted({loose(source) for source, _ in pairs}, key=lambda key: (zlib.crc32(key.encode()), key))
    withheld_keys, valid_keys = set(keys[:WITHHELD]), set(keys[WITHHELD : 2 * WITHHELD])
    withheld = {loose(source): (source, target) for source, target in reversed(pairs) if loose(source) in withheld_keys}
    valid = [pair for pair in pairs if loose(pair[0]) in valid_keys]
    held_out = withheld_keys | valid_keys
    return ([pair for pair in pairs if loose(pair[0]) not in held_out], valid, list(withheld.values()))


class Inventor:
    """Makes up names, from the letter pairs of real words and sometimes from noise, and numbers."""

    def __init__(self, pairs):
        self.random = random.Random(1)
        words = {word for pair in pairs for word in re.findall(r"[^\W\d_]{3,}", " ".join(pair).lower())}
        self.next_letters = {}
        for word in sorted(words):
            for letter, following in pairwise("^" + word):
                self.next_letters.setdefault(letter, []).append(following)

    def word(self):
        letters, noise = "^", self.random.choice([0, 0.1, 0.5])
        for _ in range(self.random.randint(3, 11)):
            usual = self.next_letters.get(letters[-1], "aeiou")
            odd = RARE_LETTERS if self.random.random() < 0.1 else string.ascii_lowercase
            letters += self.random.choice(odd if self.random.random() < noise else usual)
        return letters[1:].capitalize()

    def like(self, span):
        draw = self.random.random()
        if span.isdigit():
            return str(self.random.randint(2, 10 ** self.random.choice([1, 2, 2, 3, 3, 4, 4, 5, 6, 8])))
        if draw < 0.2:
            return self.word() + self.random.choice("    -") + self.word()
        return self.word()[:5].upper() if draw < 0.24 else self.word()


def with_copied_spans(pairs):
    inventor = Inventor(pairs)
    lowercase = Counter(word for source, _ in pairs for word in re.findall(r"\b[a-z]+\b", source))
    for source, target in pairs:
        both = set(COPYABLE.findall(source)) & set(COPYABLE.findall(target))
        spans = sorted(span for span in both if lowercase[span.lower()] < 3 and span != "1")
        repeats = 10 if any(map(str.isdigit, spans)) else 1 if set(spans) <= {"Tom", "Mary"} else 5
        for _ in range(repeats * bool(spans)):
            new = {span: inventor.like(span) for span in spans}
            yield tuple(COPYABLE.sub(lambda m, new=new: new.get(m[0], m[0]), text) for text in (source, target))


def prepare(corpus, out):
    train, valid, withheld = split(list(read_pairs(corpus, ("en", "fr"), "utf-8", Counter())))
    for name, pairs in (("train", [*train, *with_copied_spans(train)]), ("valid", valid), ("withheld", withheld)):
        for side, language in enumerate(("en", "fr")):
            files.write_lines(out / f"{name}.{language}", (pair[side] for pair in pairs))
    nmtkit.preprocess(out / "train", out / "work", valid=out / "valid", source_lang="en", target_lang="fr")
    nmtkit.build_vocab(out / "work", size=6000)
    nmtkit.binarize(out / "work")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", help="Tatoeba's fra.txt")
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, default=30)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    out = arguments.out
    if not (out / "work" / "shards").exists():
        prepare(arguments.corpus, out)
    nmtkit.train(out / "work", out / "model", set=SETTINGS, max_minutes=arguments.minutes)
    write_bundle(out / "model", out / "bundle", "Tatoeba, by way of www.manythings.org/anki", "CC BY 2.0 (FR)")


if __name__ == "__main__":
    main()
