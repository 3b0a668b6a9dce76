"""What the scripts that build bundled models share."""

import argparse
import shutil
from dataclasses import replace

from nmtkit.store.folder import PREVIEW, ModelFolder
from nmtkit.tensors.quantization import quantize_weights


def training_parser(description, updates):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--start", metavar="MODEL")
    parser.add_argument("--updates", type=int, default=updates)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--threads", type=int)
    return parser


def write_bundle(model, destination, data, licence):
    """The trained model, made small enough to ship."""
    trained = ModelFolder.open(model)
    provenance = {**trained.config.provenance, "data": data, "licence": licence}
    provenance.pop("finetuned_from", None)  # the name of a scratch folder
    bundle = ModelFolder(destination, replace(trained.config, provenance=provenance), trained.vocabularies)
    bundle.save_description()
    bundle.save_weights(quantize_weights(trained.weights()))
    for extra in [*model.glob("*.npy"), *model.glob(PREVIEW)]:
        shutil.copy(extra, destination)
