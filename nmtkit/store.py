"""The model folder: `config.json`, `model.safetensors` and the vocabulary."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from nmtkit import atomic, files, limits, settings
from nmtkit.architectures import Sizes
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.protocols import Floats
from nmtkit.registry import ARCHITECTURES
from nmtkit.text.framing import Framing
from nmtkit.text.languages import best_match, same_language
from nmtkit.text.normalize import Normalizer
from nmtkit.text.vocabulary import Vocabularies

FORMAT = 2
CONFIG = "config.json"
WEIGHTS = "model.safetensors"
INT8_WEIGHTS = "model.int8.safetensors"
"""An optional int8 copy beside full weights, which spares the engine quantising at each start."""
PREVIEW = "preview.safetensors"
"""An optional low-rank copy of the output layer, which speeds the engine's beam search."""
HEADLESS = "encoding"
"""The task of a pretrained encoder, which has no labels until it is fine-tuned."""
_SPARE_ROWS = 1024  # T5 has embeddings beyond its vocabulary


@dataclass(frozen=True)
class ModelConfig:
    task: str
    arch: str
    settings: dict[str, Any]
    sizes: Sizes
    source_lang: str | None = None
    target_lang: str | None = None
    source_normalizer: Normalizer = field(default_factory=Normalizer)
    target_normalizer: Normalizer = field(default_factory=Normalizer)
    longest: int = 256
    """Tokens up to which the model is reliable; longer sentences are translated in pieces."""
    length_ratio: float = 2.0
    """Output is capped at this many tokens for each source token, plus ten."""
    scripts: tuple[str, ...] = ()
    """Writing systems of the training sources, if known."""
    prefixes: dict[str, str] = field(default_factory=dict)
    """The source prefix for each language pair, such as `en-de`."""
    labels: tuple[str, ...] = ()
    provenance: dict[str, Any] = field(default_factory=dict)
    directions: tuple[tuple[str, ...], ...] = ()
    """Each source and target language, for a model that was trained on several. The first is the default."""
    length_penalties: dict[str, float] = field(default_factory=dict)
    """For each direction, such as `en-de`, the `lenpen` that did best in validation."""
    framing: Framing = field(default_factory=Framing)
    search_defaults: dict[str, Any] = field(default_factory=dict)
    """Options of `translate` that the model's publisher set."""
    reads_lowercase: bool = False
    """Whether it was taught sentences that lack their capital, as `--augment` does."""

    def __post_init__(self) -> None:
        settings.require_range(self, "longest", 8, limits.SEQUENCE_TOKENS)
        settings.require_range(self, "length_ratio", 0, limits.SEQUENCE_TOKENS)
        if any(len(direction) != 2 for direction in self.directions):
            raise UsageError("each of the directions must be two languages")

    @property
    def writes_backwards(self) -> bool:
        return bool(self.settings.get("right_to_left"))

    def prefix_for(self, source: str | None, target: str | None) -> str | None:
        pairs = (f"{source or 'en'}-{target}".lower(), f"*-{target}".lower())
        if found := next((self.prefixes[pair] for pair in pairs if pair in self.prefixes), None):
            return found
        splits = ((*pair.split("-", 1), prefix) for pair, prefix in self.prefixes.items() if "-" in pair)
        by_target = {to: prefix for own, to, prefix in splits if own == "*" or same_language(own, source or "en")}
        return by_target.get(best_match(target, by_target) or "") if target else None

    def direction_for(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        """The model's own names for the direction that is asked for, in whole or in part."""
        # An imported model's tags can name more languages than its own description does.
        is_told = not self.directions and bool(
            self.prefixes or (self.framing.languages and self.framing.prompts_language)
        )
        has_own_source = not is_told or (self.prefixes and all(pair.startswith("*") for pair in self.prefixes))
        fixed = (self.source_lang if has_own_source else None) or "", ("" if is_told else self.target_lang or "")
        directions = self.directions or (fixed,)
        for matches in (lambda asked, own: asked.lower() == own.lower(), same_language):
            for own in directions:
                if all(
                    not (asked and code) or matches(asked, code)
                    for asked, code in zip((source, target), own, strict=True)
                ):
                    return own[0] or source or self.source_lang, own[1] or target or self.target_lang
        known = ", ".join(" to ".join(code or "several languages" for code in own) for own in directions)
        asked = " ".join([*[f"from {source}"] * bool(source), *[f"to {target}"] * bool(target)])
        raise UsageError(f"the model translates {known}, not {asked.removeprefix('from ') if target else asked}")

    @cached_property
    def network_settings(self) -> Any:
        return settings.update(ARCHITECTURES[self.arch].settings, self.settings)


class Weights(Mapping[str, Floats]):
    """A safetensors file, read a tensor at a time. Int8 matrices come back as floats."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with safetensors.safe_open(path, "numpy") as file:
                self._stored = {name: tuple(file.get_slice(name).get_shape()) for name in file.keys()}  # noqa: SIM118
        except (safetensors.SafetensorError, OSError) as error:
            raise NmtkitError(f"{path}: missing, truncated or damaged weights ({error})") from error

    def __iter__(self) -> Iterator[str]:
        return (name for name in sorted(self._stored) if not name.endswith(":scale"))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def __getitem__(self, name: str) -> Floats:
        if int8 := self.int8(name):
            return int8[0] * int8[1][:, None]
        return self._floats(name)

    def int8(self, name: str) -> tuple[NDArray[np.int8], Floats] | None:
        """A matrix as rows (n, k) and their scales (n,), if it is stored that way."""
        if f"{name}:scale" not in self._stored:
            return None
        rows, scales = self._read(name), self._floats(f"{name}:scale")
        if rows.dtype != np.int8 or rows.ndim != 2 or scales.shape != rows.shape[:1]:
            raise NmtkitError(f"{self.path}: {name} does not match its scales")
        return rows, scales

    def shape(self, name: str) -> tuple[int, ...]:
        return self._stored.get(name) or (0,)

    def require(self, name: str, shape: tuple[int, ...]) -> None:
        found = self._stored.get(name, "missing")
        if found != shape:
            raise NmtkitError(f"{self.path}: {name} is {found}, but {CONFIG} implies {shape}")

    def refuse_unused(self, names: set[str]) -> None:
        if names:
            raise NmtkitError(f"{self.path}: {min(names)} has no place in the model of {CONFIG}")

    def _read(self, name: str) -> NDArray[Any]:
        try:  # opened each time: every page that was read would count as our memory while it stays mapped
            with safetensors.safe_open(self.path, "numpy") as file:
                return file.get_tensor(name)
        except (safetensors.SafetensorError, OSError, TypeError, AttributeError) as error:
            raise NmtkitError(f"{self.path}: cannot read {name} ({error})") from error

    def _floats(self, name: str) -> Floats:
        tensor = self._read(name)
        if tensor.dtype.kind != "f" or not np.isfinite(tensor).all():
            raise NmtkitError(f"{self.path}: {name} holds values that are not finite numbers")
        return tensor.astype(np.float32, copy=False)


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    config: ModelConfig
    vocabularies: Vocabularies

    @classmethod
    def open(cls, path: Path) -> "ModelFolder":
        if not (path / CONFIG).is_file():
            raise NmtkitError(f"{path} is not a model folder: it has no {CONFIG}")
        try:
            config = settings.create(ModelConfig, files.read_versioned(path / CONFIG, FORMAT))
            _ = config.network_settings
        except UsageError as error:
            raise NmtkitError(f"{path / CONFIG}: {error}") from error
        vocabularies = Vocabularies.load(path)
        if not _fits(vocabularies, config):
            raise NmtkitError(f"{path}: the vocabulary is not the one that {CONFIG} describes")
        return cls(path, config, vocabularies)

    def weights(self, prefer_int8: bool = False) -> Weights:
        full, int8 = Weights(self.path / WEIGHTS), self.path / INT8_WEIGHTS
        return Weights(int8) if prefer_int8 and int8.exists() else full

    def preview(self) -> Weights | None:
        return Weights(self.path / PREVIEW) if (self.path / PREVIEW).exists() else None

    def save_description(self) -> None:
        self.vocabularies.save(self.path)
        files.write_json(self.path / CONFIG, {"format": FORMAT, **asdict(self.config)})

    def save_weights(self, tensors: Mapping[str, NDArray[Any]], name: str = WEIGHTS) -> None:
        for derived in (INT8_WEIGHTS, PREVIEW) if name == WEIGHTS else ():
            (self.path / derived).unlink(missing_ok=True)
        contiguous = {key: np.asarray(tensor, order="C") for key, tensor in tensors.items()}
        with atomic.atomic_file(self.path / name) as scratch:
            scratch.touch()
            mode = scratch.stat().st_mode  # the library would make the file private
            try:
                safetensors.numpy.save_file(contiguous, scratch)
            except safetensors.SafetensorError as error:
                raise OSError(str(error)) from error
            scratch.chmod(mode)


def _fits(vocabularies: Vocabularies, config: ModelConfig) -> bool:
    specials, sizes = vocabularies.target.specials, config.sizes
    spare_rows = (sizes.source - len(vocabularies.source), sizes.target - len(config.labels or vocabularies.target))
    allowed = _SPARE_ROWS if "imported_from" in config.provenance else 0
    return (specials.pad, specials.bos) == (sizes.pad, sizes.bos) and all(0 <= n <= allowed for n in spare_rows)
