import json
from pathlib import Path

import numpy as np
import pytest
import torch
from samples import DATA, as_snli, as_table, entailment_rows, sentence_pairs, untrained, write

import nmtkit
from nmtkit.data.labelled import TableOptions, read_labelled
from nmtkit.metrics.classification import score_labels
from nmtkit.models.words import WordFacts
from nmtkit.runtime.vectors import load_vectors

ROWS = [('"Hi, you.', "It rains; yes.", "entailment"), ("A b.", "C d.", "-"), ("E f.", "G h.", "neutral")]
HEADER = ("premise", "hypothesis", "label")
VECTORS = "king 1 1 0\nman 1 0 0\nwoman 0 0 1\nqueen 0 1 1\ncat -1 0.5 0\n. . . 0 -1 0\n"


def read(name, content, **table):
    return [(*row.texts, row.label) for row in read_labelled(write(Path(name), content), True, TableOptions(**table))]


@pytest.mark.parametrize(
    "content",
    [
        as_snli(ROWS),
        json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=1),
        as_table([HEADER, *ROWS]),
        as_table(ROWS),
        "\ufeffMy data\r\n\r\n"
        + as_table([("Premise ", "HYPOTHESIS", "Label"), *ROWS, ("", "", "")]).replace("\n", "\r\n"),
        as_table(
            [
                ("pair_ID", "sentence_A", "sentence_B", "entailment_judgment"),
                *[("1", a, b, c.upper()) for a, b, c in ROWS],
            ]
        ),
        as_table(
            [
                ("gold_label", "sentence1_parse", "sentence1", "sentence2", "label1"),
                *[(c, "()", a, b, "x") for a, b, c in ROWS],
            ]
        ),
        'premise,hypothesis,label\n"""Hi, you.",It rains; yes.,Entailment\nA b.,C d.,-\nE f.,G h.,neutral\n',
        'premise;hypothesis;label\n"""Hi, you.";"It rains; yes.";entailment\n;;\nA b.;C d.;\nE f.;G h.;neutral\n',
    ],
    ids=range(9),
)
def test_tables_as_users_save_them(content):
    assert read("data.txt", content) == ROWS


def test_other_columns_and_numeric_labels_must_be_stated():
    content = as_table([("a", "b", "y"), ("P", "H", "2")])
    columns = {"text_column": "a", "pair_column": "2", "label_column": "y"}
    with pytest.raises(nmtkit.NmtkitError, match="--premise-column"):
        read("t", content)
    with pytest.raises(nmtkit.NmtkitError, match=r"line 2.*--label-map"):
        read("t", content, **columns)
    assert read("t", content, **columns, label_map={"2": "Neutral"}) == [("P", "H", "neutral")]


def test_a_row_with_a_stray_separator_is_refused():
    with pytest.raises(nmtkit.NmtkitError, match="line 2: 4 columns"):
        read("t.csv", "label,premise,hypothesis\nneutral,Well, no,Yes\n")


def test_scores_by_hand():
    scores = score_labels(list("aaabbc"), list("aabbcc"), "abc")
    assert (scores.accuracy, scores.majority, scores.confusion) == (4 / 6, 0.5, [[2, 1, 0], [0, 1, 1], [0, 0, 1]])
    assert vars(scores.per_class["a"]) == {"precision": 1, "recall": 2 / 3, "f1": 0.8, "support": 3}
    assert scores.interval == pytest.approx((0.300, 0.903), abs=1e-3)


def test_the_report_counts_everything(cli, judge):
    rows = entailment_rows()[:6]
    mislabelled = (*rows[0][:2], "neutral")
    write(Path("dev"), as_snli([*rows, rows[1], mislabelled, ("[red]a", "b", "-")]))
    (record,) = cli(
        "nli-eval", "dev", "--model", judge, "--format", "json", "--predictions", "p", "--confusion-plot", "c.svg"
    ).records
    assert [record[key] for key in ("accuracy", "count", "skipped", "duplicates", "conflicts", "overlap")] == [
        7 / 8,
        8,
        1,
        1,
        1,
        8,
    ]
    assert [(wrong["gold"], wrong["label"]) for wrong in record["mistakes"]] == [("neutral", "entailment")]
    assert len(Path("p").read_text().splitlines()) == 8
    assert "accuracy 87.5%" in cli("nli-eval", "dev", "--model", judge).out


def test_classify_answers_each_line(cli, judge):
    rows = entailment_rows()[:2]
    stdin = as_table([rows[0][:2], ()]) + as_snli(rows[1:])
    assert cli("classify", "--model", judge, stdin=stdin).lines == ["entailment", "", "contradiction"]
    assert "line 1" in cli("classify", "--model", judge, stdin="no tab\n", code=1).err


