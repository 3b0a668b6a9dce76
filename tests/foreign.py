"""Tiny, randomly initialised T5 and Marian models, saved as Hugging Face publishes real ones."""

import io
import json

import sentencepiece
import torch
import transformers
from samples import sentence_pairs, write


def _pieces(side, **ids):
    model = io.BytesIO()
    texts = [pair[side] for pair in sentence_pairs()] + ["yes no it is not possible to tell"] * 20
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_writer=model, vocab_size=70, hard_vocab_limit=False, minloglevel=2, **ids
    )
    return model.getvalue()


def save_t5(folder, flan=False):
    torch.manual_seed(0)
    config = transformers.T5Config(
        vocab_size=96, d_model=32, d_kv=12, d_ff=48, num_layers=2, num_heads=3, decoder_start_token_id=0,
        feed_forward_proj="gated-gelu" if flan else "relu", tie_word_embeddings=not flan,
    )  # fmt: skip
    model = transformers.T5ForConditionalGeneration(config).eval()
    if flan:
        model.lm_head.weight = torch.nn.Parameter(0.3 * torch.randn(96, 32))
    model.save_pretrained(folder)
    prefixes = {"translation_en_to_de": {"prefix": "translate English to German: "}}
    write(
        folder / "config.json",
        json.dumps(json.loads((folder / "config.json").read_text()) | {"task_specific_params": prefixes}),
    )
    write(folder / "spiece.model", _pieces(0, pad_id=0, eos_id=1, unk_id=2, bos_id=-1))
    return model


def save_marian(folder):
    tokens = ["</s>", "<unk>", ">>fra<<"]
    for side, name in enumerate(("source.spm", "target.spm")):
        pieces = sentencepiece.SentencePieceProcessor(model_proto=write(folder / name, _pieces(side)).read_bytes())
        tokens += [pieces.id_to_piece(index) for index in range(3, pieces.get_piece_size())][::-1]
    tokens = [*dict.fromkeys(tokens), "<pad>"]
    write(folder / "vocab.json", json.dumps({token: index for index, token in enumerate(tokens)}))
    pad = len(tokens) - 1
    torch.manual_seed(0)
    config = transformers.MarianConfig(
        vocab_size=len(tokens), d_model=32, encoder_layers=2, decoder_layers=2, encoder_ffn_dim=48, decoder_ffn_dim=48,
        encoder_attention_heads=4, decoder_attention_heads=4, activation_function="swish", scale_embedding=True,
        pad_token_id=pad, decoder_start_token_id=pad, eos_token_id=0, init_std=0.2,
    )  # fmt: skip
    model = transformers.MarianMTModel(config).eval()
    with torch.no_grad():
        model.final_logits_bias.normal_()
        for name, parameter in model.named_parameters():
            if name.endswith("bias") or "layer_norm" in name:
                parameter += 0.1 * torch.randn_like(parameter)
    config.save_pretrained(folder)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    return model
