"""The sequence-to-sequence chapter of Dive into Deep Learning, in one command.

    nmtkit download d2l-fra --destdir raw
    python examples/d2l.py raw/fra.txt [OUT]

It trains the book's GRU on the first 600 pairs, and draws OUT/model/loss.png.
"""

import argparse
from pathlib import Path

import nmtkit
from nmtkit.metrics.translation import d2l_bleu

TESTS = {
    "go .": "va !",
    "i lost .": "j'ai perdu .",
    "he's calm .": "il est calme .",
    "i'm home .": "je suis chez moi .",
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("corpus", type=Path, help="fra.txt, or a folder that has tatoeba/fra.txt.gz")
parser.add_argument("out", type=Path, nargs="?", default=Path("runs/d2l"))
parser.add_argument("--epochs", type=int, default=300)
arguments = parser.parse_args()
corpus = arguments.corpus / "tatoeba/fra.txt.gz" if arguments.corpus.is_dir() else arguments.corpus
work, model = arguments.out / "work", arguments.out / "model"

nmtkit.preprocess(
    corpus,
    work,
    source_lang="en",
    target_lang="fr",
    max_examples=600,
    lowercase=True,
    split_punctuation=True,
    valid_size=0,
)
nmtkit.train(work, model, arch="d2l-gru", max_epoch=arguments.epochs, threads=1, device="cpu")
translator = nmtkit.Translator(model, backend="torch", device="cpu")
for search in ("greedy", "beam"):
    for result in translator.translate(TESTS, search=search):
        print(f"{search:6}  {result.source} => {result.text}, bleu {d2l_bleu(result.text, TESTS[result.source]):.3f}")
print(f"loss curve: {model / 'loss.png'}")
