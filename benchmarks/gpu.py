"""The CUDA back end against CTranslate2 in fp16: the same weights and GPU, with both loaded and warm.

    python benchmarks/gpu.py DATA [--model general-en-fr] [--language fr]

Both translate the news at beam 5, and the peer's batch size is swept.
"""

import os
import time
from functools import partial
from pathlib import Path

import ctranslate2
import harness
import sentencepiece
import torch

from nmtkit import Translator, export_model
from nmtkit.runtime.loading import find_model

SINGLE_LINES = 30


def timed(translate, lines):
    began = time.perf_counter()
    return harness.Run(translate(lines), time.perf_counter() - began, float("nan"))


def ours(name, language, graphs):
    os.environ["NMTKIT_CUDA_GRAPHS"] = str(int(graphs))
    translator = Translator(name, source_lang="en", target_lang=language, device="cuda")
    translator.translate(["Hello."])
    return lambda lines: [found.text for found in translator.translate(lines, split_sentences=False, raw=True)]


def peer(folder, language, exported):
    export_model(folder.path, harness.emptied(exported), to="ctranslate2")
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(exported / "source.spm"))
    translator = ctranslate2.Translator(str(exported), device="cuda", compute_type="float16")
    prefix = folder.config.prefix_for("en", language) or ""

    def translate(lines, batch):
        sources = [pieces.encode(prefix + line, out_type=str) for line in lines]
        found = translator.translate_batch(sources, beam_size=5, max_batch_size=batch)
        return [pieces.decode(each.hypotheses[0]) for each in found]

    return [partial(translate, batch=batch) for batch in (128, 512, 2048)]


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--model", default="general-en-fr")
    parser.add_argument("--language", default="fr")
    arguments = parser.parse_args()
    name, language = arguments.model, arguments.language
    sources, references = zip(*harness.news_pairs(arguments.data, language), strict=True)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, CTranslate2 {ctranslate2.__version__}\n")

    def row(label, *shapes):
        whole = min(harness.race(timed, sources, 2, *shapes), key=lambda run: run.seconds)
        (single,) = harness.race(timed, sources[:SINGLE_LINES], 2, lambda lines: [shapes[0]([line]) for line in lines])
        speeds = len(sources) / whole.seconds, 1000 * single.seconds / SINGLE_LINES
        return [label, *(f"{speed:.0f}" for speed in speeds), harness.bleu(whole.lines, references, language)]

    rows = [
        row("nmtkit", ours(name, language, graphs=False)),
        row("nmtkit, with CUDA graphs", ours(name, language, graphs=True)),
        row("CTranslate2", *peer(find_model(name), language, arguments.out / f"ct2-{Path(name).name}")),
    ]
    harness.print_table(["", "Sentences/s in bulk", "ms for one", "BLEU"], rows)


if __name__ == "__main__":
    main()
