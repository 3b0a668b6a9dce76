"""Training on what real fairseq-preprocess wrote, with fairseq-train's flags, and with other people's subwords."""

import io
import json
import re
import shlex
import shutil
from pathlib import Path

import interface
import numpy as np
import pytest
import sentencepiece
from fairseq_fixtures import FIXTURES, splits
from hypothesis import given
from hypothesis import strategies as st
from samples import sentence_pairs, write

import nmtkit
from nmtkit.architectures import Sizes
from nmtkit.data.fairseq.data_bin import DataBin
from nmtkit.data.fairseq.dictionary import Dictionary
from nmtkit.data.options import DictionaryOptions
from nmtkit.data.shards import ShardSet
from nmtkit.models.building import count_parameters, outline
from nmtkit.store.config import ModelConfig
from nmtkit.store.folder import ModelFolder
from nmtkit.text.bpe import Codes
from nmtkit.text.dictionary_vocabulary import SPECIAL_TOKENS, DictionaryVocabulary
from nmtkit.text.moses import Moses
from nmtkit.training import checkpoint
from nmtkit.training.fairseq_refusals import refuse
from nmtkit.training.optimizers import build_optimizers, learning_rate

IWSLT = """--arch transformer_iwslt_de_en --share-decoder-input-output-embed
    --optimizer adam --adam-betas '(0.9, 0.98)' --clip-norm 0.0
    --lr 5e-4 --lr-scheduler inverse_sqrt --warmup-updates 4000
    --dropout 0.3 --weight-decay 0.0001
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --max-tokens 4096
    --eval-bleu
    --eval-bleu-args '{"beam": 5, "max_len_a": 1.2, "max_len_b": 10}'
    --eval-bleu-detok moses
    --eval-bleu-remove-bpe
    --eval-bleu-print-samples
    --best-checkpoint-metric bleu --maximize-best-checkpoint-metric"""
AS_THE_FIXTURE = """--encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 32 --decoder-embed-dim 32
    --encoder-ffn-embed-dim 32 --decoder-ffn-embed-dim 32 --encoder-attention-heads 2 --decoder-attention-heads 2"""
TINY = [*AS_THE_FIXTURE.split(), "--cpu", "--max-update", 1]
CODES = FIXTURES / "cfg/merges.txt"


def data_bin(layout="cfg"):
    return shutil.copytree(FIXTURES / layout / "data-bin", Path("data-bin"))


def test_the_iwslt_command_runs_with_only_its_name_changed(cli):
    names = sorted(data_bin().iterdir())
    said = cli("train", "data-bin", *shlex.split(IWSLT), *TINY).err
    assert "valid bleu" in said
    assert "without --bpe-codes, words are split by guessing" in said
    assert sorted(Path("data-bin").iterdir()) == names
    run = checkpoint.load_run(Path("checkpoints"))
    recipe, settings = run.recipe, run.config.network_settings
    assert (recipe.optimizer, recipe.clip_norm, recipe.weight_decay, recipe.label_smoothing) == ("adam", 0, 1e-4, 0.1)
    assert (recipe.max_tokens, recipe.best_checkpoint_metric) == (4096, "bleu")
    assert [learning_rate(recipe, update, 0) for update in (1000, 16_000)] == pytest.approx([1.25e-4, 2.5e-4])
    assert (settings.dropout, settings.tie_output, settings.pre_norm) == (0.3, True, False)


def test_the_same_flags_build_the_network_that_fairseq_built(cli):
    flags = "--arch transformer_iwslt_de_en --activation-fn gelu --layernorm-embedding --share-all-embeddings"
    flags += " --encoder-normalize-before --decoder-normalize-before --encoder-learned-pos --decoder-learned-pos"
    data = data_bin("args")
    cli("train", data, *flags.split(), *TINY, "--dropout", 0, "--set", "learned_positions=64")
    theirs = nmtkit.import_model(FIXTURES / "args/checkpoint_best.pt", "imported", data).config
    ours = ModelFolder.open(Path("checkpoints")).config
    assert (ours.settings, ours.sizes) == (theirs.settings, theirs.sizes)
    cli("train", data, "--arch", "transformer_wmt_en_de", *TINY, "--save-dir", "unshared")
    tables = [name for name in ModelFolder.open(Path("unshared")).weights() if "layers" not in name]
    assert tables == ["embedding.weight", "output_weight", "source_embedding.weight"]


