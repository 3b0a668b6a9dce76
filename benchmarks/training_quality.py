"""What `train --max-minutes M` reaches on two cores with no other flag, on three corpora.

python benchmarks/training_quality.py DATA [--minutes 10] [--corpus en-de]
"""

import json

import harness

from nmtkit import files


def measure(corpus, arguments):
    target, out, tok = corpus[-2:], arguments.out / corpus, arguments.data / "multi30k/tok"
    inputs = ("--train", tok / "train", "--valid", tok / "val", "--test", tok / "test2016")
    if target == "zh":  # Tatoeba has no test set, so one is split off before the validation set
        whole = ("--train", arguments.data / "tatoeba/cmn.txt.gz", "--simplify", "--destdir", out / "whole")
        harness.nmtkit("preprocess", *whole, "-s", "en", "-t", "zh")
        inputs = ("--train", out / "whole/train", "--test", out / "whole/valid")
    harness.nmtkit("preprocess", *inputs, "-s", "en", "-t", target, "--destdir", out / "work")
    trained = harness.nmtkit(
        "train", out / "work", "--save-dir", out / "model", "--max-minutes", arguments.minutes, "--device", "cpu"
    )
    found = harness.nmtkit("translate", "--model", out / "model", out / "work/test.en").lines
    scoring = (out / f"work/test.{target}", "--tokenize", "zh" if target == "zh" else "none", "--format", "json")
    score = json.loads(harness.nmtkit("bleu", *scoring, stdin=harness.as_input(found)).lines[0])["score"]
    shape = files.read_json(out / "model/config.json")["settings"]
    chosen = f"{shape['encoder_layers']}+{shape['decoder_layers']} × {shape['width']}, dropout {shape['dropout']}"
    return [
        corpus,
        f"{trained.seconds:.0f}",
        chosen,
        harness.training_log(out / "model", "train")[-1]["epoch"],
        f"{score:.2f}",
    ]


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--corpus", action="append", choices=["en-de", "en-fr", "en-zh"])
    arguments = parser.parse_args()
    harness.print_machine()
    rows = harness.each_on_own_cores(
        lambda name: measure(name, arguments), arguments.corpus or ["en-de", "en-fr", "en-zh"], 2
    )
    harness.print_table(["corpus", "seconds", "model chosen", "whole epochs", "test BLEU"], rows)


if __name__ == "__main__":
    main()
