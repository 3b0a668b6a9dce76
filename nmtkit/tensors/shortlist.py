"""A lexical shortlist: the few target tokens that each source token makes worth considering."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nmtkit.tensors.protocols import Ints, Tokens

Ids = NDArray[np.int32]


@dataclass(frozen=True)
class Shortlist:
    """Source token i lists `ids[offsets[i] : offsets[i + 1]]`. engine/native/shortlist.h is its twin."""

    common: Ids
    """Candidates for every source."""
    offsets: Ids  # (source vocabulary + 1,)
    ids: Ids

    @classmethod
    def of_pairs(cls, common: Ints, sources: Ints, targets: Ints, source_size: int) -> "Shortlist":
        """Each of `sources` lists the target beside it."""
        pairs = np.unique(sources << 32 | targets)
        offsets = np.searchsorted(pairs >> 32, np.arange(source_size + 1))
        return cls(common.astype(np.int32), offsets.astype(np.int32), pairs.astype(np.int32))

    @property
    def owners(self) -> Ids:
        """The source token that lists each of `ids`."""
        return np.arange(len(self.offsets) - 1, dtype=np.int32).repeat(np.diff(self.offsets))

    def candidates(self, source: Tokens, joined: bool, wanted: Tokens = ()) -> Ids:
        """Rising. With a joined vocabulary, the source's own tokens may be copied."""
        given: Sequence[int] = [*source, *wanted] if joined else wanted
        listed = [self.ids[self.offsets[token] : self.offsets[token + 1]] for token in source]
        return np.unique(np.concatenate([self.common, np.array(given, np.int32), *listed]))

    def fits(self, source_size: int, target_size: int) -> bool:
        if any(array.dtype != np.int32 or array.ndim != 1 for array in (self.common, self.offsets, self.ids)):
            return False
        return (
            len(self.common) > 0
            and len(self.offsets) == source_size + 1
            and (self.offsets[0], self.offsets[-1]) == (0, len(self.ids))
            and bool((self.offsets[:-1] <= self.offsets[1:]).all())
            and all(ids.min(initial=0) >= 0 and ids.max(initial=0) < target_size for ids in (self.common, self.ids))
        )
