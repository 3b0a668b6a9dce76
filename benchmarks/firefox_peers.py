"""Another engine for Firefox's models, from stdin to stdout. It imports no more than that engine needs.

npm install --prefix benchmarks/bergamot
pip install fxtranslate==0.5.0
pip install slimt==0.1.0     # GPL, so no extra of ours installs it
"""

import argparse
import importlib.util
import os
import shutil
import sys
from pathlib import Path

BERGAMOT = Path(__file__).with_name("bergamot")


def installed():
    has_bergamot = shutil.which("node") and (BERGAMOT / "node_modules").exists()
    in_python = [name for name in ("fxtranslate", "slimt") if importlib.util.find_spec(name)]
    return ["bergamot", *in_python] if has_bergamot else in_python


def command(peer, folder, *flags):
    return [sys.executable, __file__, peer, str(folder), *map(str, flags)]


def fxtranslate(model, shortlist, vocabularies, options):
    """It takes one sentence at a time, and has no beam."""
    from fxtranslate import Translator

    translator = Translator(*(path.read_bytes() for path in (model, vocabularies[0], vocabularies[-1], shortlist)))
    if options.workers <= 1:
        return lambda lines: map(translator.translate, lines)
    import multiprocessing

    global translate_in_worker  # a translator cannot change threads, but a forked process has its own

    def translate_in_worker(line):
        return translator.translate(line)

    pool = multiprocessing.get_context("fork").Pool(options.workers)

    def translate(lines):
        with pool:  # which waits for its workers, so that their time is counted
            return pool.map(translate_in_worker, lines, chunksize=8)

    return translate


def slimt(model, shortlist, vocabularies, options):
    """It makes its own batches, and has no beam. Its package would fetch a list of models, so only the engine loads."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its workers have the cores
    if os.uname().machine == "x86_64":  # its copy of OpenBLAS is too old to know a recent CPU
        os.environ.setdefault("OPENBLAS_CORETYPE", "Haswell")
    sys.path.append(importlib.util.find_spec("slimt").submodule_search_locations[0])
    import _slimt

    config = _slimt.preset.tiny()
    config.decoder_layers = options.decoder_layers
    loaded = _slimt.Model(config, _slimt.Package(str(model), str(vocabularies[0]), str(shortlist)))
    service = _slimt.Service(max(1, options.workers), 0)

    def translate(lines):
        size = options.batch or len(lines)
        for first in range(0, len(lines), size):
            yield from (each.target.text for each in service.translate(loaded, lines[first : first + size]))

    return translate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["bergamot", "fxtranslate", "slimt"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, default=1, help="0 answers each line before it reads the next")
    parser.add_argument("--batch", type=int, help="tokens in a batch for Bergamot; lines in a call for slimt")
    parser.add_argument("--beam", type=int, default=1, help="for Bergamot")
    parser.add_argument("--decoder-layers", type=int, default=2, help="for slimt")
    options = parser.parse_args()
    (model,), (shortlist,) = options.folder.glob("model*.bin"), options.folder.glob("lex*.bin")
    vocabularies = sorted(options.folder.glob("*.spm"))
    if options.peer == "bergamot":
        arguments = options.workers, options.batch or 1024, options.beam, model, shortlist, *vocabularies
        os.execvp("node", ["node", BERGAMOT / "peer.cjs", *map(str, arguments)])
    translate = {"fxtranslate": fxtranslate, "slimt": slimt}[options.peer](model, shortlist, vocabularies, options)
    lines = (line.rstrip("\n") for line in sys.stdin)
    for batch in [list(lines)] if options.workers else ([line] for line in lines):
        print(*translate(batch), sep="\n", flush=True)


if __name__ == "__main__":
    main()
