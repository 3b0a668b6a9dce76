from pathlib import Path

import pytest
import sacrebleu
from samples import DATA, sentence_pairs, write

from nmtkit.metrics.translation import d2l_bleu

REFERENCE = [target for _, target in sentence_pairs()]
SYSTEM = [line.replace("chat", "tigre").replace("une", "la") for line in REFERENCE]


def saved(name, lines):
    return write(Path(name), "".join(line + "\n" for line in lines))


@pytest.mark.parametrize(
    ("hypothesis", "reference", "score"),
    [
        ("il est riche .", "il est calme .", 0.658),
        ("il est bon ?", "il est calme .", 0.537),
        ("je suis", "je suis chez moi .", 0.223),
        ("", "va !", 0),
        ("va", "va !", 0.368),
    ],
)
def test_the_textbook_bleu(hypothesis, reference, score):
    assert d2l_bleu(hypothesis, reference) == pytest.approx(score, abs=5e-4)


@pytest.mark.parametrize(("metric", "peer"), [("bleu", sacrebleu.corpus_bleu), ("chrf", sacrebleu.corpus_chrf)])
def test_scores_are_sacrebleus(cli, metric, peer):
    other = [line.replace("une", "la") for line in REFERENCE]
    stdin = "\ufeff" + "\r\n".join(SYSTEM)
    (record,) = cli(
        "bleu", saved("a", REFERENCE), saved("b", [*other, ""]), "--metric", metric, "--format", "json", stdin=stdin
    ).records
    assert record["score"] == peer(SYSTEM, [REFERENCE, other]).score
    assert "nrefs:2" in record["signature"]


def test_sentences_are_scored_one_by_one(cli):
    records = cli("bleu", saved("r", REFERENCE), "--sys", saved("s", SYSTEM), "--sentence", "--format", "json").records
    assert [r["score"] for r in records] == [
        sacrebleu.sentence_bleu(s, [r]).score for s, r in zip(SYSTEM, REFERENCE, strict=True)
    ]


def test_the_bootstrap_tells_systems_apart(cli):
    flags = ("bleu", saved("r", REFERENCE), "--sys", saved("s", SYSTEM), "--format", "json", "--baseline")
    assert cli(*flags, "r").records[0]["p_value"] < 0.01
    assert cli(*flags, "s").records[0]["p_value"] == 1


def test_mistakes_are_named(cli):
    assert "--tokenize zh" in cli("bleu", saved("r", ["我在家里看书。"]), stdin="我在家里写字。\n").err
    assert "stdin has 2, r has 1" in cli("bleu", "r", stdin="a\nb\n", code=1).err


@pytest.mark.data
@pytest.mark.parametrize(("language", "tokenize", "score"), [("de", "13a", 38.368524), ("zh", "zh", 49.103879)])
def test_published_scores(cli, language, tokenize, score):
    stem = f"{DATA}/wmt/generaltest2022.en-{language}"
    flags = ("--sys", f"{stem}.hyp.Online-B.{language}", "--tokenize", tokenize, "--format", "json")
    assert cli("bleu", f"{stem}.ref.A.{language}", *flags).records[0]["score"] == pytest.approx(score, abs=1e-6)


def test_metrics(cli):
    reference = write(Path("ref"), "a b c d e\n")
    flags = [part for name in ("bleu", "chrf++", "TER") for part in ("--metric", name)]
    bleu, chrf, ter = cli("bleu", reference, *flags, "--format", "json", stdin="a b c d f\n").records
    assert (bleu["metric"], chrf["metric"], ter["score"]) == ("BLEU", "chrF2++", 20)
    assert cli("bleu", reference, "--order", 2, stdin="a b c d e\n").lines[1].startswith("order:2|")
    assert "chrf" in cli("bleu", write(Path("short"), "a b\n"), stdin="a b\n").err
