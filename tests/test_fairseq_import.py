"""Checkpoints that real fairseq wrote, held to what it printed. tests/fairseq_fixtures.py made them."""

import argparse
import enum
import math
import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from fairseq_fixtures import FIXTURES, splits
from samples import write

import nmtkit
from nmtkit.convert.fairseq.torch_file import open_torch_file
from nmtkit.errors import NmtkitError

SUBWORDS = {"cfg": {"bpe_codes": FIXTURES / "cfg/merges.txt"}, "args": {"spm": FIXTURES / "args/pieces.model"}}
SOURCES = [source for source, _ in splits()["test"]]
CFG = ("--data", FIXTURES / "cfg/data-bin", "--bpe-codes", FIXTURES / "cfg/merges.txt", "--save-dir", "model")


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    return {
        layout: nmtkit.import_model(
            FIXTURES / layout / "checkpoint_best.pt",
            tmp_path_factory.mktemp(layout),
            FIXTURES / layout / "data-bin",
            **own,
        )
        for layout, own in SUBWORDS.items()
    }


def printed(layout, kind):
    lines = (FIXTURES / layout / "interactive.txt").read_text(encoding="utf-8").splitlines()
    return [line.split("\t")[-1] for line in lines if line[0] == kind]


def translated(model, lines=SOURCES, backend="torch"):
    return list(nmtkit.Translator(model, backend=backend).translate(lines, raw=True, split_sentences=False))


def require_fairseqs_results(model, layout):
    scored = list(nmtkit.Translator(model, backend="torch").score(zip(SOURCES, printed(layout, "D"), strict=True)))
    for each, bits in zip(scored, printed(layout, "P"), strict=True):
        assert np.array(each.log_probs) / math.log(2) == pytest.approx(list(map(float, bits.split())), abs=2e-4)
    # fairseq stops at its fifth finished hypothesis, and so in one sentence misses a likelier one.
    found = zip(translated(model), scored, printed(layout, "H"), strict=True)
    others = [(ours, theirs) for ours, theirs, tokens in found if ours.nbest[0].tokens != tokens.split()]
    assert [ours.score > theirs.score + 0.1 for ours, theirs in others] == {"cfg": [True], "args": []}[layout]


def state_of(layout):
    with torch.serialization.safe_globals([argparse.Namespace]):
        return torch.load(FIXTURES / layout / "checkpoint_best.pt", weights_only=True)


@pytest.mark.parametrize("layout", SUBWORDS)
def test_raw_text_gets_fairseqs_tokens_translations_and_probabilities(imported, layout):
    vocabulary = imported[layout].vocabularies.source
    assert [" ".join(vocabulary.spell_ids(vocabulary.encode(line))) for line in SOURCES] == printed(layout, "S")
    require_fairseqs_results(imported[layout].path, layout)


@pytest.mark.parametrize("layout", SUBWORDS)
def test_the_engine_and_the_guard_translate_what_it_has_learnt(imported, layout):
    on_engine, on_torch = (translated(imported[layout].path, SOURCES[:8], backend) for backend in ("auto", "torch"))
    assert [each.text for each in on_engine] == [each.text for each in on_torch]
    (guarded,) = nmtkit.Translator(imported[layout].path).translate("At night, Anna paints the boats.")
    assert guarded.text == "La nuit, Anna peint les bateaux."


def test_a_letter_that_ends_no_word_is_known_all_the_same(imported):
    vocabulary = imported["cfg"].vocabularies.target
    assert [vocabulary.lacks(character) for character in 'ê"é&'] == [False, False, True, True]


def test_text_that_is_split_already_is_taken_as_it_is(imported):
    vocabulary = imported["cfg"].vocabularies.source
    assert vocabulary.encode_all(printed("cfg", "S")[:8]) == vocabulary.encode_all(SOURCES[:8])


def test_alignments_count_words_and_not_their_pieces(cli, imported):
    flags = ("--raw", "--format", "fairseq", "--print-alignment")
    links = cli("translate", "-m", imported["cfg"].path, *flags, stdin="Anna watches the boats.").lines[-1]
    assert [link.split("-")[1] for link in links.split("\t")[1].split()] == list("01234")


def test_a_published_folder_needs_no_flags_however_its_files_were_saved(cli):
    shutil.copy(FIXTURES / "cfg/checkpoint_best.pt", "model1.pt")
    for name, original in {
        "bpecodes": "merges.txt",
        **{f"dict.{s}.txt": f"data-bin/dict.{s}.txt" for s in ("en", "fr")},
    }.items():
        write(Path(name), "\ufeff" + (FIXTURES / "cfg" / original).read_text("utf-8").replace("\n", "\r\n") + "\r\n")
    assert "-s and -t" in cli("import", "model1.pt", "--save-dir", "model", code=2).err
    said = cli("import", "model1.pt", "--save-dir", "model", "-s", "en", "-t", "fr").err
    assert "en: Moses tokenising, subwords from bpecodes, 48 tokens" in said
    require_fairseqs_results("model", "cfg")


class Choice(enum.Enum):
    relu = "relu"


class Node:
    """As OmegaConf pickles a value, or with `_content` a group of them."""

    def __init__(self, value, parent=None):
        self._parent = parent
        if isinstance(value, dict):
            self._content = {name: Node(each, self) for name, each in value.items()}
        else:
            self._val = value


def as_hydra_saved_it(state):
    model = vars(state["cfg"]["model"]) | {"activation_fn": Choice.relu}
    for half in ("encoder", "decoder"):
        model[half] = {name.removeprefix(f"{half}_"): model.pop(name) for name in list(model) if name.startswith(half)}
    state["cfg"] = Node(state["cfg"] | {"model": model})


