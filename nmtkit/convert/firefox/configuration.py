"""Marian's configuration of a network, to and from our settings."""

import re
import reprlib
from typing import Any

import yaml

from nmtkit.architectures import FIREFOX_NETWORK, SequenceSettings, Sizes
from nmtkit.convert.firefox.reading import Damaged
from nmtkit.errors import UsageError

ITEM = "special:model.yml"
_MOST_BYTES = 1 << 15
_SIZES = {
    "width": "dim-emb", "ffn": "transformer-dim-ffn", "heads": "transformer-heads",
    "encoder_layers": "enc-depth", "decoder_layers": "dec-depth",
}  # fmt: skip
# The one value of each option that we implement. Marian's default is another for these, so they must be there,
_STATED = {
    "type": "transformer", "transformer-decoder-autoreg": "rnn", "dec-cell": "ssru",
    "transformer-ffn-activation": "relu",
}  # fmt: skip
# and is ours for these.
_USUAL: dict[str, Any] = {
    "transformer-preprocess": "", "transformer-postprocess": "dan", "transformer-postprocess-emb": "d",
    "transformer-postprocess-top": "", "transformer-ffn-depth": 2, "transformer-decoder-ffn-depth": 0,
    "transformer-decoder-dim-ffn": 0, "transformer-tied-layers": [], "transformer-no-projection": False,
    "transformer-rnn-projection": False, "transformer-no-affine": False, "transformer-no-bias": False,
    "transformer-pool": False, "transformer-train-position-embeddings": False, "layer-normalization": False,
    "output-omit-bias": False, "right-left": False, "ulr": False, "lemma-dim-emb": 0, "factors-dim-emb": 0,
}  # fmt: skip


def parse(text: bytes) -> tuple[SequenceSettings, Sizes]:
    options = _load(text)
    for name, implemented in (_STATED | _USUAL).items():
        if (name in options or name in _STATED) and options.get(name) != _as_text(implemented):
            raise Damaged(f"it has {name}: {reprlib.repr(options.get(name))}, and only {implemented!r} is implemented")
    tied = {name for name in ("", "-all", "-src") if options.get(f"tied-embeddings{name}") == "true"}
    if not tied & {"", "-all"}:
        raise Damaged("its output layer is not tied to its embeddings, which is not implemented")
    if not isinstance(vocabularies := options.get("dim-vocabs"), list) or len(vocabularies) != 2:
        raise Damaged("its dim-vocabs is not two sizes")
    source, target = (_size("dim-vocabs", value) for value in vocabularies)
    if (joined := bool(tied & {"-all", "-src"})) and source != target:
        raise Damaged("its embeddings are shared, but its dim-vocabs differ")
    shape: dict[str, Any] = {ours: _size(theirs, options.get(theirs)) for ours, theirs in _SIZES.items()}
    try:
        return SequenceSettings(**FIREFOX_NETWORK, **shape), Sizes(source, target, joined, pad=0, bos=0)
    except UsageError as error:
        raise Damaged(str(error)) from error


def _load(text: bytes) -> dict[str, Any]:
    """Every value stays text. The base loader knows no tags or merges, so no input can make it build much."""
    try:
        options = yaml.load(text.rstrip(b"\0"), yaml.BaseLoader) if len(text) <= _MOST_BYTES else None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise Damaged(f"its {ITEM} is not YAML") from error
    if not isinstance(options, dict):
        raise Damaged(f"its {ITEM} is not a configuration")
    return options


def _as_text(value: object) -> object:
    return value if isinstance(value, list) else str(value).lower()


def _size(name: str, value: object) -> int:
    if not (isinstance(value, str) and re.fullmatch("[1-9][0-9]{0,17}", value)):
        raise Damaged(f"its {name} is {reprlib.repr(value)}, not a whole number above 0")
    return int(value)


def describe(settings: SequenceSettings, sizes: Sizes) -> bytes:
    options = _STATED | _USUAL | {theirs: getattr(settings, ours) for ours, theirs in _SIZES.items()}
    options |= {"transformer-dim-ffn": settings.ffn_size, "dim-vocabs": [sizes.source, sizes.target]}
    options |= {"tied-embeddings-all": sizes.joined, "tied-embeddings": not sizes.joined, "tied-embeddings-src": False}
    return f"{yaml.safe_dump(options)}\0".encode()