@pytest.mark.parametrize(
    ("arch", "parameters"),
    [
        ("transformer_iwslt_de_en", 31_625_216),
        ("transformer_wmt_en_de", 44_220_416),
        ("transformer_wmt_en_de_big_t2t", 176_525_312),
    ],
)
def test_presets_have_as_many_parameters_as_fairseq_counts(arch, parameters):
    """On the data of the `cfg` fixture."""
    assert count_parameters(outline(ModelConfig("translation", arch, {}, Sizes(48, 56, joined=False)))) == parameters


@pytest.mark.parametrize("layout", ["cfg", "args"])
def test_both_kinds_of_dataset_hold_the_text_that_went_in(layout):
    data = DataBin.at(FIXTURES / layout / "data-bin", DictionaryOptions(), Path("derived"))
    found = [[source, target.replace(" !", "!")] for source, target in data.examples("train")]
    assert found == splits()["train"]


def test_the_ids_are_learnt_as_they_are_and_the_model_reads_raw_text(cli):
    command = ("train", data_bin(), "--bpe-codes", CODES, "--set", "width=48", "--dropout", 0, "--max-tokens", 400)
    cli(*command, "--max-update", 5)
    assert "resuming from update 5" in cli(*command, "--max-update", 120).err
    learnt = ShardSet.open(Path("checkpoints/resume/data/shards")).read("train", 0)["target"].tokens
    assert learnt.tolist() == np.fromfile("data-bin/train.en-fr.fr.bin", np.uint16).tolist()
    shutil.rmtree("checkpoints/resume")
    found = cli("translate", "-m", "checkpoints", "--text", "Today, Jean-Luc doesn't sell the boats.")
    assert found.lines == ["Aujourd'hui, Jean-Luc ne vend pas les bateaux."]


