"""The guard and the detector on real text: their cost, the values in news, and short English.

python benchmarks/guard.py DATA [--locale /usr/share/locale/fr/LC_MESSAGES]
"""

import sys
from pathlib import Path

import harness
import polib

from nmtkit import Translator
from nmtkit.text.detection import Detector, identify
from nmtkit.values.conventions import conventions
from nmtkit.values.kinds import Amount, Code, Date
from nmtkit.values.reading import find_values

EXPECTED = ["en", "fr", "zh"]
ROUNDS = 5
SHORT = 40  # characters


def cost(data):
    """The default command against `--raw` with both languages named."""
    sources, references = zip(*harness.news_pairs(data, "fr"), strict=True)
    rows = []
    for name, lines, flags in (
        ("Beam 5", sources, []),
        ("Greedy", sources, ["--beam", "1"]),
        ("One line", ["It cost $5."], []),
    ):
        command = [*harness.NMTKIT, "translate", *flags]
        guarded, raw = harness.race(harness.bulk, lines, ROUNDS, command, [*command, "-s", "en", "-t", "fr", "--raw"])
        scores = " / ".join(harness.bleu(run.lines, references, "fr") for run in (guarded, raw)) if lines[1:] else ""
        rows.append(
            [name, f"{guarded.seconds:.2f} / {raw.seconds:.2f}", f"{guarded.seconds / raw.seconds - 1:+.0%}", scores]
        )
    harness.print_table(["", "Seconds, as it is / raw", "Cost", "BLEU"], rows)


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
