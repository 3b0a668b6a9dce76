"""Files in Mozilla's real configurations, with its real vocabulary and shortlist, but with random weights."""

import json
import shutil
from collections import defaultdict

import numpy as np
import yaml
from sentencepiece import sentencepiece_model_pb2 as schema

from nmtkit.convert.firefox import configuration
from nmtkit.convert.firefox.layout import Layout
from nmtkit.convert.firefox.model_file import Item, read_items, write_items
from nmtkit.convert.firefox.shortlist_file import read_shortlist, write_shortlist
from nmtkit.convert.firefox.tensors import places
from nmtkit.export.firefox import model_items
from nmtkit.runtime.loading import LoadedModel, find_model

CONFIGURATIONS = ("tiny.enes", "base-memory.enfr", "base-memory.enzh", "base-memory.zhen")
_REAL_PIECES = 32_000
_STEADY, _CLOCK = slice(0, 32, 2), slice(32, 48, 2)  # features; Bergamot would saturate on large neighbours


def write_stand_in(data, name, folder):
    """Returns the size that Mozilla publishes for the real model's file."""
    metadata = json.loads((data / f"firefox/metadata.{name}.json").read_text())
    as_marian_writes = yaml.safe_dump(metadata["modelConfig"]).replace("\n- ", "\n  - ").rstrip()
    text = np.frombuffer(f"{as_marian_writes}\0".encode(), np.uint8)
    settings, sizes = configuration.parse(text.tobytes())
    layout = Layout.named(folder, metadata["sourceLanguage"], metadata["targetLanguage"], sizes.joined)
    items = model_items(settings, sizes, _random_weights(settings, sizes), defaultdict(lambda: 7.0))
    write_items(layout.model, items | {configuration.ITEM: Item(text.shape, text)})

    pieces = schema.ModelProto.FromString((data / "firefox/vocab.esen.spm").read_bytes())
    for number in range(sizes.target - _REAL_PIECES):
        pieces.pieces.add(piece=f"▁spare{number}", score=-99)
    for path in layout.vocabularies:
        path.write_bytes(pieces.SerializeToString())
    shutil.copyfile(data / "firefox/lex.50.50.enes.s2t.bin", layout.shortlist)
    if sizes.source > _REAL_PIECES:
        real = read_shortlist(layout.shortlist, sizes.source, sizes.target)
        write_shortlist(layout.shortlist, real)
    return metadata["byteSize"]


def _random_weights(settings, sizes):
    random, weights = np.random.default_rng(0), {}
    for place in places(settings, sizes):
        rows, columns = place.shape if place.kind == "embedding" else place.shape[::-1]
        values = random.standard_normal((rows * len(place.theirs), columns), np.float32)
        if place.kind == "vector":
            weights[place.ours] = 0.1 * values.ravel() + place.ours.endswith("norm.weight")
        else:
            weights[place.ours] = values * (0.5 if ".output." in place.ours else 1) / columns**0.5
    # Otherwise the tied output layer would give each token back, for ever.
    last = settings.decoder_layers - 1
    weights[f"decoder.layers.{last}.ffn.norm.weight"] *= random.choice(np.float32([-1, 1]), settings.width)
    weights["output_bias"][:2] = -20  # EOS and <unk>
    _add_clock(weights, last)
    return weights


def _add_clock(weights, last):
    """Random weights never end a sentence, and each engine gives up at its own length. So a few cells of the last
    SSRU fill slowly from a steady input, and only EOS reads them.
    """
    before, layer = f"decoder.layers.{last - 1}", f"decoder.layers.{last}"
    for features, value in ((_STEADY, 2), (_CLOCK, 0)):
        weights[f"{before}.ffn.norm.weight"][features], weights[f"{before}.ffn.norm.bias"][features] = 0, value
    for name in ("ssru.input", "ssru.forget", "cross.output", "ffn.output"):
        weights[f"{layer}.{name}.weight"][_CLOCK] = 0
    weights[f"{layer}.ssru.input.weight"][_CLOCK, _STEADY] = 0.25
    weights[f"{layer}.ssru.forget.bias"][_CLOCK] = 4
    weights[f"{layer}.ffn.norm.weight"][_CLOCK] = 2
    weights["embedding.weight"][:, _CLOCK] = weights["embedding.weight"][0] = 0
    weights["embedding.weight"][0, _CLOCK] = 0.3


def end_sentences_after(length, folder, lines):
    """Sets EOS's bias so that it usually wins at that step."""
    model = LoadedModel(find_model(folder))
    vocabulary = model.folder.vocabularies.source
    state = model.decoder().start([[*vocabulary.encode(line), 0] for line in lines])
    tokens = np.zeros(len(lines), np.int64)
    for _ in range(length + 1):
        state.advance(tokens)
        log_probs = state.log_probs()
        tokens = 1 + log_probs[:, 1:].argmax(axis=1)
    path = Layout.find(folder).model
    items = read_items(path)
    items["decoder_ff_logit_out_b"].values[0] += np.median(log_probs[:, 1:].max(axis=1) - log_probs[:, 0])
    write_items(path, items)


def agreement(folder, sources, translations):
    """The share of another engine's tokens that ours would also write, given all before them."""
    model = LoadedModel(find_model(folder))
    decoder, source_pieces, target_pieces = model.decoder(), *vars(model.folder.vocabularies).values()
    agreed = []
    for source, translation in zip(sources, translations, strict=True):
        state, token = decoder.start([[*source_pieces.encode(source), 0]]), 0
        left = "".join(translation.split())
        while left and token is not None:
            state.advance(np.array([token]))
            ranked = np.argsort(-state.log_probs()[0])[:100].tolist()
            spelt = {each: target_pieces.token(each).replace("▁", "") for each in ranked}
            token = next((each for each in ranked if spelt[each] and left.startswith(spelt[each])), None)
            agreed.append(token == ranked[0])
            left = left.removeprefix(spelt.get(token, ""))
    return float(np.mean(agreed))
