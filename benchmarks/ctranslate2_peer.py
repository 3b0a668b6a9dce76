"""CTranslate2 as a command, to be timed like ours: lines in, translations out."""

import argparse
import sys

import sentencepiece

# Where they are installed, CTranslate2 imports these for its converters, which is no part of its work.
sys.modules["torch"] = sys.modules["transformers"] = None
import ctranslate2  # noqa: E402

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="as `nmtkit export` writes it")
parser.add_argument("--prefix", default="")
parser.add_argument("--beam", type=int, default=5)
parser.add_argument("--batch", type=int, default=32, help="1 answers each line before reading the next")
parser.add_argument("--workers", type=int, default=1)
parser.add_argument("--threads", type=int, default=1)
arguments = parser.parse_args()

pieces = sentencepiece.SentencePieceProcessor(model_file=f"{arguments.model}/source.spm")
translator = ctranslate2.Translator(
    arguments.model, compute_type="int8", inter_threads=arguments.workers, intra_threads=arguments.threads
)
for lines in ([line] for line in sys.stdin) if arguments.batch == 1 else [list(sys.stdin)]:
    sources = [pieces.encode(arguments.prefix + line.strip(), out_type=str) for line in lines]
    for result in translator.translate_batch(sources, beam_size=arguments.beam, max_batch_size=arguments.batch):
        print(pieces.decode(result.hypotheses[0]), flush=True)