def test_single_texts_take_any_labels(cli):
    rows = [
        row for n, (a, b) in enumerate(sentence_pairs()) for row in ((a, "[EN]" if n % 2 == 0 else "[en]"), (b, "$fr$"))
    ]
    cli("preprocess", "--task", "classify", "--train", write(Path("t.tsv"), as_table(rows)), "--destdir", "work")
    cli("train", "work", "--save-dir", "m", "--max-update", 40, "--set", "width=32")
    assert cli("classify", "--model", "m", stdin="The dog sees\nLe chien voit\n").lines == ["[EN]", "$fr$"]
    assert cli("nli-eval", "t.tsv", "--model", "m", "--confusion-plot", "c.png", "--mistakes", 0).out.count("[EN]") == 3


def test_a_hypothesis_only_model_ignores_the_premise(judge):
    nmtkit.train(judge.parent / "work", "m", max_update=2, set={"width": 32, "hypothesis_only": True})
    first, second = nmtkit.Classifier("m").classify([("The cat sees", "a cat"), ("Léa", "a cat")])
    assert first.probabilities == pytest.approx(second.probabilities)


@pytest.mark.parametrize("frozen", [True, False])
@pytest.mark.parametrize("task", ["nli", "translation"])
def test_embeddings_start_from_vectors(cli, judge, work, task, frozen):
    flags = (
        "--embeddings",
        write(Path("v"), VECTORS),
        "--max-update",
        9,
        "--set",
        "width=32",
        *["--freeze-embeddings"] * frozen,
    )
    assert "coverage" in cli("train", judge.parent / "work" if task == "nli" else work, "--save-dir", "m", *flags).err
    trained = load_vectors("m")
    assert (trained.matrix[trained.index["cat"]].tolist() == [-1, 0.5, 0]) == frozen
    np.testing.assert_allclose(trained.matrix[trained.index["cat"]], [-1, 0.5, 0], atol=0.1)


@pytest.mark.parametrize("content", [VECTORS, "\ufeff6 3\r\n" + VECTORS.replace("\n", " \r\n\r\n")])
@pytest.mark.parametrize(
    "query", [("king", "-", "man", "+", "woman"), ("King-man+woman",), ("--analogy", "man", "king", "woman")]
)
def test_analogies(cli, content, query):
    assert cli("vectors", write(Path("v"), content), *query, "-n", 1).out.split("\t")[1] == "queen"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a 1 2\nb 1\n", "line 2"),
        ("a 1 2\nb 1 2 3\n", "line 2"),
        ("a 1 2\nb 1 nan\n", "line 2"),
        ("3 2\na 1 2\n", "announces 3"),
        ("b 1 2\n", "'a'"),
    ],
)
def test_bad_vectors_are_named(cli, content, cause):
    assert cause in cli("vectors", write(Path("v"), content), "a", code=1).err


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "labelled"),
    [("snli/snli_1.0_dev.jsonl.gz", 9842), ("sick/SICK_trial.txt", 500), ("ocnli/dev.json.gz", 2950)],
)
def test_real_corpora_are_read_whole(name, labelled):
    assert sum(row.label != "-" for row in read_labelled(DATA / "nli" / name, True, TableOptions())) == labelled


def test_an_attack_keeps_the_gradients_of_the_plain_loss(tmp_path):
    """A vanishing attack must train exactly as none does, although it reuses a backward pass."""
    batch = {
        "source": torch.tensor([[4, 5, 6, 3], [7, 3, 0, 0]]),
        "pair": torch.tensor([[5, 3], [8, 3]]),
        "label": torch.tensor([[0], [2]]),
    }

    def train(adversarial):
        _, network = untrained(tmp_path, "esim", dropout=0, adversarial=adversarial)
        loss = network.train()(batch).objective
        loss.backward()
        return loss.item(), torch.cat([weight.grad.flatten() for weight in network.parameters()])

    plain, vanishing, strong = map(train, (0, 1e-6, 1))
    torch.testing.assert_close(vanishing, plain, atol=1e-4, rtol=1e-4)
    assert strong[0] > plain[0]


def test_words_are_alike_by_spelling_and_by_vector():
    facts = WordFacts(8, 2)
    vectors = torch.tensor([[0.0, 0]] * 4 + [[1, 0], [0, 1], [2, 0], [-3, -1]])
    facts.fit(["<pad>", "<unk>", "<s>", "</s>", "walks", "walked", "runs", "sits"], 5 + vectors)
    likeness = facts.likeness(torch.tensor([[4, 1]]), torch.tensor([[4, 5, 6, 1]]))[0]
    assert likeness[0].tolist() == [[1, 1, 1], [0, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert not likeness[1].any()  # two unknown words need not be one