def test_a_folder_serves_the_other_direction_and_joins_its_parts(cli):
    for path in data_bin().glob("valid.*"):
        shutil.copy(path, str(path).replace("valid", "train1"))
    cli("train", "data-bin", "-s", "fr", *TINY, "--adam-betas", "0.8,0.9", "--warmup-init-lr", 0.5, "--lr", 0.1)
    run = checkpoint.load_run(Path("checkpoints"))
    assert (run.config.source_lang, run.config.target_lang, run.config.sizes.source) == ("fr", "en", 56)
    assert run.config.provenance["examples"] == len(splits()["train"]) + len(splits()["valid"])
    assert build_optimizers(outline(run.config).to_empty(device="cpu"), run.recipe, None)[0].defaults["betas"] == (
        0.8,
        0.9,
    )
    assert learning_rate(run.recipe, run.recipe.warmup_updates // 2, 0) == pytest.approx(0.3)


def test_an_imported_model_goes_on_from_where_fairseq_stopped(cli):
    nmtkit.import_model(FIXTURES / "cfg/checkpoint_best.pt", "parent", data_bin(), bpe_codes=CODES)
    flags = (
        "--arch",
        "transformer_iwslt_de_en",
        "--share-decoder-input-output-embed",
        "--max-update",
        1,
        "--eval-bleu",
    )
    assert "guessing" not in cli("train", "data-bin", "--finetune-from-model", "parent", *flags).err
    valid = json.loads(Path("checkpoints/log.jsonl").read_text().splitlines()[-1])
    assert (valid["loss"] < 0.2, round(valid["bleu"])) == (True, 100)
    assert Path("checkpoints/source.codes").read_text("utf-8") == CODES.read_text("utf-8")


def test_a_model_with_other_subwords_is_tuned_on_the_folders_text(cli, model):
    cli("train", data_bin(), "--finetune-from-model", model, "--max-update", 1)
    (shards,) = Path("checkpoints/resume/data/variants").glob("*/shards")
    first = ShardSet.open(shards).read("train", 0)["source"].take(np.array([0])).tokens[:-1].tolist()
    assert ModelFolder.open(Path("checkpoints")).vocabularies.source.decode(first) == splits()["train"][0][0]


def test_a_dictionary_without_capitals_reads_text_in_lower_case(cli, work):
    path = data_bin() / "dict.en.txt"
    path.write_text(re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", path.read_text()))
    model = nmtkit.import_model(FIXTURES / "cfg/checkpoint_best.pt", "parent", "data-bin")
    assert (model.config.source_normalizer("The BOATS"), model.config.target_normalizer("La")) == ("the boats", "La")
    assert "--lowercase" in cli("train", work, "--finetune-from-model", "parent", code=1).err


def test_firefox_is_not_given_subwords_in_another_order(cli):
    small = ("--set", "width=64", "--set", "ffn=64", "--encoder-layers", 1, "--max-update", 1)
    cli("train", data_bin("args"), "--spm", FIXTURES / "args/pieces.model", "--arch", "firefox-tiny", *small)
    assert "fairseq dictionary" in cli("export", "checkpoints", "--to", "firefox", "--save-dir", "out", code=1).err


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--fp16 --keep-last-epochs=5 --lr-scheduler cosine", "--precision|only the best weights|use linear"),
        ("--attention-dropout 0.1 --optimizer nag", "--attention-dropout 0.1 (use --dropout alone)|adam or muon"),
        ("--arch fconv_iwslt_de_en", "use conv"),
        ("--encoder-embed-dim 32 --decoder-embed-dim 64", "one value"),
        ("--encoder-layers 2 --set encoder_layers=3", "encoder_layers is given as 3"),
        ("--criterion cross_entropy --label-smoothing 0.1", "label_smoothing is given as 0.1"),
        ("--maximize-best-checkpoint-metric", "needs --best-checkpoint-metric bleu"),
        ("--share-all-embeddings", "needs a joined dictionary"),
        ("--adam-betas 0.9", "two numbers"),
        ("--eval-bleu --eval-bleu-args '{\"unkpen\": 1}'", "unknown setting 'unkpen'"),
        ("--eval-bleu --eval-bleu-args beam=5", "JSON object"),
        ("--curriculum 2", "No such option"),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused_with_the_nearest_thing(cli, flags, advice):
    said = cli("train", FIXTURES / "cfg/data-bin", *shlex.split(flags), "--max-update", 1, code=2).err
    assert [part for part in advice.split("|") if part not in said] == []


def test_no_flag_that_train_has_is_among_those_refused():
    refuse({flag[2:]: None for parameter in interface.COMMANDS["train"].params for flag in parameter.opts})


def test_python_refuses_the_same_and_a_work_folder_takes_no_codes(work):
    with pytest.raises(nmtkit.UsageError, match="--precision"):
        nmtkit.train(work, fp16=True)
    with pytest.raises(nmtkit.UsageError, match="--bpe-codes is for fairseq's data-bin"):
        nmtkit.train(work, source_lang="en", bpe_codes=CODES)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("train.en-fr.fr.bin", lambda content: content[:-2], "cut short"),
        ("train.en-fr.fr.bin", lambda content: content[:-2] + b"\5\0", "do not end in </s>"),
        ("train.en-fr.fr.idx", lambda content: content[:40], "damaged"),
        ("train.en-fr.fr.idx", lambda content: b"HUFFIDX" + content, "--dataset-impl mmap"),
        ("dict.fr.txt", lambda content: content[:40].rpartition(b"\n")[0], "ids that its dictionary"),
        ("dict.fr.txt", lambda content: content + b"alone\n", "line 53: 'alone' is not a token and its count"),
        ("dict.fr.txt", lambda content: content * 2, "listed twice"),
    ],
)
def test_a_damaged_folder_gets_one_line(cli, name, change, cause):
    path = data_bin() / name
    path.write_bytes(change(path.read_bytes()))
    assert cause in cli("train", "data-bin", *TINY, code=1).err


