"""Build a poem model small enough to bundle, from the Tang and Song poems. Not yet run in full.

python examples/bundle_poet.py raw/poems runs/poems --minutes 3
"""

import argparse
import logging
from pathlib import Path

from bundling import write_bundle

import nmtkit

SHAPE = {"width": 384, "heads": 6, "ffn": 1280, "decoder_layers": 6, "dropout": 0.1}


def prepare(corpus, work):
    nmtkit.preprocess(corpus, work, task="poem", max_length=112, valid_size=2000)
    nmtkit.build_vocab(work, min_freq=6)
    nmtkit.binarize(work)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", help="the folder of poet.*.json files")
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, default=3, help="sized for a GPU; give a CPU days")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    out = arguments.out
    if not (out / "work" / "shards").exists():
        prepare(arguments.corpus, out / "work")
    nmtkit.train(
        out / "work",
        out / "model",
        set=SHAPE,
        max_minutes=arguments.minutes,
        max_tokens=48_000,
        lr=0.005,
    )
    write_bundle(out / "model", out / "bundle", "chinese-poetry: the Tang and Song poems", "MIT")


if __name__ == "__main__":
    main()
