"""Pairs that a model makes for the bundled translators: a teacher's translations, and back-translations."""

from translator_corpora import own_pairs, pairs_of, some, write_pairs

import nmtkit
from nmtkit import files

TEACHER = "google-t5/t5-small"
# The Chinese corpora whose English is general prose, which the French ones lack.
LENDING_ENGLISH = (
    "mlqe-wikipedia", "xquad", "pud", "tico19", "plurality-book", "hsk-sentences", "lctt-opensourcecom",
    "hanzigraph-examples",
)  # fmt: skip
LENT = 60_000  # lines of each
BACK_TRANSLATED = 150_000  # lines of each language in a round
TEACHER_KEPT, STUDENT_KEPT = 0.97, 0.8
LONGEST_LINE = 300  # characters
PART = 50_000  # lines that are lost if a run is stopped


def monolingual(data, language):
    paths = sorted(data.glob(f"monolingual/{language}-*.gz"))
    return [line for path in paths for line in files.read_lines(path) if len(line) < LONGEST_LINE]


def translated(lines, model, source, target, kept, threads):
    """The share of the pairs that the model is surest of, less any that the guard warns of."""
    translator = nmtkit.Translator(model, source_lang=source, target_lang=target, threads=threads)
    results = [own for own in translator.stream(lines, beam=1) if own.sentences]
    surest = sorted(results, key=lambda own: -own.confidence)[: round(kept * len(results))]
    return [(own.source, own.text) for own in surest if not own.warnings]


def distilled(data, folder, count, threads):
    """English, with the teacher's French."""
    lent = [pairs_of(data / f"parallel/en-zh/{name}.tsv.gz", "zh") for name in LENDING_ENGLISH] + [own_pairs("zh")[0]]
    lines = monolingual(data, "en") + [english for pairs in lent for english, _ in some(pairs, LENT)]
    lines = some(list(dict.fromkeys(lines)), len(lines))[:count]
    for start in range(0, len(lines), PART):
        if not (path := folder / f"distilled-{start // PART:02}.tsv").exists():
            write_pairs(path, translated(lines[start : start + PART], TEACHER, "en", "fr", TEACHER_KEPT, threads))
        yield from pairs_of(path, "fr")


def back_translated(data, model, read, written, count, seed, threads):
    """Pairs whose second side people wrote, in the language `written`."""
    lines = some(monolingual(data, written), count or BACK_TRANSLATED, seed)
    return [pair[::-1] for pair in translated(lines, model, written, read, STUDENT_KEPT, threads)]
