"""Learn which characters answer each other in parallel lines, into nmtkit/verse/tables/parallelism.npz.

    python examples/build_parallelism.py POEMS

POEMS is the folder of poet.*.json files. An octave's two middle couplets are parallel by rule, so they need no labels.
"""

import sys
import zlib
from collections import Counter

import numpy as np

from nmtkit.data.poems import read_poems
from nmtkit.text.chinese import is_han
from nmtkit.verse import parallelism
from nmtkit.verse.forms import misfits
from nmtkit.verse.punctuation import verse_lines
from nmtkit.verse.rhymes import rhyme_book
from nmtkit.verse.spelling import standard

FEWEST_USES, WIDTH = 15, 32
STEPS, RATE, DECAY = 100, 0.08, 2.0


def is_octave(lines):
    """By a quick test of its second and last tones, since ancient verse of eight lines need not be parallel."""
    if len(lines) != 8 or set(map(len, lines)) not in ({5}, {7}) or not is_han("".join(lines)):
        return False
    seconds, ends = ("".join(rhyme_book().tone_of(line[place]) for line in lines) for place in (1, -1))
    is_linked = any(len(misfits(seconds, pattern * 2)) < 2 for pattern in ("平仄仄平", "仄平平仄"))
    return is_linked and not misfits(ends, "中平仄平仄平仄平")


def octaves(folder):
    return filter(is_octave, (verse_lines(standard(poem.text)) for poem in read_poems(folder)))


def is_held_out(lines):
    """One in twenty, for benchmarks/checker.py. Editions of a poem seldom differ in these rhymes."""
    return zlib.crc32("".join(line[-1] for line in lines[1::2]).encode()) % 20 == 0


def fit(seen):
    """Logistic regression by Adam, which tells the pairs that were seen from those that chance would make."""
    totals = seen.sum(axis=1)
    both = seen + np.outer(totals, totals / totals.sum())
    np.fill_diagonal(seen, 0)  # no character may face itself, which says nothing of its class
    np.fill_diagonal(both, 0)
    weights = np.random.default_rng(0).normal(0, 0.1, (len(seen), 1 + WIDTH)).astype(np.float32)
    biases, vectors, mean, square = weights[:, :1], weights[:, 1:], 0, 0
    for step in range(1, STEPS + 1):
        errors = both / (1 + np.exp(-(vectors @ vectors.T + biases + biases.T))) - seen
        gradient = np.hstack([errors.sum(axis=1, keepdims=True), errors @ vectors + DECAY * vectors])
        mean, square = 0.8 * mean + 0.2 * gradient, 0.95 * square + 0.05 * gradient**2
        weights -= RATE * mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.95**step)) + 1e-6)
    return weights


def main(folder):
    poems = [lines for lines in octaves(folder) if not is_held_out(lines)]
    above, below = ("".join(lines[n] + lines[n + 2] for lines in poems) for n in (2, 3))
    characters = [c for c, uses in Counter(above + below).most_common() if uses >= FEWEST_USES]
    rows = {c: row for row, c in enumerate(characters, 1)}
    seen = np.zeros((len(rows) + 1, len(rows) + 1), np.float32)
    np.add.at(seen, tuple([rows.get(c, 0) for c in text] for text in (above, below)), 1)
    weights = (fit(seen + seen.T) / parallelism.UNIT).round().clip(-127, 127).astype(np.int8)
    np.savez_compressed(parallelism.TABLE, characters="".join(characters), weights=weights)


if __name__ == "__main__":
    main(*sys.argv[1:])
