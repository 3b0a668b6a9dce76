"""How often `poem --check` passes real poems, catches faults that are planted in them, and knows parallel lines.

    python benchmarks/checker.py DATA

The tunes are counted anew from three quarters of the Song 词, and judge the fourth.
"""

import gzip
import json
import random
import sys
import zlib
from collections import defaultdict
from pathlib import Path

import harness
import numpy as np

from nmtkit.data.poems import read_poems
from nmtkit.verse.checking import check
from nmtkit.verse.forms import FORMS, OPPOSITE, misfits
from nmtkit.verse.mending import with_suggestions
from nmtkit.verse.parallelism import is_parallel, parallelism, word_classes
from nmtkit.verse.punctuation import verse_lines
from nmtkit.verse.rhymes import EITHER, rhyme_book
from nmtkit.verse.spelling import standard
from nmtkit.verse.tunes import Tune, all_tunes

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import build_parallelism
import build_tunes

COMMONEST, PLANTED = 10, 1000
BOOK, CHANCE = rhyme_book("cilin"), random.Random(0)
BY_TONE = defaultdict(list)
for common in list(word_classes().index)[:1500]:
    BY_TONE[BOOK.tone_of(common)].append(common)


def is_held_out(poem):
    return zlib.crc32("".join(clause for clause, _ in poem)[-8:].encode()) % 4 == 0


def held_out_songs(folder):
    """For each tune, commonest first: the tune as the other poems teach it, with each held-out poem's lines."""
    (poems, _), early = build_tunes.read_tunes(str(folder / "ci")), build_tunes.read_early(folder / "json")
    for names in (tune.names for tune in all_tunes()):
        if counted := build_tunes.count_tune(names, [p for p in poems[names[0]] if not is_held_out(p)], early):
            tune, held_out = Tune(**counted), filter(is_held_out, poems[names[0]])
            yield [(tune, verse_lines("".join(clause + mark for clause, mark in poem))) for poem in held_out]


def places_of(verdict):
    return [(index, place) for index, line in enumerate(verdict.lines) for place in range(len(line))]


def ruled_places(verdict, tune, tune_book):
    """Those whose tones a printed tune book fixes, in the variant that the poem is closest to."""
    tones = "".join(verdict.tones)
    entries = (entry for name in tune.names for entry in tune_book[name])
    patterns = [own["tones"] for entry in entries for own in entry["variants"] if len(own["tones"]) == len(tones)]
    closest = min(patterns, key=lambda pattern: len(misfits(tones, pattern)), default="")
    return [at for at, own, wanted in zip(places_of(verdict), tones, closest, strict=False) if own == wanted != EITHER]


def plant(verdict, ruled):
    """Each kind of fault once: its name, its line and place, and what goes there."""
    if ruled := [(index, place) for index, place in ruled if verdict.tones[index][place] in "平仄"]:
        index, place = CHANCE.choice(ruled)
        yield "a wrong tone", index, place, CHANCE.choice(BY_TONE[OPPOSITE[verdict.tones[index][place]]])
    number, other = CHANCE.sample(sorted(verdict.rhyming), 2)
    group, end = verdict.rhyming[number], len(verdict.lines[number - 1]) - 1
    if number > 1 and group:
        tone = verdict.tones[number - 1][-1].replace(EITHER, "平" if group.is_level else "仄").replace("？", "平")
        strays = [c for c in CHANCE.sample(BY_TONE[tone], 20) if c not in group.characters]
        yield "a wrong rhyme", number - 1, end, strays[0]
    if verdict.rhyming[other] is group:
        yield "a repeated rhyme", number - 1, end, verdict.lines[other - 1][-1]
    yield "a missing character", *CHANCE.choice(places_of(verdict)), ""


