"""The project's own, model-written poems, and the requests and grades by which the poet is judged."""

import zlib
from pathlib import Path

from nmtkit import files
from nmtkit.data.poems import read_poems

OWN = Path(__file__).parents[1] / "corpora"
TESTED, DRAFTS = OWN / "test/poem_requests.tsv", OWN / "graded/drafts.tsv"
VALID_SHARE = 1 / 60


def own_poems():
    return list(read_poems(str(OWN / "poems")))


def is_held_out(poem):
    return zlib.crc32(poem.text.encode()) < VALID_SHARE * 2**32


def requests_in(path):
    """For each row: the options of `Poet.write`, and its other cells."""
    for line in list(files.read_lines(path))[1:]:
        about, acrostic, form, *rest = line.split("\t")
        shape = {"couplet": ""} if form == "couplet" else {"form": form or None} if form.isascii() else {"tune": form}
        yield {"about": about, "acrostic": acrostic, **shape}, rest
