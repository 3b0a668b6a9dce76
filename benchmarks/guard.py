"""The guard and the detector on real text: their cost, the values in news, and short English.

python benchmarks/guard.py DATA [--locale /usr/share/locale/fr/LC_MESSAGES]
"""

import sys
import time
from pathlib import Path

import harness
import polib

from nmtkit import Translator
from nmtkit.text.detection import Detector, identify
from nmtkit.values.conventions import conventions
from nmtkit.values.kinds import Amount, Code, Date
from nmtkit.values.reading import find_values

EXPECTED = ["en", "fr", "zh"]
ROUNDS = 6
TURN = 100  # lines
SHORT = 40  # characters


def cost(data):
    """The default against `--raw` with both languages named. They take short turns, and so meet the same noise."""
    sources, references = zip(*harness.news_pairs(data, "fr"), strict=True)
    detecting, rows = Translator(threads=1), []
    ways = [(detecting, False), (detecting.between("en", "fr"), True)]
    for beam in (5, 1):
        seconds, written = [0.0, 0.0], [[], []]
        for first in range(0, len(sources), TURN):
            for way, (translator, raw) in enumerate(ways):
                began = time.process_time()
                written[way] += [
                    own.text for own in translator.translate(sources[first : first + TURN], beam=beam, raw=raw)
                ]
                seconds[way] += time.process_time() - began
        rows.append(
            [
                beam,
                f"{seconds[0] / seconds[1] - 1:+.0%}",
                " / ".join(harness.bleu(own, references, "fr") for own in written),
            ]
        )
    harness.print_table(["Beam", "Processor time", "BLEU, as it is / raw"], rows)
    command, raw = [*harness.NMTKIT, "translate"], ["-s", "en", "-t", "fr", "--raw"]
    for line in ("I am home.", "It cost $5."):
        guarded, bare = harness.race(harness.bulk, [line], ROUNDS, command, [*command, *raw])
        print(f"{line!r} takes {guarded.seconds:.2f} s, and {bare.seconds:.2f} s raw")


def figures_in(text, language, words="all"):
    """Each number that a text's values hold, however they are grouped."""
    numbers = set()
    for _, _, value, _ in find_values(text, conventions(language), words):
        if isinstance(value, Amount):
            numbers |= {abs(value.number), value.high}
        elif isinstance(value, Date):
            numbers |= {value.year, value.day, value.last_day}
        else:
            numbers |= {value.text} if isinstance(value, Code) else {value.hour % 12 or 12, value.minute or None}
    return numbers - {None}


def values_in_news(data, shown):
    """Of the numbers that a source shares with its reference, those that the translation lacks."""
    rows = []
    for language in ("fr", "zh"):
        for (source, target), step in ((("en", language), 1), ((language, "en"), -1)):
            pairs = [
                pair[::step] for pair in harness.news_pairs(data, language) if any(map(str.isdigit, pair[::step][0]))
            ]
            translator, row = Translator(source_lang=source, target_lang=target), [f"{source}→{target}", len(pairs)]
            wanted = [figures_in(text, source, words="meant") for text, _ in pairs]
            agreed = [own & figures_in(reference, target) for own, (_, reference) in zip(wanted, pairs, strict=True)]
            for raw in (True, False):
                results = translator.translate([text for text, _ in pairs], raw=raw)
                lost = [
                    own for own, numbers in zip(results, agreed, strict=True) if numbers - figures_in(own.text, target)
                ]
                row.append(len(lost))
            rows.append([*row, sum(own != shared for own, shared in zip(wanted, agreed, strict=True))])
            print(*(f"{own.source}\n  {own.text}" for own in lost[:shown]), sep="\n", file=sys.stderr)
    harness.print_table(["", "Lines with digits", "A number lost, raw", "Guarded", "The reference differs"], rows)


def short_english(data, locale):
    catalogues = (polib.mofile(path) for path in sorted(locale.glob("*.mo")) if not path.name.startswith("iso_"))
    messages = list(dict.fromkeys(entry.msgid for catalogue in catalogues for entry in catalogue))
    pairs = harness.pairs_of(data / "tatoeba/fra.txt.gz")
    shortest = [sorted({pair[side] for pair in pairs}, key=lambda text: (len(text), text))[:5000] for side in (0, 1)]
    rows = []
    for name, lines, language in (
        ("Programs' messages", [text for text in messages if len(text) < SHORT], "en"),
        ("Tatoeba's shortest English", shortest[0], "en"),
        ("Tatoeba's shortest French", shortest[1], "fr"),
    ):
        alone = sum(identify(line, EXPECTED)[0] != language for line in lines)
        together = sum(found != language for found in Detector(EXPECTED).detect(lines))
        rows.append([name, len(lines), f"{alone / len(lines):.2%}", f"{together / len(lines):.2%}"])
    harness.print_table(["", "Lines", "Mistaken alone", "In one file"], rows)


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--locale", type=Path, default=Path("/usr/share/locale/fr/LC_MESSAGES"), help="of .mo files")
    parser.add_argument("--show", type=int, default=0, help="lines that lost a number, for each direction")
    arguments = parser.parse_args()
    harness.print_machine()
    short_english(arguments.data, arguments.locale)
    values_in_news(arguments.data, arguments.show)
    cost(arguments.data)


if __name__ == "__main__":
    main()
