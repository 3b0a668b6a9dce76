"""Shards straight from the ids of a data-bin folder, so that a model learns just what fairseq would have read."""

import math
from pathlib import Path
from typing import cast

import numpy as np

from nmtkit.data.fairseq.data_bin import DataBin
from nmtkit.data.shards import Split
from nmtkit.errors import NmtkitError
from nmtkit.preparation.binarizing import SplitWriter
from nmtkit.preparation.encoding import Encoding
from nmtkit.store.folder import ModelFolder
from nmtkit.text.vocabulary import Vocabularies

_TEXT_PER_STORED_BYTE = 2


def adopt_ids(data: DataBin, parent: ModelFolder | None) -> None:
    """Give it the vocabulary and the shards that `build-vocab` and `binarize` give a work folder."""
    vocabularies = data.preparation.vocabularies
    if parent is None:
        data.preparation.announce()
    elif parent.vocabularies.tokens() == vocabularies.tokens():
        vocabularies = parent.vocabularies  # which may have the codes that the folder lacks
    else:
        return  # its text is encoded anew
    encoding = _IdEncoding(data, data.path)
    encoding.adopt(vocabularies, chosen=True)
    encoding.shards(vocabularies)


class _IdEncoding(Encoding):
    def _write_split(self, split: str, vocabularies: Vocabularies, folder: Path, shard_bytes: int) -> Split:
        data = cast(DataBin, self.work)
        chunks = ((fields, np.ones(len(fields["source"].lengths))) for fields in data.chunks(split))
        count = math.ceil(_TEXT_PER_STORED_BYTE * self._text_bytes(split) / shard_bytes)
        written = SplitWriter(self.task, vocabularies, split, has_chances=False).write_encoded(chunks, count, folder)
        if not written.shards:
            raise NmtkitError(f"{data.files(split)[0]} has no examples")
        return written
