"""A folder of Firefox's files, as a model folder of our own. It needs no torch."""

import logging
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
from numpy.typing import NDArray

from nmtkit.architectures import SequenceSettings, Sizes
from nmtkit.convert.firefox import configuration
from nmtkit.convert.firefox.layout import Layout
from nmtkit.convert.firefox.model_file import Item, read_items
from nmtkit.convert.firefox.reading import Damaged, opened, require_size
from nmtkit.convert.firefox.shortlist_file import read_shortlist
from nmtkit.convert.firefox.tensors import Place, places
from nmtkit.errors import NmtkitError, excerpt
from nmtkit.store.config import ModelConfig
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.protocols import Floats, Specials
from nmtkit.tensors.quantization import quantize_rows, requantize_rows
from nmtkit.tensors.shortlist import Shortlist
from nmtkit.text.normalize import Normalizer
from nmtkit.text.vocabulary import SubwordVocabulary, Vocabularies

log = logging.getLogger(__name__)

_VOCABULARY_BYTES = 32 << 20
# Marian has no token for padding, so each vocabulary gets one more. This is the protocol buffer for a control
# piece of that name, and to append it to a SentencePiece model is to append the piece.
_PAD_PIECE = b"\x0a\x0b\x0a\x07<blank>\x18\x03"
_NEVER = -100.0  # a logit
_LARGEST = 1e6  # trained weights are nowhere near, and much more would overflow


def convert(source: Path, destination: Path, provenance: dict[str, Any]) -> None:
    """`destination` is an empty folder."""
    layout = Layout.find(source)
    items = read_items(layout.model)
    try:
        if configuration.ITEM not in items:
            raise Damaged(f"it lacks {configuration.ITEM}")
        settings, sizes = configuration.parse(items.pop(configuration.ITEM).values.tobytes())
        weights = _weights(items, settings, sizes)
    except Damaged as error:
        raise NmtkitError(f"{layout.model}: not a usable Firefox model: {error}") from error
    vocabularies = _vocabularies(layout, sizes)
    directions = layout.directions
    source_lang, target_lang = directions[0] if directions else (None, None)
    config = ModelConfig(
        task="translation",
        arch="firefox-base" if settings.width > 256 else "firefox-tiny",
        settings=asdict(settings),
        sizes=Sizes(sizes.source + 1, sizes.target + 1, sizes.joined, pad=sizes.target, bos=sizes.target),
        source_lang=source_lang,
        target_lang=target_lang,
        source_normalizer=Normalizer(simplify=source_lang == "zh"),
        longest=128,  # where Firefox breaks a sentence
        length_ratio=2.5,
        provenance=provenance,
        directions=tuple(directions) if len(directions) > 1 else (),
    )
    folder = ModelFolder(destination, config, vocabularies)
    if layout.shortlist:
        shortlist = read_shortlist(layout.shortlist, sizes.source, sizes.target)
        folder.save_shortlist(_for_our_search(shortlist, vocabularies.target.specials))
    else:
        log.warning(f"{source} has no lex*.bin; without its shortlist a model is slower, and some write nonsense")
    folder.save_description()
    folder.save_weights(weights)


def _weights(items: dict[str, Item], settings: SequenceSettings, sizes: Sizes) -> dict[str, NDArray[Any]]:
    weights: dict[str, NDArray[Any]] = {}
    for place in places(settings, sizes):
        parts = [_take(items, name, place) for name in place.theirs]
        if place.kind == "vector":
            weights[place.ours] = np.concatenate([part.values for part in parts])
            continue
        rows, scales = map(np.concatenate, zip(*(_rows(part, place) for part in parts), strict=True))
        if place.kind == "embedding":
            rows, scales = np.pad(rows, ((0, 1), (0, 0))), np.pad(scales, (0, 1), "edge")
        weights[place.ours], weights[f"{place.ours}:scale"] = rows, scales
    weights["output_bias"] = np.pad(weights["output_bias"], (0, 1), constant_values=_NEVER)
    # The engine scales each row of activations as it comes, so it has no use for fixed multipliers.
    if unused := [name for name in items if not name.endswith("_QuantMultA")]:
        raise Damaged(f"{excerpt(min(unused))} has no place in the network that it describes")
    return weights


def _take(items: dict[str, Item], name: str, place: Place) -> Item:
    if name not in items:
        raise Damaged(f"it lacks {name}")
    item = items.pop(name)
    if item.shape != place.shape:
        raise Damaged(f"{name} is {item.shape}, but its configuration implies {place.shape}")
    is_int8 = item.values.dtype == np.int8 and place.kind != "vector" and 1 / _LARGEST < item.multiplier < np.inf
    if not (is_int8 or (item.values.dtype == np.float32 and np.abs(item.values).max() < _LARGEST)):
        raise Damaged(f"{name} holds values that are not weights")
    return item


def _rows(item: Item, place: Place) -> tuple[NDArray[np.int8], Floats]:
    """(outputs, inputs), and a scale for each output."""
    if item.values.dtype == np.float32:
        matrix = item.values.reshape(item.shape)
        return quantize_rows(matrix if place.kind == "embedding" else matrix.T)
    stored = item.shape if place.kind == "embedding" else item.shape[::-1]
    return requantize_rows(item.values.reshape(stored), 1 / item.multiplier)


def _vocabularies(layout: Layout, sizes: Sizes) -> Vocabularies:
    target = _vocabulary(layout.vocabularies[-1], sizes.target)
    return Vocabularies(target if sizes.joined else _vocabulary(layout.vocabularies[0], sizes.source), target)


def _vocabulary(path: Path, size: int) -> SubwordVocabulary:
    with opened(path, "vocabulary") as reader:
        model = bytes(reader.up_to(_VOCABULARY_BYTES + 1))
        require_size(len(model), _VOCABULARY_BYTES)
        try:
            pieces = sentencepiece.SentencePieceProcessor(model_proto=model + _PAD_PIECE)
        except (RuntimeError, ValueError) as error:
            raise Damaged("it is not a whole SentencePiece model") from error
        if len(pieces) != size + 1 or pieces.eos_id() < 0:
            raise Damaged(f"it has {len(pieces) - 1:,} pieces, and the model needs {size:,}, with </s> among them")
        return SubwordVocabulary(model + _PAD_PIECE, Specials(size, pieces.unk_id(), size, pieces.eos_id()))


def _for_our_search(shortlist: Shortlist, specials: Specials) -> Shortlist:
    """Padding lists nothing, and a sentence can always end."""
    common = np.union1d(shortlist.common, [specials.eos]).astype(np.int32)
    return replace(shortlist, common=common, offsets=np.pad(shortlist.offsets, (0, 1), "edge"))