@pytest.mark.parametrize(
    ("listed", "lowercase", "moses"),
    [
        ("the 90|. 50|, 40|&apos;s 9|@-@ 3|un@@ 2|mr. 2|madeupword0000 0", True, Moses("en", True, True)),
        ("The 90|. 50|'s 9|well-@@ 2", False, Moses("en", False, False)),
        ("the 90|s. 30|. 20|e, 15|The 9|un@@ 2", False, None),
        ("▁the 90|. 50|, 40|▁ 9|<0xAB> 1", True, None),
        ("▁the 90|▁. 50|▁&quot; 9|. 1|▁I 1", False, Moses("en", True, False)),
        ("的 90|，@@ 50|。 40", False, None),
    ],
)
def test_a_dictionary_shows_how_its_text_was_prepared(listed, lowercase, moses):
    dictionary = Dictionary.read(write(Path("dict.txt"), listed.replace("|", "\n")))
    assert (dictionary.is_lowercase, dictionary.moses("en") if dictionary.is_tokenised else None) == (lowercase, moses)


def test_chinese_is_cut_into_words_and_joined_again():
    moses = Moses("zh", escapes=True, splits_dashes=False)
    assert moses.tokenize("我们在北京，你呢？") == "我们 在 北京 ， 你 呢 ？"
    assert moses.detokenize("我们 在 北京 ， 你 呢 ？") == "我们在北京，你呢？"


@pytest.mark.parametrize(
    ("codes", "pieces"),
    [
        ("#version: 0.2\na a\nb a</w>\naa b\n", "aa a b|aab ba|a a"),
        ("a a 9\nb a</w> 5\naa b 3\n", "aa a b|aab ba|a a"),  # fastBPE's
        ("a a\nb </w>\na b</w>\n", "aa ab|aa b b a|aa"),
    ],
)
def test_each_kind_of_codes_merges_in_its_own_way(codes, pieces):
    Codes.read(write(Path("codes"), codes)).save(Path("saved"))
    assert "|".join(" ".join(Codes.read("saved").split(word)) for word in ("aaab", "aabba", "aa")) == pieces


@given(st.lists(st.text("abc", min_size=1, max_size=300), max_size=4).map(" ".join), st.integers(0, 2))
def test_any_way_of_splitting_gives_the_text_back(text, way):
    marked = [piece + mark for piece in ("a", "b", "c", "ab", "abc") for mark in ("", "@@")]
    tokens = ["▁", "a", "b", "c", "▁ab", "bc"] if way == 2 else marked
    vocabulary = DictionaryVocabulary([*SPECIAL_TOKENS, *tokens], Codes([("a", "b")], False) if way == 1 else None)
    assert vocabulary.decode(vocabulary.encode(text)) == text
    assert vocabulary.encode(" ".join(vocabulary.spell(text))) == vocabulary.encode(text)


@pytest.mark.parametrize("options", [{}, {"add_dummy_prefix": False, "bos_id": -1, "eos_id": -1, "model_type": "bpe"}])
def test_vocab_from_takes_a_sentencepiece_model_with_its_ids(cli, work, options):
    model, texts = io.BytesIO(), [text for pair in sentence_pairs() for text in pair]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_writer=model, vocab_size=60, minloglevel=2, num_threads=1, **options
    )
    theirs = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    cli("build-vocab", shutil.copytree(work, "work"), "--vocab-from", write(Path("spm.model"), model.getvalue()))
    cli("train", "work", *TINY)
    vocabulary = ModelFolder.open(Path("checkpoints")).vocabularies.source
    assert len(set(vars(vocabulary.specials).values())) == 4
    assert [vocabulary.encode_words(text) for text in texts] == theirs.encode(texts)
    assert vocabulary.encode_joined(texts[:1]).tolist() == [*theirs.encode(texts[0]), vocabulary.specials.eos]
    assert [vocabulary.decode(ids) for ids in theirs.encode(texts)] == texts
    assert "not a SentencePiece model" in cli("build-vocab", "work", "--vocab-from", CODES, code=1).err
    assert "cannot read gone/spm.model" in cli("build-vocab", "work", "--vocab-from", "gone/spm.model", code=1).err