def as_fairseq_0_6_saved_it(state):
    tensors, state["args"] = state["model"], state.pop("cfg")["model"]
    del tensors["decoder.output_projection.weight"]
    for name in [name for name in tensors if ".q_proj." in name]:
        parts = [tensors.pop(name.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        tensors[name.replace("q_proj.", "in_proj_")] = torch.cat(parts)
    for name in [name for name in tensors if name.startswith("encoder") and "layer_norm" in name]:
        old = name.replace("self_attn_layer_norm", "layer_norms.0").replace("final_layer_norm", "layer_norms.1")
        tensors[old] = tensors.pop(name)


def with_tables_of_its_own(state):
    """Adding one vector to every row of the output layer changes no probability."""
    state["model"]["decoder.embed_out"] = state["model"].pop("decoder.output_projection.weight") + 0.01


@pytest.mark.parametrize("change", [as_hydra_saved_it, as_fairseq_0_6_saved_it, with_tables_of_its_own])
def test_other_layouts_of_one_model_give_its_results(cli, change):
    change(state := state_of("cfg"))
    torch.save(state, "other.pt")
    cli("import", "other.pt", *CFG)
    require_fairseqs_results("model", "cfg")


@pytest.mark.parametrize("is_zip", [True, False])
def test_tensors_are_read_as_torch_reads_them(is_zip):
    whole = torch.randn(6, 5, generator=torch.Generator().manual_seed(0))
    tensors = [whole, whole.T, whole[2:, 1::2], whole.half(), whole.bfloat16()[1], torch.nn.Parameter(whole.double())]
    torch.save(tensors, "tensors.pt", _use_new_zipfile_serialization=is_zip)
    with open_torch_file(Path("tensors.pt")) as file:
        assert [file.floats(each).tolist() for each in file.content] == [each.float().tolist() for each in tensors]


@pytest.mark.parametrize("is_zip", [True, False])
def test_what_the_pickle_would_call_is_not_called(cli, is_zip):
    class Meter:
        def __reduce__(self):
            return os.mkdir, ("called",)

    torch.save(state_of("cfg") | {"extra_state": Meter()}, "meter.pt", _use_new_zipfile_serialization=is_zip)
    cli("import", "meter.pt", *CFG)
    assert not Path("called").exists()


@pytest.mark.parametrize(
    ("settings", "tensors", "cause"),
    [
        ({"decoder_attention_heads": 4}, {}, "decoder_attention_heads=4"),
        ({"decoder_normalize_before": True}, {}, "decoder_normalize_before=True"),
        ({"activation_fn": "tanh"}, {}, "activation_fn=tanh"),
        ({"cross_self_attention": True}, {}, "cross_self_attention=True"),
        ({"task": "translation_multi_simple_epoch"}, {}, "task=translation_multi_simple_epoch"),
        ({"bpe": "gpt2"}, {}, "bpe=gpt2"),
        ({"encoder_attention_heads": None}, {}, "it lacks 'encoder_attention_heads'"),
        ({}, {"decoder.layers.0.attn_ln.weight": torch.ones(32)}, "attn_ln.weight is no part of a plain Transformer"),
        ({}, {"decoder.layers.1.fc2.bias": None}, "lack decoder.layers.1.fc2.bias"),
        ({}, {"decoder.layers.1.fc2.bias": torch.full([32], math.nan)}, "not finite"),
        ({}, {"decoder.layers.1.fc2.bias": torch.ones(7)}, "disagree"),
        ({"arch": "fconv"}, {"encoder.layers.0.fc1.weight": None}, "arch=fconv is not a Transformer"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(cli, settings, tensors, cause):
    state = state_of("cfg")
    torch.save(
        {"args": argparse.Namespace(**vars(state["cfg"]["model"]) | settings), "model": state["model"] | tensors},
        "x.pt",
    )
    assert cause in cli("import", "x.pt", *CFG, code=1).err
    assert not Path("model").exists()


def test_files_that_do_not_belong_together_are_refused(cli):
    checkpoint, data = FIXTURES / "cfg/checkpoint_best.pt", FIXTURES / "cfg/data-bin"

    def refusal(*arguments, code=1):
        return cli("import", *arguments, "--save-dir", "model", code=code).err

    assert "give --data" in refusal(checkpoint, code=2)
    assert "makes 56 tokens, and the model has 48" in refusal(checkpoint, "--data", data, "-s", "fr", "-t", "en")
    assert "did not make the tokens" in refusal(checkpoint, "--data", data, "--spm", FIXTURES / "args/pieces.model")
    assert "not a SentencePiece model" in refusal(checkpoint, "--data", data, "--spm", FIXTURES / "cfg/merges.txt")
    assert "did not make the tokens" in refusal(checkpoint, "--data", data, "--bpe-codes", data / "dict.en.txt")
    assert "cannot read checkpoints/checkpoint_best.pt" in refusal("checkpoints/checkpoint_best.pt")
    assert "not a checkpoint that torch saved" in refusal(data / "dict.en.txt")
    torch.save({"weight": torch.ones(2)}, "plain.pt")
    assert "not a fairseq checkpoint" in refusal("plain.pt")
    assert "not a fairseq checkpoint" in refusal("google-t5/t5-small", "--data", data, code=2)
    assert f"nmtkit import {checkpoint}" in cli("translate", "--model", checkpoint, code=1).err


@pytest.mark.parametrize("layout", SUBWORDS)
def test_a_checkpoint_that_is_cut_short_gets_one_line(layout):
    content = (FIXTURES / layout / "checkpoint_best.pt").read_bytes()
    for length in [0, 1, *random.Random(0).sample(range(len(content) - 100), 12)]:
        with pytest.raises(NmtkitError, match="cut short"):
            nmtkit.import_model(write(Path("cut.pt"), content[:length]), "model", FIXTURES / layout / "data-bin")
