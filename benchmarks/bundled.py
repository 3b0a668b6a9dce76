"""The bundled translator: quality, int8 against fp32, copying, and start-up.

python benchmarks/bundled.py DATA [--gpu]
"""

import random
import re
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import harness
import sacrebleu

from nmtkit import Translator
from nmtkit.data.parallel import read_pairs

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from bundle_translators import split

NAMES = (
    "Siobhan Oluwaseun Krzysztof Xiomara Thandiwe Björn Nguyen Aurelio Priyanka Matthias Yevgenia Kwame "
    "Ingrid Tariq Leilani Dmitri Fatoumata Joaquín Saoirse Hyunwoo Gwendolyn Mehmet Anneliese Rutger"
)


def withheld_pairs(data):
    return split(list(read_pairs(str(data / "tatoeba/fra.txt.gz"), ("en", "fr"), "utf-8", Counter())))[1]


def copy_rates(translator, sources):
    generator = random.Random(0)
    names = [
        (name := generator.choice(NAMES.split()), re.sub(r"\bTom\b", name, s))
        for s in sources
        if re.search(r"\bTom\b", s)
    ]
    counted = re.compile(r"\b(two|three|four|five|six|ten|twenty|thirty|some|many|\d+)\b(?= \w+s\b)")
    templates = [source for source in sources if counted.search(source)] * 10
    numbers = [
        (n := str(generator.randint(11, 10 ** generator.randint(2, 6))), counted.sub(n, s, count=1)) for s in templates
    ]
    for kind, cases in (("names", names), ("numbers", numbers)):
        found = translator.translate([source for _, source in cases])
        kept = sum(bool(re.search(rf"\b{span}\b", result.text)) for (span, _), result in zip(cases, found, strict=True))
        print(f"{kind} carried through: {kept} of {len(cases)}")


def main():
    parser = harness.parser_for(__doc__)
    parser.add_argument("--gpu", action="store_true", help="also time the CUDA back end")
    arguments = parser.parse_args()
    sources, references = zip(*withheld_pairs(arguments.data), strict=True)
    harness.print_machine()
    back_ends = {"engine, int8": {"backend": "engine"}, "torch, fp32": {"backend": "torch", "device": "cpu"}}
    rows = []
    for label, options in (back_ends | ({"torch, CUDA": {"device": "cuda"}} if arguments.gpu else {})).items():
        translator = Translator(**options)
        for _ in range(2):  # the first pass warms up, and captures CUDA graphs
            began = time.perf_counter()
            found = [result.text for result in translator.translate(sources)]
            bulk, began = time.perf_counter() - began, time.perf_counter()
            for source in sources[:50]:
                translator.translate(source)
        score = sacrebleu.corpus_bleu(found, [references]).score
        rows.append([label, f"{score:.2f}", f"{len(sources) / bulk:.0f}", f"{20 * (time.perf_counter() - began):.1f}"])
    harness.print_table(["back end", "BLEU", "sentences/s in bulk", "ms for one alone"], rows)
    copy_rates(Translator(), sources)
    ours = statistics.median(harness.nmtkit("translate", stdin="I am home.\n").seconds for _ in range(5))
    torch = statistics.median(harness.run(sys.executable, "-c", "import torch").seconds for _ in range(5))
    print(f"one line with start-up: {ours:.2f} s, {ours / torch:.2f} of the {torch:.2f} s of importing torch")


if __name__ == "__main__":
    main()
