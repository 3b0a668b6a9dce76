"""Fitting a translator's `confidence` on held-out pairs: the chance of not being among the worst fifth by chrF."""

import numpy as np
from sacrebleu import CHRF

import nmtkit
from nmtkit import files
from nmtkit.store.folder import CALIBRATION
from nmtkit.translation.confidence import FORMAT, features

WORST_SHARE = 0.2
NEWTON_STEPS = 20


def chrf_scores(results, references):
    metric, pairs = CHRF(), zip(results, references, strict=True)
    return np.array([metric.sentence_score(result.text, [reference]).score for result, reference in pairs])


def logistic_regression(rows, labels):
    """For rows (examples, features)."""
    weights = np.zeros(rows.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * chances * (1 - chances)) @ rows + 1e-3 * np.eye(len(weights))
        weights += np.linalg.solve(curvature, rows.T @ (labels - chances))
    return weights


def calibrate(model, pairs, language, threads=None):
    """`pairs` have English first."""
    weights = {}
    for (source, target), step in ((("en", language), 1), ((language, "en"), -1)):
        sources, references = zip(*(pair[::step] for pair in pairs), strict=True)
        results = nmtkit.Translator(model, source_lang=source, target_lang=target, threads=threads).translate(sources)
        single = [len(own.sentences) == 1 for own in results]
        rows = np.array([features(*own.sentences[0]) for own in results if len(own.sentences) == 1])
        scores = chrf_scores(results, references)[single]
        fitted = logistic_regression(rows, scores >= np.quantile(scores, WORST_SHARE))
        weights[f"{source}-{target}"] = fitted.round(3).tolist()
    files.write_json(model / CALIBRATION, {"format": FORMAT, "weights": weights})