def planted_rows(label, cases):
    """Each case is a tune or None, the verdict on a faultless poem, and the places whose tones are ruled."""
    caught, offered, restored = defaultdict(list), [], []
    for tune, verdict, ruled in CHANCE.sample(cases, min(PLANTED, len(cases))):
        for kind, index, place, character in plant(verdict, ruled):
            lines = list(verdict.lines)
            lines[index] = lines[index][:place] + character + lines[index][place + 1 :]
            found = check(lines, tune)
            caught[kind].append(bool(found.faults))
            if found.faults and kind.startswith("a wrong"):
                faults = (fault for fault in with_suggestions(found).faults if fault.line == index + 1)
                mends = [
                    c for own in faults for mend in own.suggestions if mend.place == place + 1 for c in mend.characters
                ]
                offered.append(bool(mends))
                restored.append(verdict.lines[index][place] in mends)
    yield from (share(f"{label}: {kind} is caught", own) for kind, own in caught.items())
    yield share(f"{label}: a wrong character gets suggestions", offered)
    yield share(f"{label}: the poet's own is among them", restored)


def song_rows(folder):
    tune_book = defaultdict(list)
    with gzip.open(folder / "ci/tunes.reference.json.gz") as file:
        for entry in json.load(file):
            for name in entry["names"]:
                tune_book[standard(name)].append(entry)
    by_tune = list(held_out_songs(folder))
    songs, others = ([song for own in part for song in own] for part in (by_tune[:COMMONEST], by_tune[COMMONEST:]))
    verdicts = [(tune, check(lines, tune)) for tune, lines in songs]
    yield share("词 in the ten commonest tunes that pass", [not verdict.faults for _, verdict in verdicts])
    yield share("with `--rhyme-book cilin`", [not check(lines, tune, "cilin").faults for tune, lines in songs])
    yield share("词 in the other tunes that pass", [not check(lines, tune).faults for tune, lines in others])
    sound = [(tune, own, ruled_places(own, tune, tune_book)) for tune, own in verdicts if not own.faults]
    yield from planted_rows("词", sound)


def regulated_rows(poems):
    verdicts = [check(lines) for lines in poems if (len(lines), *set(map(len, lines))) in FORMS.values()]
    sound = [verdict for verdict in verdicts if verdict.scheme and not verdict.faults]
    cases = [(None, own, [(index, place) for index, place in places_of(own) if place % 2]) for own in sound]
    yield from planted_rows("regulated verse", cases)


def parallel_rows(poems, folder):
    octaves = [lines for lines in poems if build_parallelism.is_held_out(lines) and build_parallelism.is_octave(lines)]
    middle, last = ([lines[n : n + 2] for lines in octaves for n in starts] for starts in ((2, 4), (6,)))
    modern = (poem.text.split("\n") for poem in read_poems(str(folder / "couplets/couplets.tsv.gz")))
    modern = [["".join(verse_lines(half)) for half in halves] for halves in modern]
    for name, pairs in (("held-out middle couplets", middle), ("last couplets", last), ("today's couplets", modern)):
        yield share(f"{name} remarked on", [not is_parallel(a, b) for a, b in pairs if len(a) == len(b)])
    high, low = (np.sort([parallelism(*pair) for pair in pairs]) for pairs in (middle, last))
    yield ["AUC of middle couplets against last ones", f"{np.searchsorted(low, high).mean() / len(low):.3f}"]


def share(name, outcomes):
    return [name, f"{sum(outcomes) / len(outcomes):.1%} of {len(outcomes):,}"]


def main():
    folder = harness.parser_for(__doc__).parse_args().data / "poetry"
    paths = sorted((folder / "json").glob("poet.tang.*"))
    tang = [verse_lines(standard(poem.text)) for path in paths for poem in read_poems(str(path))]
    rows = [*song_rows(folder), *regulated_rows(CHANCE.sample(tang, 4 * PLANTED)), *parallel_rows(tang, folder)]
    harness.print_table(["measure", "result"], rows)


if __name__ == "__main__":
    main()
