"""Trained judges: every architecture on SNLI, and the default on SICK and OCNLI.

    python benchmarks/entailment.py DATA [--minutes 3] [--default-minutes 10] [--cores 2]

Models are chosen on a split of the training data. The files that they are scored on are used for nothing else.
"""

import json

import harness

from nmtkit.registry import ARCHITECTURES

CORPORA = {
    "SNLI": ("snli/snli_train_subset.tsv.gz", "snli/snli_1.0_dev.jsonl.gz"),
    "SICK": ("sick/SICK_train.txt", "sick/SICK_test_annotated.txt"),
    "OCNLI": ("ocnli/train.10k.json.gz", "ocnli/dev.json.gz"),
}


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=3, help="0 runs only the default on SNLI")
    parser.add_argument("--default-minutes", type=float, default=10, help="for the default on SNLI; 0 leaves it out")
    parser.add_argument("--cores", type=int, default=2, help="for each run")
    arguments = parser.parse_args()
    nli, minutes = arguments.data / "nli", arguments.minutes
    runs = [("SNLI", arguments.default_minutes, "--arch esim")]
    runs += [
        ("SNLI", minutes, f"--arch {name}")
        for name in ARCHITECTURES.names()
        if ARCHITECTURES[name].family == "classification"
    ]
    runs += [
        ("SNLI", minutes, "--set hypothesis_only=true"),
        ("SICK", minutes, "--arch esim"),
        ("OCNLI", minutes, "--arch esim"),
    ]

    def measure(run):
        corpus, budget, flags = run
        out, (train, test) = (arguments.out / "entailment" / f"{corpus}-{budget}-{flags.split()[1]}", CORPORA[corpus])
        vectors = () if corpus == "OCNLI" else ("--embeddings", arguments.data / "vectors/glove.6B.50d.top40k.txt.gz")
        harness.nmtkit("preprocess", "--task", "nli", "--train", nli / train, "--destdir", out / "work")
        harness.nmtkit(
            "train",
            out / "work",
            "--save-dir",
            out / "model",
            "--max-minutes",
            budget,
            *flags.split(),
            *vectors,
            "--device",
            "cpu",
        )
        report = json.loads(
            harness.nmtkit(
                "nli-eval", nli / test, "--model", out / "model", "--format", "json", "--device", "cpu"
            ).lines[0]
        )
        low, high = report["interval"]
        return [
            corpus,
            f"`{flags}`",
            f"{budget:g}",
            f"{report['accuracy']:.1%} ± {50 * (high - low):.1f}",
            f"{report['majority']:.1%}",
        ]

    harness.print_machine()
    rows = harness.each_on_own_cores(measure, [run for run in runs if run[1]], arguments.cores)
    harness.print_table(["corpus", "model", "minutes", "accuracy", "majority"], rows)


if __name__ == "__main__":
    main()
