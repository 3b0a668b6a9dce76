"""What `train --max-minutes M` reaches on two cores with no other flag.

    python benchmarks/training_quality.py DATA [--minutes 10] [--corpus multi30k] [-- TRAIN FLAGS]

`multi30k` is English to German, on test2016. `mixed` is every English-French corpus, on news.
"""

import harness
import sacrebleu

from nmtkit import files


def prepare(corpus, data, work):
    """The test pairs, and how papers tokenise them for BLEU."""
    if corpus == "multi30k":
        tok = data / "multi30k/tok"
        inputs, tokenize = ("--train", tok / "train", "--valid", tok / "val", "-t", "de"), "none"
        pairs = list(zip(harness.lines_of(tok / "test2016.en"), harness.lines_of(tok / "test2016.de"), strict=True))
    else:
        inputs, tokenize = (
            ("--train", data / "parallel/en-fr", "--train", data / "tatoeba/fra.txt.gz", "-t", "fr"),
            "13a",
        )
        pairs = harness.news_pairs(data, "fr")
    harness.nmtkit("preprocess", *inputs, "-s", "en", "--destdir", work)
    return pairs, tokenize


def measure(corpus, arguments):
    out = harness.emptied(arguments.out / corpus)
    pairs, tokenize = prepare(corpus, arguments.data, out / "work")
    sources, references = zip(*pairs, strict=True)
    flags = ("--max-minutes", arguments.minutes, "--device", "cpu", *arguments.flags)
    trained = harness.nmtkit("train", out / "work", "--save-dir", out / "model", *flags)

    def bleu(*flags):
        found = harness.bulk([*harness.NMTKIT, "translate", "--model", out / "model", *flags], sources).lines
        return f"{sacrebleu.corpus_bleu(found, [references], tokenize=tokenize, force=True).score:.2f}"

    config = files.read_json(out / "model/config.json")
    shape, seen = config["settings"], harness.training_log(out / "model", "train")[-1]["tokens"]
    chosen = "{encoder_layers}+{decoder_layers} × {width}".format(**shape) + f", {config['sizes']['target']:,} subwords"
    return [corpus, f"{trained.seconds:.0f}", chosen, f"{seen / 1e6:.1f}", bleu(), bleu("--raw")]


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--corpus", action="append", choices=["multi30k", "mixed"])
    parser.add_argument("flags", nargs="*", help="for train, after --")
    arguments = parser.parse_intermixed_args()
    harness.print_machine()
    rows = harness.each_on_own_cores(
        lambda name: measure(name, arguments), arguments.corpus or ["multi30k", "mixed"], 2
    )
    harness.print_table(["corpus", "seconds", "model chosen", "million tokens", "BLEU", "with `--raw`"], rows)


if __name__ == "__main__":
    main()
