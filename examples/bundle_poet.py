"""Build the bundled poem model from the Tang and Song poems.

python examples/bundle_poet.py raw/poems runs/poems
"""

import argparse
import logging
from pathlib import Path

from bundling import write_bundle

import nmtkit

SHAPE = {"width": 192, "heads": 4, "ffn": 576, "decoder_layers": 5, "dropout": 0.0}


def prepare(corpus, work):
    nmtkit.preprocess(corpus, work, task="poem", max_length=112, valid_size=2000)
    nmtkit.build_vocab(work, min_freq=6)
    nmtkit.binarize(work)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", help="the folder of poet.*.json files")
    parser.add_argument("out", type=Path)
    parser.add_argument("--updates", type=int, default=5000)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    out = arguments.out
    if not (out / "work" / "shards").exists():
        prepare(arguments.corpus, out / "work")
    nmtkit.train(
        out / "work",
        out / "model",
        set=SHAPE,
        max_update=arguments.updates,
        lr_scheduler="linear",
        max_tokens=3584,
        threads=arguments.threads,
    )
    write_bundle(out / "model", out / "bundle", "chinese-poetry: the Tang and Song poems", "MIT")


if __name__ == "__main__":
    main()
