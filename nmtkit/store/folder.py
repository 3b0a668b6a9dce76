"""Opening and saving a model folder."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from nmtkit import files
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.files import atomic
from nmtkit.inputs import settings
from nmtkit.store.config import CONFIG, FORMAT, ModelConfig
from nmtkit.store.weights import Weights
from nmtkit.tensors.shortlist import Shortlist
from nmtkit.text.vocabulary import Vocabularies

WEIGHTS = "model.safetensors"
INT8_WEIGHTS = "model.int8.safetensors"
"""An optional int8 copy beside full weights, which spares the engine quantising at each start."""
PREVIEW = "preview.safetensors"
"""An optional low-rank copy of the output layer, which speeds the engine's beam search."""
SHORTLIST = "shortlist.safetensors"
"""An optional lexical shortlist, to which both back ends then keep."""
CALIBRATION = "confidence.json"
"""Optional weights that turn a translator's scores into confidence."""
_SPARE_ROWS = 1024  # T5 has embeddings beyond its vocabulary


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

    def shortlist(self) -> Shortlist | None:
        if not (path := self.path / SHORTLIST).exists():
            return None
        stored, sizes = Weights(path), self.config.sizes
        shortlist = Shortlist(*map(stored.read, ("common", "offsets", "ids")))
        if not shortlist.fits(sizes.source, sizes.target):
            raise NmtkitError(f"{path}: the shortlist does not fit the vocabulary")
        return shortlist

    def save_shortlist(self, shortlist: Shortlist) -> None:
        self.save_weights(vars(shortlist), SHORTLIST)

    def save_description(self) -> None:
        self.vocabularies.save(self.path)
        files.write_json(self.path / CONFIG, {"format": FORMAT, **asdict(self.config)})

    def save_weights(self, tensors: Mapping[str, NDArray[Any]], name: str = WEIGHTS) -> None:
        for derived in (INT8_WEIGHTS, PREVIEW, CALIBRATION) if name == WEIGHTS else ():
            (self.path / derived).unlink(missing_ok=True)
        contiguous = {key: np.asarray(tensor, order="C") for key, tensor in tensors.items()}
        with atomic.atomic_file(self.path / name) as scratch:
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
