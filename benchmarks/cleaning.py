"""What `preprocess --clean` removes from Multi30k with noise mixed in, and what it keeps.

    python benchmarks/cleaning.py DATA [--model MODEL]

With a model for English to German, misaligned pairs are mixed in too, as only a model can find those.
"""

import random
from collections import Counter

import harness

from nmtkit import files

EACH = 500


def noise(pairs, french, tests, generator, misaligned):
    """Kinds of noise, each made from pairs that the good data lacks, except for the duplicates."""

    def number():
        return " ".join(str(generator.randrange(10 ** generator.randint(1, 5))) for _ in range(generator.randint(3, 8)))

    def garbled(text):
        return f"„{text}“ – grün".encode().decode("latin-1").translate(dict.fromkeys(range(0x80, 0xA0), "€"))

    makers = {
        "untranslated": lambda n: (pairs[n][0], pairs[n][0]),
        "wrong language": lambda n: (pairs[n][0], french[n]),
        "sides swapped": lambda n: pairs[n][::-1],
        "markup": lambda n: tuple(f'<div class="c"><p>{text}</p></div>' for text in pairs[n]),
        "mojibake": lambda n: (pairs[n][0], garbled(pairs[n][1])),
        "numbers": lambda n: (number(), number()),
        "cut short": lambda n: (" ".join(pairs[n + k][0] for k in range(2)), " ".join(pairs[n][1].split()[:2])),
        "in the test set": lambda n: tests[n % len(tests)],
    } | ({"misaligned": lambda n: (pairs[n][0], pairs[n - 7][1])} if misaligned else {})
    return {kind: [make(index * EACH + n) for n in range(EACH)] for index, (kind, make) in enumerate(makers.items())}


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--model", help="for --clean-model")
    arguments = parser.parse_args()
    tok, out, generator = arguments.data / "multi30k/tok", harness.emptied(arguments.out / "cleaning"), random.Random(0)
    train, tests = (
        list(zip(*(harness.lines_of(tok / f"{split}.{language}") for language in ("en", "de")), strict=True))
        for split in ("train", "test2016")
    )
    good = list(dict.fromkeys(train[5000:]))
    bad = noise(train, harness.lines_of(tok / "train.fr"), tests, generator, arguments.model)
    mixed = [*good, *generator.sample(good, EACH), *(pair for own in bad.values() for pair in own)]
    generator.shuffle(mixed)
    files.write_lines(out / "noisy.tsv", map("\t".join, mixed))
    flags = ("--clean", "--valid-size", 0, *(("--clean-model", arguments.model) if arguments.model else ()))
    inputs = ("--train", out / "noisy.tsv", "--test", tok / "test2016", "-s", "en", "-t", "de")
    harness.nmtkit("preprocess", *inputs, *flags, "--destdir", out / "work")
    dropped = Counter(tuple(line.split("\t")[:2]) for line in harness.lines_of(out / "work/dropped.tsv"))
    kept = Counter(zip(*(harness.lines_of(out / f"work/train.{language}") for language in ("en", "de")), strict=True))
    rows = [[kind, f"{sum(pair in dropped for pair in own) / EACH:.1%}"] for kind, own in bad.items()]
    rows.append(["duplicates", f"{1 - (kept.total() - len(kept)) / EACH:.1%}"])
    rows.append(["good pairs", f"{sum(pair not in kept for pair in good) / len(good):.1%}"])
    harness.print_table(["kind", "removed"], rows)


if __name__ == "__main__":
    main()
