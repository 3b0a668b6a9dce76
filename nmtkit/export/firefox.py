"""A student as Mozilla publishes its own, for Bergamot, fxtranslate and slimt."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from nmtkit import files
from nmtkit.architectures import FIREFOX_NETWORK, SEQUENCE_NETWORK, SequenceSettings, Sizes
from nmtkit.convert.firefox import configuration
from nmtkit.convert.firefox.layout import Layout
from nmtkit.convert.firefox.model_file import Item, write_items
from nmtkit.convert.firefox.shortlist_file import write_shortlist
from nmtkit.convert.firefox.tensors import Place, places
from nmtkit.export.activations import OUTPUT_LAYER, activation_ranges
from nmtkit.export.pieces import FILLER, Renumbering
from nmtkit.registry import ARCHITECTURES
from nmtkit.store.folder import SHORTLIST, ModelFolder
from nmtkit.tensors.protocols import Floats
from nmtkit.tensors.shortlist import Shortlist
from nmtkit.text.dictionary_vocabulary import SPECIALS as FAIRSEQ_SPECIALS
from nmtkit.text.framing import Framing
from nmtkit.text.languages import is_traditional, language_code
from nmtkit.text.vocabulary import SubwordVocabulary

ARCH = "firefox-tiny"
QUANTIZATIONS = ("int8",)  # it has no other
_INPUT_STEP, _OUTPUT_STEP = 64, 8  # what intgemm multiplies is a multiple of these in size


def obstacle(folder: ModelFolder) -> str | None:
    config, settings = folder.config, folder.config.network_settings
    if ARCHITECTURES[config.arch].network != SEQUENCE_NETWORK:
        return f"its architecture is {config.arch}"
    for name, needed in FIREFOX_NETWORK.items():
        if getattr(settings, name) != needed:
            return f"it has {name}={getattr(settings, name)}, not {needed}".lower()
    if settings.width % _INPUT_STEP or settings.ffn_size % _INPUT_STEP:
        return f"its width and ffn are not both multiples of {_INPUT_STEP}"
    if not isinstance(folder.vocabularies.source, SubwordVocabulary):
        return "its vocabulary is not of subwords"
    if folder.vocabularies.source.specials == FAIRSEQ_SPECIALS:
        return "its subwords are numbered by a fairseq dictionary"
    if config.prefixes or config.framing != Framing():
        return "it is told its direction by a tag"
    if config.source_normalizer.split_punctuation or config.source_normalizer.split_clitics:
        return "it reads text with the punctuation split off"
    return None if (folder.path / SHORTLIST).exists() else f"it has no {SHORTLIST}"


def write(folder: ModelFolder, destination: Path, quantization: str | None) -> None:
    config, vocabularies, shortlist = folder.config, folder.vocabularies, folder.shortlist()
    assert shortlist, "`obstacle` asks for one"
    target = Renumbering.of(vocabularies.target, shortlist.common.tolist(), _OUTPUT_STEP)
    source = target if vocabularies.joined else Renumbering.of(vocabularies.source, [], _OUTPUT_STEP)
    layout = Layout.named(destination, _code(config.source_lang), _code(config.target_lang), vocabularies.joined)
    files.write_bytes(layout.vocabularies[0], source.model(config.source_normalizer))
    if not vocabularies.joined:
        files.write_bytes(layout.vocabularies[1], target.model(config.target_normalizer))
    assert layout.shortlist
    write_shortlist(layout.shortlist, _renumbered(shortlist, source, target))

    weights = dict(folder.weights())
    weights["embedding.weight"] = target.rows(weights["embedding.weight"], 0)
    weights["output_bias"] = target.rows(weights["output_bias"], weights["output_bias"].min())
    if not vocabularies.joined:
        weights["source_embedding.weight"] = source.rows(weights["source_embedding.weight"], 0)
    sizes = Sizes(len(source.order), len(target.order), vocabularies.joined)
    ranges = activation_ranges(folder, shortlist)
    write_items(layout.model, model_items(config.network_settings, sizes, weights, ranges))


def model_items(
    settings: SequenceSettings, sizes: Sizes, weights: Mapping[str, Floats], ranges: Mapping[str, float]
) -> dict[str, Item]:
    """`ranges` has the largest input that each linear module is to represent."""
    items = {name: item for place in places(settings, sizes) for name, item in _items(place, weights, ranges)}
    # The output layer's multiplier has a name for each way that Marian reaches it, and is int8 if that says Wemb.
    multiplier = _multiplier(ranges[OUTPUT_LAYER])
    items["Wemb_QuantMultA" if sizes.joined else "decoder_Wemb_QuantMultA"] = _int8(multiplier, (1, 1))
    if sizes.joined:
        items["none_QuantMultA"] = Item((1, 1), multiplier)
    text = np.frombuffer(configuration.describe(settings, sizes), np.uint8)
    return dict(sorted(items.items())) | {configuration.ITEM: Item(text.shape, text)}


def _items(place: Place, weights: Mapping[str, Floats], ranges: Mapping[str, float]) -> Iterator[tuple[str, Item]]:
    for name, part in zip(place.theirs, np.split(weights[place.ours], len(place.theirs)), strict=True):
        yield name, Item(place.shape, part) if place.kind == "vector" else _int8(part, place.shape)
        if place.kind == "matrix":
            yield f"{name}_QuantMultA", Item((1, 1), _multiplier(ranges[place.ours.removesuffix(".weight")]))


def _multiplier(largest: float) -> Floats:
    return np.array([127 / largest], np.float32)


def _int8(matrix: Floats, shape: tuple[int, int]) -> Item:
    multiplier = 127 / (float(np.abs(matrix).max()) or 1)
    return Item(shape, np.rint(matrix * multiplier).astype(np.int8).ravel(), multiplier)


def _renumbered(shortlist: Shortlist, source: Renumbering, target: Renumbering) -> Shortlist:
    sources, targets = source.new_ids[shortlist.owners], target.new_ids[shortlist.ids]
    kept = (sources != FILLER) & (targets != FILLER)
    common = np.arange(target.new_ids[shortlist.common].max() + 1)
    # Marian's check of a shortlist wants the last list to hold something, so it gets EOS.
    sources, targets = np.append(sources[kept], len(source.order) - 1), np.append(targets[kept], 0)
    return Shortlist.of_pairs(common, sources, targets, len(source.order))


def _code(language: str | None) -> str:
    return "zh-Hant" if is_traditional(language or "") else language_code(language or "") or "xx"
