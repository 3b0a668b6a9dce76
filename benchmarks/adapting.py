"""Fine-tunes a translator on 5,000 of Multi30k's English-French captions, and scores what it gains and what it loses.

    python benchmarks/adapting.py DATA [--model general-en-fr] [-- FLAGS OF TRAIN, by default --max-minutes 5]

The domain's test set is test2016. General text is the last three quarters of the news, and the model-written
sentences of corpora/test/; the first quarter, and Multi30k's validation set, were used to choose the defaults.
"""

import random
from pathlib import Path

import harness

from nmtkit import Translator

PAIRS, VALID_PAIRS, TUNED_NEWS = 5000, 250, 500
EVERYDAY = Path(__file__).parents[1] / "corpora/test/everyday.tsv"


def captions(data, split):
    sides = (harness.lines_of(data / f"multi30k/raw/{split}.{language}") for language in ("en", "fr"))
    return list(zip(*sides, strict=True))


def adapt(arguments, out):
    train = random.Random(0).sample(captions(arguments.data, "train"), PAIRS)
    for name, pairs in (("train", train), ("valid", captions(arguments.data, "val")[-VALID_PAIRS:])):
        (out / f"{name}.tsv").write_text(harness.as_input(map("\t".join, pairs)), encoding="utf-8")
    corpora = "--train", out / "train.tsv", "--valid", out / "valid.tsv"
    harness.nmtkit("preprocess", *corpora, "-s", "en", "-t", "fr", "--destdir", out / "work")
    flags = "--finetune-from-model", arguments.model, *(arguments.flags or ["--max-minutes", 5])
    harness.nmtkit("train", out / "work", "--save-dir", out / "model", *flags)
    last = harness.training_log(out / "model", "train")[-1]
    print(f"{last['update']} updates and {last['epoch']} epochs in {last['seconds']:.0f} s\n")
    return out / "model"


def score(model, source, target, pairs):
    lines, references = zip(*(pair if source == "en" else pair[::-1] for pair in pairs), strict=True)
    results = Translator(model, source_lang=source, target_lang=target).translate(lines)
    return harness.bleu([result.text for result in results], references, target)


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--model", default="general-en-fr", help="any that translates English to French")
    parser.add_argument("flags", nargs="*")
    arguments = parser.parse_intermixed_args()
    harness.print_machine()
    models = arguments.model, adapt(arguments, harness.emptied(arguments.out / "adapting"))
    tests = {
        "Captions": captions(arguments.data, "test2016"),
        "News": harness.news_pairs(arguments.data, "fr")[TUNED_NEWS:],
        "Model-written": [row[1::2] for row in (line.split("\t") for line in harness.lines_of(EVERYDAY))],
    }
    rows = [
        [
            "→".join(direction),
            *(" / ".join(score(own, *direction, pairs) for own in models) for pairs in tests.values()),
        ]
        for direction in (("en", "fr"), ("fr", "en"))
        if direction in Translator(arguments.model).pairs()
    ]
    harness.print_table(["BLEU before / after", *tests], rows)


if __name__ == "__main__":
    main()
