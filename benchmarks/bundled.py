"""The bundled translators: quality on news and on everyday sentences, text in other cases, speed and start-up.

python benchmarks/bundled.py DATA
"""

import statistics
import sys
from pathlib import Path

import harness
import numpy as np
from harness import bleu

from nmtkit import Translator
from nmtkit.text.chinese import simplified, traditional

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from calibrating import chrf_scores
from translator_corpora import TATOEBA, pairs_of, split, tested_rows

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


def written_pairs(language):
    return [(english, chinese if language == "zh" else french) for english, chinese, french in tested_rows()]


def quality(data):
    rows = []
    for language in TATOEBA:
        withheld = split(pairs_of(data / TATOEBA[language], language))[1]
        news, everyday = harness.news_pairs(data, language), [(en, simplified(other)) for en, other in withheld]
        for (source, target), step in ((("en", language), 1), ((language, "en"), -1)):
            translator = Translator(source_lang=source, target_lang=target)
            own_news, own_everyday, own_written = (
                [pair[::step] for pair in own] for own in (news, everyday, written_pairs(language))
            )
            row = [f"{source}→{target}", scores(translator, own_news), scores(translator, own_everyday)]
            rows.append([*row, scores(translator, own_written), in_other_cases(translator, own_news[::SAMPLE_STEP])])
        if language == "fr":
            old = Translator("tatoeba-en-fr", source_lang="en", target_lang="fr")
            rows.append(["`tatoeba-en-fr`", scores(old, news), scores(old, everyday), "", ""])
    harness.print_table(["", "News", "Tatoeba", "Model-written", "News as written / otherwise"], rows)


def doubts(data):
    """How many of the worst fifth by chrF are named, and how many of the better half."""
    rows = []
    for language in TATOEBA:
        for (source, target), step in ((("en", language), 1), ((language, "en"), -1)):
            row = [f"{source}→{target}"]
            for pairs in (written_pairs(language), harness.news_pairs(data, language)[::SAMPLE_STEP]):
                sources, references = zip(*(pair[::step] for pair in pairs), strict=True)
                results = Translator(source_lang=source, target_lang=target).translate(sources)
                named, scores = np.array([bool(own.warnings) for own in results]), chrf_scores(results, references)
                worst, better = scores < np.quantile(scores, 0.2), scores > np.median(scores)
                row.append(f"{named[worst].mean():.0%} / {named[better].mean():.0%}")
            rows.append(row)
    harness.print_table(["Named: worst fifth / better half", "Model-written", "News"], rows)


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


def main():
    arguments = harness.parser_for(__doc__).parse_args()
    harness.print_machine()
    quality(arguments.data)
    doubts(arguments.data)
    Translator(T5, source_lang="en", target_lang="fr")  # so that its download is not timed
    speed(arguments.data)


if __name__ == "__main__":
    main()
