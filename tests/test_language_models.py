"""Pretrained decoder-only models: importing them, and running them on both back ends, against transformers."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from samples import sentence_pairs, untrained, write
from test_engine import WORDS, walk

import nmtkit
from nmtkit.engine import _native
from nmtkit.engine.decoder import EngineDecoder
from nmtkit.inputs import limits
from nmtkit.models.torch_decoder import TorchDecoder
from nmtkit.runtime.loading import find_model
from nmtkit.search.base import Hypothesis, Job, Request
from nmtkit.search.beam import Beam
from nmtkit.tensors.quantization import mix

transformers = pytest.importorskip("transformers")
from foreign import save_language_model  # noqa: E402

HF = Path("hf")
PAIRS = [sentence_pairs()[7], ("Yes.", "Oui."), ("Zoë has 3 cats, and 一只狗.", "Zoë a 3 chats.")]
PROMPT = "Into {target}: {text}"
LLAMA_3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64}
FAMILIES = {
    "llama": ("Llama", {"rope_parameters": {"rope_type": "default", "rope_theta": 300.0}, "dtype": torch.float16}),
    "llama 3": ("Llama", {"rope_parameters": {"rope_type": "llama3", "rope_theta": 500.0, **LLAMA_3}}),
    "linear": ("Llama", {"rope_parameters": {"rope_type": "linear", "rope_theta": 500.0, "factor": 2.0}}),
    "qwen2": ("Qwen2", {"tie_word_embeddings": True}),
    "qwen3": ("Qwen3", {"head_dim": 32, "tie_word_embeddings": True, "dtype": torch.bfloat16}),
    "hunyuan": (
        "HunYuanDenseV1",
        {"head_dim": 8, "rope_parameters": {"rope_type": "dynamic", "rope_theta": 100.0, "alpha": 10.0, "factor": 1.0}},
    ),
}


def asked(tokenizer, text):
    message = {"role": "user", "content": PROMPT.format(target="French", text=text)}
    return tokenizer.apply_chat_template([message], add_generation_prompt=True, enable_thinking=False)["input_ids"]


@torch.no_grad()
def reference_scores(model, prompt, reply):
    log_probs = model(torch.tensor([[*prompt, *reply[:-1]]])).logits[0, len(prompt) - 1 :].log_softmax(-1)
    return log_probs[range(len(reply)), list(reply)].tolist()


def translator(model, backend):
    return nmtkit.Translator(model, backend=backend, device="cpu", source_lang="en", target_lang="fr", prompt=PROMPT)


def assert_scores_match(model, tokenizer, name):
    end = tokenizer.convert_tokens_to_ids("<|im_end|>")
    expected = [reference_scores(model, asked(tokenizer, s), [*tokenizer.encode(t), end]) for s, t in PAIRS]
    exact, fast = ([own.log_probs for own in translator(name, b).score(PAIRS)] for b in ("torch", "engine"))
    np.testing.assert_allclose(np.concatenate(exact), np.concatenate(expected), atol=1e-3)
    assert np.abs(np.concatenate(fast) - np.concatenate(expected)).mean() < 0.15


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_scores_and_searches_as_transformers_does(family):
    kind, changes = FAMILIES[family]
    model, tokenizer = save_language_model(HF, kind, **changes)
    assert_scores_match(model, tokenizer, HF)
    end = tokenizer.convert_tokens_to_ids("<|im_end|>")
    for backend, tolerance in (("torch", 1e-3), ("engine", 0.15)):
        own = translator(HF, backend)
        for options in ({}, {"beam": 3}, {"search": "sample", "seed": 1}):
            for result in own.translate([source for source, _ in PAIRS], raw=True, max_len=6, **options):
                ((segment, found),) = result.sentences
                assert segment.tokens == asked(tokenizer, result.source)
                expected = reference_scores(model, segment.tokens, [*found.tokens, end])
                assert found.log_probs == pytest.approx(expected, abs=tolerance)


def test_generate_continues_the_prompt_as_it_was_typed(cli):
    model, tokenizer = save_language_model(HF)
    prompt = "The cat\n  sees"
    theirs = model.generate(**tokenizer(prompt, return_tensors="pt"), do_sample=False, max_new_tokens=9)[0]
    flags = "generate", "--model", HF, "--max-len", 9
    assert cli(*flags, "--prompt", prompt, "--search", "greedy", "--backend", "torch").out == (
        tokenizer.decode(theirs, skip_special_tokens=True) + "\n"
    )
    first, again = (cli(*flags, "-n", 3, "--seed", 1, "--format", "jsonl").records for _ in range(2))
    assert first == again
    assert len({record["text"] for record in first}) == 3
    assert "4096 tokens" in cli(*flags, "--prompt", "一" * 2000, code=1).err


def test_generate_ends_at_any_token_that_ends_a_text(monkeypatch):
    _, tokenizer = save_language_model(HF)
    writer, written = nmtkit.Writer(HF), tokenizer.encode(" cat<|endoftext|>Another text")
    monkeypatch.setattr(Beam, "search", lambda *_: [[Hypothesis(tuple(written), (), 0)]])
    assert writer.generate("The", search="greedy") == ["The cat"]


@pytest.mark.parametrize("kernel", _native.kernels())
@pytest.mark.parametrize(
    "shape",
    [
        {"width": 128, "heads": 4, "kv_heads": 2, "head_width": 128, "ffn": 256, "head_norm": "before"},
        {
            "width": 48,
            "heads": 3,
            "kv_heads": 1,
            "head_width": 64,
            "ffn": 70,
            "head_norm": "after",
            "tie_output": False,
        },
        {"width": 70, "heads": 4, "kv_heads": 2, "head_width": 10, "ffn": 96, "attention_bias": True},
    ],
)
def test_every_kernel_follows_torch_with_grouped_heads_and_mixing(tmp_path, kernel, shape):
    folder, network = untrained(tmp_path, "llama", WORDS, decoder_layers=2, **shape)
    exact = walk(TorchDecoder(network, folder.vocabularies.target.specials), 0)
    assert np.abs(walk(EngineDecoder(folder, 2, kernel), 0) - exact).mean() < 0.03 * exact.std()


def test_mixing_keeps_products_and_spreads_an_outlier():
    rows = np.random.default_rng(0).normal(size=(5, 768)).astype(np.float32)
    rows[:, 7] = 1000
    np.testing.assert_allclose(mix(rows) @ mix(rows).T, rows @ rows.T, rtol=1e-4)
    np.testing.assert_allclose(mix(mix(rows)), rows, atol=1e-3)
    assert np.abs(mix(rows)).max() < 70


def test_a_shared_prefix_is_read_once_and_changes_no_score(tmp_path):
    folder, _ = untrained(tmp_path, "llama", WORDS, heads=4, kv_heads=2)
    generator = np.random.default_rng(0)
    instruction = generator.integers(4, 500, 200).tolist()
    sources = [instruction + generator.integers(4, 500, size).tolist() for size in (3, 0, 170, 1, 9)]
    sources += [sources[-1], instruction[:50], [7], sources[0]]

    def search(decoder, own):
        before = _native.multiply_adds()
        found = Beam(2).search(Job(decoder, [Request(source, 3) for source in own], folder.vocabularies.target))
        return found, _native.multiply_adds() - before

    alone, costs = zip(*(search(EngineDecoder(folder, 1), [source]) for source in sources), strict=True)
    together, cost = search(decoder := EngineDecoder(folder, 1), sources)
    assert together == [found for (found,) in alone]
    assert cost < 0.5 * sum(costs)
    again, cost = search(decoder, sources[3:4])  # in a later call too
    assert again == alone[3]
    assert cost < 0.2 * costs[3]
    assert search(EngineDecoder(folder, 3), sources)[0] == together


def test_a_reply_stops_where_its_prompt_leaves_no_more_room():
    save_language_model(HF)
    (text,) = nmtkit.Writer(HF).generate("\0" * (limits.SEQUENCE_TOKENS - 2), search="greedy", min_len=1, max_len=99)
    assert 0 < len(text) - (limits.SEQUENCE_TOKENS - 2) < 30


def test_importing_needs_no_torch():
    save_language_model(HF, dtype=torch.bfloat16)
    program = "import sys, nmtkit; nmtkit.import_model('hf', 'ours'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
    assert find_model("ours").weights().read("embedding.weight").dtype.name == "bfloat16"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rope_parameters": {"rope_type": "yarn"}}, "rope_type=yarn"),
        ({"use_sliding_window": True}, "use_sliding_window"),
        ({"quantization_config": {"quant_method": "fp8"}}, "quantization_config"),
        ({"num_key_value_heads": 4}, "do not divide"),
        ({"num_hidden_layers": 3}, "lack layers.2."),
        ({"num_hidden_layers": 1}, "has no place"),
        ({"intermediate_size": 64}, "implies (64, 96)"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(cli, changes, cause):
    save_language_model(HF)
    write(HF / "config.json", json.dumps(json.loads((HF / "config.json").read_text()) | changes))
    assert cause in cli("import", HF, "--save-dir", "ours", code=1).err
    assert not Path("ours").exists()


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ cycler.__init__.__globals__.os.mkdir('escaped') }}", "SecurityError"),
        ("{% include 'config.json' %}", "no loader"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "seconds"),
        ("{{ messages[0].content * 99999 }}", "characters"),
        ("{{ raise_exception('Begin with a system message') }}", "Begin with a system message"),
        ("Hello", "does not write the message"),
    ],
)
def test_a_chat_template_can_reach_nothing_and_take_little(cli, monkeypatch, template, cause):
    save_language_model(HF, template=template)
    if cause == "seconds":
        monkeypatch.setattr(limits, "TEMPLATE_SECONDS", 1)
    assert cause in cli("import", HF, "--save-dir", "ours", code=1).err
    assert not Path("escaped").exists()


@pytest.mark.hub
def test_a_real_model_matches_transformers():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    assert_scores_match(model, transformers.AutoTokenizer.from_pretrained(name), name)
    assert "Paris" in nmtkit.Writer(name).generate("The capital of France is", search="greedy", max_len=5)[0]
