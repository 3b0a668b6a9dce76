"""Turning a trained model into one small enough to ship."""

import shutil
from dataclasses import replace

from nmtkit.quantization import quantize_weights
from nmtkit.store import PREVIEW, ModelFolder


def write_bundle(model, destination, data, licence):
    trained = ModelFolder.open(model)
    provenance = {**trained.config.provenance, "data": data, "licence": licence}
    bundle = ModelFolder(destination, replace(trained.config, provenance=provenance), trained.vocabularies)
    bundle.save_description()
    bundle.save_weights(quantize_weights(trained.weights()))
    for extra in [*model.glob("*.npy"), *model.glob(PREVIEW)]:
        shutil.copy(extra, destination)
