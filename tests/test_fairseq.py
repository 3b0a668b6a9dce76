"""What a user of fairseq types and expects."""

from pathlib import Path

import pytest
from samples import sentence_pairs, write

SOURCE = sentence_pairs()[0][0]


def test_fairseqs_flags_and_lines(cli, model):
    for name, start in (("a", 0), ("b", 5), ("train", 10)):
        for language, lines in zip(("en", "fr"), zip(*sentence_pairs()[start : start + 5], strict=True), strict=True):
            write(Path(f"{name}.{language}"), "\n".join(lines))
    flags = ("--trainpref", "train", "--validpref", "a,b", "--joined-dictionary", "--length-plot", "lengths.svg")
    assert "valid: 10 examples" in cli("preprocess", *flags, "-s", "en", "-t", "fr", "--destdir", "work").err
    assert "<!-- fr -->" in Path("lengths.svg").read_text()
    command = ("translate", "--model", model, "--format", "fairseq", "--print-alignment", "--lenpen", 1)
    assert "".join(line[0] for line in cli(*command, "--nbest", 2, stdin=SOURCE).lines) == "SHDPAHDPA"
    _, hypothesis, _, positional, _ = (line.split("\t") for line in cli(*command, stdin=f"{SOURCE} {SOURCE}").lines)
    values = list(map(float, positional[1].split()))
    assert len(values) == len(hypothesis[2].split()) + 1
    assert float(hypothesis[1]) == pytest.approx(sum(values) / len(values), abs=1e-3)
