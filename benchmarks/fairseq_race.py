"""Trains a small model in real fairseq, imports it, compares the two, and races them at decoding and training.

micromamba create -p fairseq -c conda-forge fairseq=0.12.3 "pytorch=*=cpu*" sacremoses
fairseq/bin/pip install subword-nmt
python benchmarks/fairseq_race.py DATA fairseq/bin [--only proof|recipe|decoding|full_size|training]
"""

import json
import math
import shutil
from itertools import pairwise
from pathlib import Path

import harness
import numpy as np
from fairseq_peer import BRIEFLY, IWSLT, SMALL, Fairseq, printed

import nmtkit

AS_FAIRSEQ = ("--raw", "--no-split-sentences")
TRAINED = {"3 + 3 layers of 128": (SMALL, 16), "transformer_iwslt_de_en": ((), 4)}  # and the updates that are timed


def imported(peer, name, checkpoint, *flags):
    if not (model := peer.out / name).exists():
        harness.nmtkit("import", checkpoint, "--data", peer.data_bin(), *flags, "--save-dir", model)
    return model


def with_codes(peer):
    return imported(peer, "imported", peer.checkpoint(), "--bpe-codes", peer.out / "codes")


def generate(peer, *flags, checkpoint=None):
    """On the binarised test set, which spares it the tokenising that nmtkit does."""
    text = ("--tokenizer", "moses", "--post-process", "subword_nmt", "-s", "de", "-t", "en", "--num-workers", 0)
    return peer.command("fairseq-generate", peer.data_bin(), "--path", checkpoint or peer.checkpoint(), *text, *flags)


def translate(model, *flags):
    return [*harness.NMTKIT, "translate", "--model", model, *flags]


def proof(peer):
    sources, references = peer.text("test", "de"), peer.text("test", "en")
    scored = printed(harness.run(*generate(peer, "--score-reference", "--max-tokens", 2000)).lines, "P")
    theirs = [np.array(line.split(), float) * math.log(2) for line in scored]
    written = printed(harness.run(*generate(peer, "--beam", 5, "--batch-size", 128)).lines, "D")
    rows = [["fairseq", "", "", "", harness.bleu(written, references, "en"), ""]]
    for name, model, backend, flags in (
        ("torch", with_codes(peer), "torch", AS_FAIRSEQ),
        ("the engine", with_codes(peer), "engine", AS_FAIRSEQ),
        ("the engine, guarded", with_codes(peer), "engine", ()),
        ("the engine, without the codes", imported(peer, "guessing", peer.checkpoint()), "engine", AS_FAIRSEQ),
    ):
        ours = nmtkit.Translator(model, backend=backend).score(zip(sources, references, strict=True))
        alike = [(own.log_probs, other) for own, other in zip(ours, theirs, strict=True)]
        errors = [np.abs(own - other) for own, other in alike if len(own) == len(other)]
        found = harness.bulk(translate(model, "--backend", backend, *flags), sources).lines
        each = np.concatenate(errors)
        same = sum(own == other for own, other in zip(found, written, strict=True))
        rows.append(
            [name, len(errors), f"{each.mean():.5f}", f"{each.max():.5f}", harness.bleu(found, references, "en"), same]
        )
    harness.print_table(["", "pairs scored", "mean error, nats", "worst", "BLEU", "the same lines"], rows)
    scorer = nmtkit.Translator(with_codes(peer), backend="torch")
    found = scorer.translate(sources, raw=True, split_sentences=False)
    others = [(own, other) for own, other in zip(found, written, strict=True) if own.text != other]
    rivals = scorer.score((own.source, other) for own, other in others)
    likelier = sum(own.score > rival.score for (own, _), rival in zip(others, rivals, strict=True))
    print(f"of the {len(others)} lines that differ on torch, ours is the likelier in {likelier}\n")


def recipe(peer):
    """The command that trained fairseq's model, with only the program's name changed."""
    model, codes = peer.out / "trained", peer.out / "codes"
    harness.nmtkit("train", peer.data_bin(), *IWSLT, *SMALL, *BRIEFLY, "--bpe-codes", codes, "--save-dir", model)
    found = harness.bulk(translate(model, *AS_FAIRSEQ, "--lenpen", 1), peer.text("test", "de")).lines
    print(f"trained here: BLEU {harness.bleu(found, peer.text('test', 'en'), 'en')}\n")


