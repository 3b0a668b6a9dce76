"""Trains a student on Tatoeba's French, exports it, and scores each engine on that one file.

    python benchmarks/firefox_proof.py DATA

Training takes a quarter of an hour on one core, and is not repeated. firefox_peers.py says how to get the peers.
"""

import random
import shutil
from collections import Counter
from dataclasses import replace

import firefox_peers
import firefox_stand_ins
import harness
import numpy as np

from nmtkit.convert.firefox.layout import Layout
from nmtkit.convert.firefox.model_file import read_items
from nmtkit.convert.firefox.tensors import places
from nmtkit.data.parallel import read_pairs
from nmtkit.runtime.loading import LoadedModel, find_model
from nmtkit.runtime.options import Runtime
from nmtkit.search.base import Job, Request
from nmtkit.search.beam import Greedy
from nmtkit.store.folder import SHORTLIST

HELD_OUT = 3000
RECIPE = (
    "--arch firefox-tiny --threads 1 --max-update 640 --max-tokens 2500 --lr 0.008 --lr-scheduler linear --dropout 0"
)
GREEDY = ["--beam", 1, "--raw", "--no-split-sentences", "--threads", 1]


def train(pairs, out):
    (out / "train.tsv").write_text(harness.as_input(map("\t".join, pairs)))
    languages = "-s", "en", "-t", "fr"
    harness.nmtkit(
        "preprocess", "--train", out / "train.tsv", *languages, "--valid-size", 500, "--destdir", out / "work"
    )
    harness.nmtkit("train", out / "work", "--save-dir", out / "student", *RECIPE.split())


def without_requantising(exported, destination):
    """Our import of the files, but with their very weights. Returns the share of rows that this changes."""
    imported, items = find_model(exported), read_items(Layout.find(exported).model)
    shutil.copytree(imported.path, destination, dirs_exist_ok=True)
    weights, changed = dict(imported.weights()), []
    for place in places(imported.config.network_settings, imported.config.sizes):
        if place.kind != "vector":
            ours = weights[place.ours]
            exact = np.concatenate([items[name].values / items[name].multiplier for name in place.theirs])
            exact = exact.reshape(-1, ours.shape[1])
            changed += (~np.isclose(ours[: len(exact)], exact)).any(axis=1).tolist()
            ours[: len(exact)] = exact
    replace(imported, path=destination).save_weights(weights)
    return np.mean(changed)


def with_slimts_faults(exported, lines):
    """slimt 0.1.0 gives every target token position 0, and writes no more tokens than it has read."""
    model = LoadedModel(find_model(exported), Runtime("torch", "cpu", threads=1))
    decoder, pieces, found = model.decoder(), model.folder.vocabularies.target, []
    positions = decoder.network.decoder.absolute.table
    positions[1:] = positions[0]
    sources = [[*pieces.encode(line), pieces.specials.eos] for line in lines]
    for first in range(0, len(sources), 100):
        requests = [Request(source, len(source)) for source in sources[first : first + 100]]
        found += [pieces.decode(best.tokens) for (best,) in Greedy().search(Job(decoder, requests, pieces))]
    return found


def real_configurations(data, out):
    """Each line goes alone, since Bergamot and slimt would pool a batch's shortlists."""
    lines, peers = [english for english, _ in harness.news_pairs(data, "fr")[:12]], ("bergamot", "fxtranslate")
    rows = []
    for name in firefox_stand_ins.CONFIGURATIONS:
        published = firefox_stand_ins.write_stand_in(data, name, harness.emptied(out / name))
        runs = (harness.bulk(firefox_peers.command(peer, out / name, "--workers", 0), lines) for peer in peers)
        shares = [f"{firefox_stand_ins.agreement(out / name, lines, run.lines):.0%}" for run in runs]
        rows.append([name, Layout.find(out / name).model.stat().st_size == published, *shares])
    harness.print_table(["random weights: tokens that we would also write", "has the published size", *peers], rows)


def main():
    arguments = harness.parser_for(__doc__).parse_args()
    out = arguments.out / "firefox-proof"
    out.mkdir(parents=True, exist_ok=True)
    pairs = list(read_pairs(str(arguments.data / "tatoeba/fra.txt.gz"), ("en", "fr"), "utf-8", Counter()))
    test = dict(random.Random(0).sample(sorted(dict(pairs).items()), HELD_OUT))
    student, exported, unlisted, exact = (out / name for name in ("student", "exported", "unlisted", "exact"))
    if not student.exists():
        train([pair for pair in pairs if pair[0] not in test], out)
    harness.nmtkit("export", student, "--to", "firefox", "--save-dir", harness.emptied(exported))
    shutil.copytree(student, unlisted, ignore=shutil.ignore_patterns(SHORTLIST, "resume"), dirs_exist_ok=True)
    print(f"requantising changes {without_requantising(exported, exact):.1%} of the rows\n")

    def ours(model, *flags):
        return [*harness.NMTKIT, "translate", "--model", model, *GREEDY, *flags]

    commands = {
        "the exported file: nmtkit": ours(exported),
        "the exported file: Bergamot": firefox_peers.command("bergamot", exported),
        "the exported file: fxtranslate": firefox_peers.command("fxtranslate", exported),
        "the exported file: slimt": firefox_peers.command("slimt", exported, "--workers", 0),
        "the exported file: nmtkit in fp32": ours(exported, "--backend", "torch"),
        "the same, without requantising": ours(exact, "--backend", "torch"),
        "before export": ours(student),
        "before export, without the shortlist": ours(unlisted),
    }
    found = {label: harness.bulk(command, test).lines for label, command in commands.items()}
    found["nmtkit, given slimt's faults"] = with_slimts_faults(exported, test)
    first, references = next(iter(found.values())), list(test.values())
    rows = [
        [label, harness.bleu(lines, references, "fr"), f"{np.mean(np.array(lines) == np.array(first)):.0%}"]
        for label, lines in found.items()
    ]
    harness.print_table([f"{HELD_OUT:,} sentences, greedy", "BLEU", "lines as in the first row"], rows)
    real_configurations(arguments.data, out)


if __name__ == "__main__":
    main()
