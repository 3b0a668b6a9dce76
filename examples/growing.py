"""Giving a trained model a new vocabulary and more weights, so that training goes on from what it knows."""

import shutil
from dataclasses import replace

import numpy as np
import torch

from nmtkit.models.building import build_network, export_weights
from nmtkit.store.folder import ModelFolder
from nmtkit.tasks.poetry.fingerprints import FILE as FINGERPRINTS
from nmtkit.text.options import SPECIAL_TOKENS
from nmtkit.text.vocabulary import ListVocabulary, Vocabularies

UNPROVEN = 2.0  # nats by which a new piece starts less likely than the rarest of its parts


def grow(parent, vocabularies, shape, destination):
    """New layers and features write nothing at first, so with its own vocabulary it would translate as before."""
    size = len(vocabularies.target)
    sizes = replace(parent.config.sizes, source=size, target=size)
    config = replace(parent.config, settings=parent.config.settings | shape, sizes=sizes)
    torch.manual_seed(0)
    weights, old = export_weights(build_network(config)), dict(parent.weights())
    table, bias = old.pop("embedding.weight"), old.pop("output_bias")
    for name, tensor in weights.items():
        if name.endswith(".output.weight"):
            tensor[:] = 0
        if name in old:
            tensor[tuple(map(slice, old[name].shape))] = old[name]
    for index, parts in enumerate(spellings(vocabularies.target, parent.vocabularies.target)):
        mean = table[parts].mean(0)
        weights["embedding.weight"][index] = mean * np.linalg.norm(table[parts], axis=1).mean() / np.linalg.norm(mean)
        weights["output_bias"][index] = bias[parts].min() - UNPROVEN * (len(parts) > 1)
    grown = ModelFolder(destination, config, vocabularies)
    grown.save_description()
    grown.save_weights(weights)
    return grown


def add_characters(parent, tokens, destination):
    """For a poet. Each token that it lacks starts near its unknown one."""
    old, generator = parent.vocabularies.target, np.random.default_rng(0)
    added = [token for token in tokens if token not in old.ids]
    vocabulary = ListVocabulary("char", [*old.tokens[len(SPECIAL_TOKENS) :], *added])
    weights, sizes = (
        dict(parent.weights()),
        replace(parent.config.sizes, source=len(vocabulary), target=len(vocabulary)),
    )
    table, bias = weights["embedding.weight"], weights["output_bias"]
    rows = table[old.specials.unk] + generator.normal(0, table.std() / 2, (len(added), table.shape[1]))
    weights["embedding.weight"] = np.r_[table, rows.astype(table.dtype)]
    weights["output_bias"] = np.r_[bias, np.full(len(added), bias[old.specials.unk] - UNPROVEN)]
    grown = ModelFolder(destination, replace(parent.config, sizes=sizes), Vocabularies(vocabulary, vocabulary))
    grown.save_description()
    grown.save_weights(weights)
    shutil.copy(parent.path / FINGERPRINTS, destination)


def spellings(new, old):
    """Each of the new pieces in the ids of the old ones, longest first."""
    ids = {old.token(index): index for index in range(len(old))}
    for rest in map(new.token, range(len(new))):
        parts = []
        while rest:
            length = next((n for n in range(len(rest), 0, -1) if rest[:n] in ids), 0)
            parts += [ids[rest[:length]]] if length else [ids[f"<0x{byte:02X}>"] for byte in rest[0].encode()]
            rest = rest[length or 1 :]
        yield parts