def decoding(peer):
    sources = peer.text("test", "de")
    shapes = [("--batch-size", size) for size in (64, 128, 256)]
    theirs = harness.tuned(generate(peer, "--beam", 5), harness.bulk, [()], shapes, sources)
    ours = {name: translate(with_codes(peer), *flags) for name, flags in {"raw": AS_FAIRSEQ, "guarded": ()}.items()}
    print_race(["fairseq", *ours], harness.race(harness.bulk, sources, 2, theirs, *ours.values()))


def full_size(peer):
    """transformer_iwslt_de_en takes days to train on a CPU, so it is untrained, and made to write 15 tokens a line."""
    checkpoint = peer.untrained_checkpoint()
    model = imported(peer, "full-size", checkpoint, "--bpe-codes", peer.out / "codes")
    theirs = generate(peer, "--beam", 5, "--batch-size", 128, "--min-len", 15, "--max-len-b", 15, checkpoint=checkpoint)
    ours = translate(model, *AS_FAIRSEQ, "--min-len", 15, "--max-len", 15, "--set", "prune=0")
    print_race(["fairseq", "raw"], harness.race(harness.bulk, peer.text("test", "de"), 1, theirs, ours))


def print_race(names, runs):
    rows = [
        [name, f"{run.seconds:.2f}", f"{runs[0].seconds / run.seconds:.1f}×", f"{run.megabytes:.0f}"]
        for name, run in zip(names, runs, strict=True)
    ]
    harness.print_table(["beam 5", "seconds", "speed", "peak MB"], rows)


def training(peer):
    """With the IWSLT example's settings. The first update is left out, as it sets things up."""
    data = harness.emptied(peer.out / "unvalidated")
    shutil.copytree(peer.data_bin(), data, ignore=shutil.ignore_patterns("valid.*", "test.*"), dirs_exist_ok=True)
    rows = []
    for name, (shape, updates) in TRAINED.items():
        flags = (*IWSLT, *shape, "--lr", 5e-4, "--warmup-updates", 4000, "--dropout", 0.3, "--max-tokens", 4096)
        flags += ("--max-update", 1 + updates, "--log-interval", 1, "--cpu")
        speeds = [fairseq_speed(peer, flags)]
        speeds += [
            nmtkit_speed(peer, data, (*flags, *own)) for own in ((), ("--precision", "fp32", "--softmax-samples", 0))
        ]
        rows.append([name, f"{speeds[0]:,.0f}", *(f"{own:,.0f} ({own / speeds[0]:.1f}×)" for own in speeds[1:])])
    harness.print_table(["target tokens/s", "fairseq", "nmtkit", "in fp32, with the whole softmax"], rows)


def fairseq_speed(peer, flags):
    quiet = ("--disable-validation", "--no-save", "--save-dir", peer.out / "unsaved", "--num-workers", 0)
    lines = peer.run("fairseq-train", peer.data_bin(), *flags, *quiet, "--log-format", "json")
    updates = [json.loads(line[line.index("{") :]) for line in lines if "| train_inner |" in line][1:]
    return mean_speed([(float(each["wpb"]), float(each["wps"])) for each in updates])


def nmtkit_speed(peer, data, flags):
    harness.nmtkit("train", data, *flags, "--save-dir", model := harness.emptied(peer.out / "timed"))
    log = harness.training_log(model, "train")
    return mean_speed([(now["tokens"] - last["tokens"], now["tokens_per_second"]) for last, now in pairwise(log)])


def mean_speed(tokens_and_speeds):
    return sum(tokens for tokens, _ in tokens_and_speeds) / sum(tokens / speed for tokens, speed in tokens_and_speeds)


def main():
    parts = {part.__name__: part for part in (proof, recipe, decoding, full_size, training)}
    parser = harness.parser_for(__doc__)
    parser.add_argument("programs", type=Path, help="the folder that has fairseq-train")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    peer = Fairseq(arguments.programs, arguments.data / "multi30k", arguments.out / "fairseq")
    harness.print_machine()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](peer)


if __name__ == "__main__":
    main()
