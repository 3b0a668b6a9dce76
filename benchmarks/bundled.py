"""The bundled translators: quality on news and on everyday sentences, text in other cases, speed and start-up.

python benchmarks/bundled.py DATA
"""

import statistics
import sys
from pathlib import Path

import harness
from harness import bleu

from nmtkit import Translator
from nmtkit.text.chinese import simplified, traditional

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from bundle_translators import TATOEBA, pairs_of, split

T5 = "google-t5/t5-small"
SAMPLE_STEP = 4


def texts(translator, sources):
    return [result.text for result in translator.translate(sources)]


def scores(translator, pairs):
    sources, references = zip(*pairs, strict=True)
    return bleu(texts(translator, sources), references, translator.languages[1])


def in_other_cases(translator, pairs):
    """As written, in capitals, and without them; for Chinese, in traditional characters. Case is ignored."""
    (sources, references), (source, target) = zip(*pairs, strict=True), translator.languages
    changes = (str, traditional) if source == "zh" else (str, str.upper, str.lower)
    return " / ".join(bleu(texts(translator, map(each, sources)), references, target, True) for each in changes)


def quality(data):
    rows = []
    for language in TATOEBA:
        withheld = split(pairs_of(data / TATOEBA[language], language))[1]
        news, everyday = harness.news_pairs(data, language), [(en, simplified(other)) for en, other in withheld]
        for (source, target), step in ((("en", language), 1), ((language, "en"), -1)):
            translator = Translator(source_lang=source, target_lang=target)
            in_fp32 = Translator(source_lang=source, target_lang=target, backend="torch", device="cpu")
            own_news, own_everyday = ([pair[::step] for pair in pairs] for pairs in (news, everyday))
            row = [f"{source}→{target}", scores(translator, own_news), scores(translator, own_everyday)]
            rows.append([*row, scores(in_fp32, own_everyday), in_other_cases(translator, own_news[::SAMPLE_STEP])])
        if language == "fr":
            old = Translator("tatoeba-en-fr")
            rows.append(["`tatoeba-en-fr`", scores(old, news), scores(old, everyday), "", ""])
    harness.print_table(["", "News", "Everyday", "The same in torch", "News as written / otherwise"], rows)


def speed(data):
    sources, references = zip(*harness.news_pairs(data, "fr"), strict=True)
    ours, t5 = (
        harness.bulk([*harness.NMTKIT, "translate", *flags], sources)
        for flags in ([], ["--model", T5, "-s", "en", "-t", "fr"])
    )
    print(f"t5-small scores {bleu(t5.lines, references, 'fr')} on the French news")
    print(f"in bulk: {ours.seconds:.1f} s, {t5.seconds / ours.seconds:.1f} times t5-small's speed")
    line = statistics.median(harness.nmtkit("translate", stdin="I am home.\n").seconds for _ in range(5))
    torch = statistics.median(harness.run(sys.executable, "-c", "import torch").seconds for _ in range(5))
    print(f"one line with start-up: {line:.2f} s, {line / torch:.2f} of the {torch:.2f} s of importing torch")


def cost_of_guard(data):
    """What masking, checking and repairing do to ordinary news, against `--raw`."""
    rows = []
    for name, step, rounds in (("general-en-fr", 1, 9), (T5, SAMPLE_STEP, 5)):
        sources, references = zip(*harness.news_pairs(data, "fr")[::step], strict=True)
        command = [*harness.NMTKIT, "translate", "--model", name, "-s", "en", "-t", "fr"]
        pairs = harness.in_turns(harness.bulk, sources, rounds, command, [*command, "--raw"])
        both = " / ".join(bleu(run.lines, references, "fr") for run in pairs[0])
        costs = [guarded.seconds / raw.seconds - 1 for guarded, raw in pairs]
        time = f"{statistics.median(costs):+.0%}, from {min(costs):+.0%} to {max(costs):+.0%}"
        rows.append([name, len(sources), both, time])
    harness.print_table(["", "Lines", "BLEU, as it is / with `--raw`", "Time"], rows)


def main():
    arguments = harness.parser_for(__doc__).parse_args()
    harness.print_machine()
    quality(arguments.data)
    Translator(T5, source_lang="en", target_lang="fr")  # so that its download is not timed
    speed(arguments.data)
    cost_of_guard(arguments.data)


if __name__ == "__main__":
    main()
