"""Writes what `nmtkit list` shows of Mozilla's models: python examples/build_catalogue.py MODELS_JSON"""

import sys
from pathlib import Path

from nmtkit import files
from nmtkit.convert.firefox.registry import best_release
from nmtkit.runtime.catalogue import FIREFOX_TABLE

registry, lines = files.read_json(Path(sys.argv[1])), []
for pair in sorted(registry["models"]):
    if "nb" not in pair.split("-") and (release := best_release(registry, pair)):  # `no` has the same models
        scores = (
            f"{release.scores[name]:.{digits}f}" if release.scores else ""
            for name, digits in (("spbleu", 1), ("comet22", 3))
        )
        lines.append("\t".join([pair, f"{release.size / 1e6:.0f}", *scores]))
files.write_lines(FIREFOX_TABLE, lines)
