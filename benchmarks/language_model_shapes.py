"""Language models with random weights in the shapes of real ones, saved as Hugging Face publishes them."""

import json
import shutil
from pathlib import Path

import huggingface_hub
import torch
import transformers

REAL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_SIZES = "vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads head_dim"
_LLAMA_3 = {"factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 8192}
SHAPES = {
    "Qwen2.5-0.5B": ("Qwen2", (151_936, 896, 4864, 24, 14, 2, 64), {"rope_type": "default", "rope_theta": 1e6}),
    "Qwen3-0.6B": ("Qwen3", (151_936, 1024, 3072, 28, 16, 8, 128), {"rope_type": "default", "rope_theta": 1e6}),
    "Llama-3.2-1B": (
        "Llama",
        (128_256, 2048, 8192, 16, 32, 8, 64),
        {"rope_type": "llama3", "rope_theta": 5e5} | _LLAMA_3,
    ),
    "Hy-MT2-1.8B": (
        "HunYuanDenseV1",
        (120_818, 2048, 6144, 32, 16, 4, 128),
        {"rope_type": "dynamic", "rope_theta": 1e4, "alpha": 1000.0, "factor": 1.0},
    ),
}


def real_folder():
    return Path(huggingface_hub.snapshot_download(REAL, allow_patterns=["*.json", "model.safetensors"]))


def random_folder(name, parent, layers=None):
    """It has the real model's tokenizer, filled up with tokens that no text is split into."""
    if (folder := parent / f"random-{name}{f'-{layers}' if layers else ''}").exists():
        return folder
    kind, sizes, rope = SHAPES[name]
    sizes = (*sizes[:3], layers or sizes[3], *sizes[4:])
    config = getattr(transformers, f"{kind}Config")(
        **dict(zip(_SIZES.split(), sizes, strict=True)),
        rope_parameters=rope, tie_word_embeddings=True, max_position_embeddings=32_768, bos_token_id=1, eos_token_id=2,
    )  # fmt: skip
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    generator = torch.Generator().manual_seed(0)
    pool = torch.randn(1 << 22, generator=generator).bfloat16()  # drawing every weight would take minutes

    def filled(name, shape):
        noise = pool[torch.randint(len(pool) // 2, (), generator=generator) :]
        noise = noise.repeat(shape.numel() // len(noise) + 1)[: shape.numel()].view(shape)
        return 1 + 0.1 * noise if "norm" in name else 0.02 * noise

    weights = {name: filled(name, tensor.shape) for name, tensor in model.named_parameters()}
    model.load_state_dict(weights, strict=False, assign=True)
    model.tie_weights()
    model.save_pretrained(folder)
    shutil.copyfile(real_folder() / "tokenizer_config.json", folder / "tokenizer_config.json")
    tokenizer = json.loads((real_folder() / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    ids |= {f"Ġspare{index}": index for index in range(len(ids), config.vocab_size)}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
