"""Fit the poet's ranker to the model-labelled lines of corpora/graded/, and report how it ranks held-out pairs.

    python examples/build_taste.py [MODEL]

Run build_usage.py first.
A line's grade is + (good), ~ (passable), or s, c or f: it fails in sense, coherence or fitness.
"""

import sys
import zlib
from dataclasses import replace

import numpy as np
import torch
from poem_corpora import DRAFTS, requests_in

from nmtkit.poetry.automaton import VerseAutomaton
from nmtkit.poetry.lexicon import Lexicon
from nmtkit.poetry.options import PoemOptions
from nmtkit.poetry.outline import outline_of
from nmtkit.poetry.plans import Planner
from nmtkit.poetry.poet import DEFAULT_MODEL
from nmtkit.poetry.taste import ROLES, RUN_UNIT, WEIGHTS, Taste
from nmtkit.poetry.themes import theme_of
from nmtkit.runtime.loading import load
from nmtkit.runtime.options import Runtime
from nmtkit.search.scoring import score_targets
from nmtkit.tasks.poetry.fingerprints import LineFingerprints
from nmtkit.verse.punctuation import split_lines
from nmtkit.verse.rhymes import rhyme_book

WORTH = {"+": 1.0, "~": 0.5, "s": 0.0, "c": 0.0, "f": 0.0}
FOLDS = 5
RIDGE, RUN_RIDGE = 20.0, 3.0
ROLE_SCALE = 0.5  # a role's own weights stay closer to the shared ones


def graded_lines(model):
    """For each: its features (characters, features), their roles and runs, its worth, and its request."""
    loaded = load(model, Runtime(), "poem")
    vocabulary, decoder = loaded.folder.vocabularies.target, loaded.decoder()
    corpus = LineFingerprints.of([])
    lexicons = {book: Lexicon(vocabulary, book) for book in (rhyme_book(), rhyme_book("cilin"))}
    for request, (text, grades) in requests_in(DRAFTS):
        options, generator = PoemOptions(**request), np.random.default_rng(0)
        outline = outline_of(options, [])
        lexicon, theme = lexicons[outline.book], theme_of(options, outline, [], generator)
        written = replace(outline, given=outline.forms[0].cut("".join(split_lines(text))))
        plan = Planner(written, "", lambda group: len(group.characters)).draw(generator)
        brief = replace(theme.brief(outline, vocabulary.ids, generator), words=())
        whole, asked = (
            VerseAutomaton(lexicon, replace(plan, outline=own), brief, corpus) for own in (written, outline)
        )
        log_probs = np.array(score_targets(decoder, [[]], [[whole.template.tolist()]])[0][0], np.float32)
        taste = Taste(asked, theme)
        named, runs = taste.features(*taste.as_written(whole.template[whole.steps], log_probs[whole.steps]))
        features = np.hstack([np.broadcast_to(own, (len(whole.steps), 1)) for own in named.values()])
        shown = np.arange(len(grades)).repeat(list(map(len, plan.form.shown(written.given))))
        for number, grade in enumerate(grades):
            own = shown == number
            yield list(named), features[own], taste.roles[own], runs[:, own, 0].T, WORTH[grade], str(request)


def fit(rows, runs, lines, worths, is_used):
    """Logistic regression on rows (lines, features) and on runs (characters, lengths), which are indices."""
    rows, worths, is_used = (torch.tensor(own, dtype=torch.float32) for own in (rows, worths, is_used))
    runs, lines = torch.tensor(runs), torch.tensor(lines)
    dense, sparse = torch.zeros(rows.shape[1], requires_grad=True), torch.zeros(int(runs.max()) + 1, requires_grad=True)
    optimizer = torch.optim.LBFGS([dense, sparse], max_iter=150, history_size=15, line_search_fn="strong_wolfe")

    def scores():
        return (rows @ dense).index_add(0, lines, sparse[runs].sum(1))

    def loss():
        optimizer.zero_grad()
        total = torch.nn.functional.binary_cross_entropy_with_logits(scores(), worths, is_used, reduction="sum")
        (total := total + (RIDGE * dense @ dense + RUN_RIDGE * sparse @ sparse) / 2).backward()
        return total

    optimizer.step(loss)
    return [own.detach().numpy() for own in (dense, sparse, scores())]


def pair_accuracy(scores, worths, requests):
    """Of the pairs of a good line and a failed one for the same request, the share that is ranked rightly."""
    good, failed = worths == 1, worths == 0
    return (scores[good, None] > scores[failed])[requests[good, None] == requests[failed]].mean()


def main(model=DEFAULT_MODEL):
    names, features, roles, runs, worths, requests = zip(*graded_lines(model), strict=True)
    lines = np.arange(len(roles)).repeat(list(map(len, roles)))
    features, roles, worths = np.vstack(features), np.concatenate(roles), np.array(worths)
    means = np.array([features[roles == role].mean(axis=0) for role in range(len(ROLES))])
    scales = (features - means[roles]).std(axis=0).clip(min=0.2)
    sums = np.zeros((len(worths), len(ROLES), len(scales)))
    np.add.at(sums, (lines, roles), (features - means[roles]) / scales)
    rows = np.c_[np.ones(len(worths)), sums.sum(axis=1), ROLE_SCALE * sums.reshape(len(worths), -1)]
    keys, runs = np.unique(np.vstack(runs), return_inverse=True)
    runs = runs.reshape(len(lines), -1)

    requests = np.array([zlib.crc32(own.encode()) for own in requests])
    held_out = np.zeros(len(worths))
    for fold in (requests % FOLDS == number for number in range(FOLDS)):
        held_out[fold] = fit(rows, runs, lines, worths, ~fold)[2][fold]
    likelihood = -np.bincount(lines, features[:, names[0].index("cost")]) / np.bincount(lines)
    print(f"{len(worths):,} lines: {(worths == 1).mean():.0%} good, {(worths == 0).mean():.0%} failed")
    for name, scores in (("the ranker", held_out), ("likelihood alone", likelihood)):
        print(f"held-out pairs that {name} ranks rightly: {pair_accuracy(scores, worths, requests):.1%}")

    (_, *rest), of_runs, _ = fit(rows, runs, lines, worths, np.ones(len(worths)))
    shared, *own = np.reshape(rest, (-1, len(scales)))
    weights = (shared + ROLE_SCALE * np.array(own)) / scales  # (roles, features)
    weights[:, names[0].index("constant")] -= (weights * means).sum(axis=1)
    of_runs = (of_runs / RUN_UNIT).round().clip(-127, 127).astype(np.int8)
    steps = np.diff(np.r_[0, keys[of_runs != 0]], prepend=0).astype(np.uint32)
    of_runs = np.r_[np.int8(0), of_runs[of_runs != 0]]
    np.savez_compressed(WEIGHTS, names=names[0], named=weights.T.astype(np.float32), steps=steps, runs=of_runs)


if __name__ == "__main__":
    main(*sys.argv[1:])
