"""Marian's binary lexical shortlist."""

import struct
from pathlib import Path

import numpy as np

from nmtkit import files
from nmtkit.convert.firefox.reading import Damaged, opened, require_size
from nmtkit.tensors.shortlist import Shortlist

_MAGIC = 0xF11A48D5013417F5
_MOST_BYTES = 64 << 20


def read_shortlist(path: Path, source_size: int, target_size: int) -> Shortlist:
    with opened(path, "shortlist") as reader:
        magic, checksum = reader.numbers(2)
        if magic != _MAGIC:
            raise Damaged("it does not begin as Marian's binary shortlists do")
        header = reader.take(32)
        first, _, offset_count, id_count = struct.unpack("<4Q", header)
        require_size(8 * offset_count + 4 * id_count, _MOST_BYTES)
        body = reader.take(8 * offset_count + 4 * id_count)
        if checksum and checksum != _checksum(bytes(header + body)):  # Firefox does not look, so a writer may leave 0
            raise Damaged("its checksum does not match")
        offsets, ids = np.frombuffer(body, "<u8", offset_count), np.frombuffer(body, "<u4", id_count, 8 * offset_count)
        if not 0 < offset_count <= source_size + 1 or offsets.max() > id_count:
            raise Damaged("it does not fit the vocabulary")
        # Some files stop short of the last source token.
        offsets = np.pad(offsets, (0, source_size + 1 - offset_count), "edge")
        common = np.arange(min(max(first, 1), target_size), dtype=np.int32)
        shortlist = Shortlist(common, offsets.astype(np.int32), ids.astype(np.int32))
        if not shortlist.fits(source_size, target_size):
            raise Damaged("it does not fit the vocabulary")
        return shortlist


def write_shortlist(path: Path, shortlist: Shortlist) -> None:
    """Its common tokens must be the first ids, as the file gives only their number."""
    offsets, ids = shortlist.offsets.astype("<u8"), shortlist.ids.astype("<u4")
    header = struct.pack("<4Q", len(shortlist.common), int(np.diff(offsets).max()), len(offsets), len(ids))
    content = header + offsets.tobytes() + ids.tobytes()
    files.write_bytes(path, struct.pack("<2Q", _MAGIC, _checksum(content)) + content)


def _checksum(content: bytes) -> int:
    """Boost's hash_combine, over the whole 64-bit words."""
    seed = 0
    for (word,) in struct.iter_unpack("<Q", content[: len(content) // 8 * 8]):
        seed = (seed ^ (word + 0x9E3779B9 + (seed << 6) + (seed >> 2))) & 0xFFFF_FFFF_FFFF_FFFF
    return seed
