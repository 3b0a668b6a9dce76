"""Count the runs of characters in real poems and in the poet's drafts, for its ranker: usage.npz and precedents.npz.

    python examples/build_usage.py DATA

DATA holds poetry/json and poetry/ci.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from poem_corpora import DRAFTS, own_poems, requests_in

from nmtkit.data.poems import read_poems
from nmtkit.poetry import precedents
from nmtkit.poetry.usage import TABLE, UNIT, keys_in
from nmtkit.tasks.poetry.prompts import plain_request
from nmtkit.verse.diction import code_points
from nmtkit.verse.punctuation import split_lines
from nmtkit.verse.spelling import standard

FEWEST_CLASSICAL = 4
PRIOR_USES = 3  # of a run in drafts, before its odds against real poems count
TOPICS, PRIOR_POEMS = 48, 8


def counts_of(keys, among):
    found, counts = np.unique(keys, return_counts=True)
    at = np.searchsorted(found, among).clip(max=len(found) - 1)
    return counts[at] * (found[at] == among)


def classical_keys(data):
    """Characters, and the three that end a line. The table of diction has the words."""
    for folder in ("poetry/json", "poetry/ci"):
        text = standard("。".join(poem.text for poem in read_poems(str(data / folder))))
        for start in range(0, len(text), 1_000_000):
            keys, ends = keys_in(split_lines(text[start : start + 1_000_000]))
            yield np.r_[keys[0], keys[2, ends]]


def topics_of(poems):
    """Latent semantic analysis of poems with their requests. A character lies amid the poems that have it."""
    texts = [plain_request(poem.commission.about + poem.text).replace("，", "") for poem in poems]
    characters = np.unique(code_points("".join(texts)))
    has = torch.zeros(len(texts), len(characters))
    for row, text in zip(has, texts, strict=True):
        row[np.searchsorted(characters, code_points(text))] = 1
    weighted = torch.nn.functional.normalize(has * (len(texts) / has.sum(0)).log())
    torch.manual_seed(0)
    places = torch.nn.functional.normalize(torch.pca_lowrank(weighted, TOPICS, niter=4)[0])
    return characters, (has.T @ (places - places.mean(0)) / (has.sum(0)[:, None] + PRIOR_POEMS)).numpy()


def save_precedents(poems):
    columns = {
        "requests": (plain_request(f"{poem.commission.about}，{poem.commission.heads}") for poem in poems),
        "poems": (" ".join(split_lines(poem.text)) for poem in poems),
    }
    texts = {name: "".join(row + "\n" for row in rows).encode("utf-16-le") for name, rows in columns.items()}
    np.savez_compressed(precedents.TABLE, **{name: np.frombuffer(text, np.uint16) for name, text in texts.items()})


def main(data):
    poems = own_poems()
    save_precedents(poems)
    today = keys_in([line for poem in poems for line in split_lines(poem.text)])[0]
    drafted = keys_in([line for _, (text, _) in requests_in(DRAFTS) for line in split_lines(text)])[0][:2]
    classical = np.concatenate(list(classical_keys(Path(data))))
    common, counts = np.unique(classical, return_counts=True)
    keys = np.unique(np.r_[np.uint32(0), today.ravel(), drafted.ravel(), common[counts >= FEWEST_CLASSICAL]])
    expected = counts_of(today[:2], keys) * drafted.shape[1] / today.shape[1]
    odds = (counts_of(drafted, keys) + PRIOR_USES) / (expected + PRIOR_USES)
    logs = np.array(
        [np.log1p(counts_of(today, keys)), np.log1p(counts_of(classical, keys)).clip(max=7.9), np.log(odds)]
    )
    logs[:, 0] = 0
    characters, topics = topics_of(poems)
    np.savez_compressed(
        TABLE, steps=np.diff(keys, prepend=np.uint32(0)), logs=(logs / UNIT).round().clip(-127, 127).astype(np.int8),
        topic_characters=characters, topics=(127 * topics).round().astype(np.int8),
    )  # fmt: skip


if __name__ == "__main__":
    main(*sys.argv[1:])
