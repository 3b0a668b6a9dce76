"""Tiny, randomly initialised models of each family, saved as Hugging Face publishes real ones."""

import io
import json

import sentencepiece
import tokenizers
import torch
import transformers
from samples import entailment_rows, sentence_pairs, write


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


def save_marian(folder, separate=False, shared=True):
    """With `separate` vocabularies, which may have one `shared` table all the same, the target's ids run backwards."""
    tokens = ["</s>", "<unk>", ">>fra<<"]
    for side, name in enumerate(("source.spm", "target.spm")):
        pieces = sentencepiece.SentencePieceProcessor(model_proto=write(folder / name, _pieces(side)).read_bytes())
        tokens += [pieces.id_to_piece(index) for index in range(3, pieces.get_piece_size())][::-1]
    tokens = [*dict.fromkeys(tokens), "<pad>"]
    write(folder / "vocab.json", json.dumps({token: index for index, token in enumerate(tokens)}))
    pad = len(tokens) - 1
    if separate:
        written = ["</s>", *tokens[-2:0:-1], "<pad>", *([] if shared else ["extra"])]
        write(folder / "target_vocab.json", json.dumps({token: index for index, token in enumerate(written)}))
        write(folder / "tokenizer_config.json", json.dumps({"separate_vocabs": True}))
    torch.manual_seed(0)
    config = transformers.MarianConfig(
        vocab_size=len(tokens), d_model=32, encoder_layers=2, decoder_layers=2, encoder_ffn_dim=48, decoder_ffn_dim=48,
        encoder_attention_heads=4, decoder_attention_heads=4, activation_function="swish", scale_embedding=True,
        pad_token_id=pad, decoder_start_token_id=pad, eos_token_id=0, init_std=0.2,
        share_encoder_decoder_embeddings=shared, decoder_vocab_size=len(tokens) + (not shared),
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


def _shaken(model):
    """So that no norm or bias is left at a telling 1 or 0."""
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter += 0.1 * torch.randn_like(parameter) * (name.endswith("bias") or "norm" in name.lower())
    return model.eval()


def save_tokenizer(folder, specials, template, pair, extra=()):
    """A tokenizer.json for the sample sentences; returns it."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token=next(s for s in specials if "unk" in s.lower())))
    tokenizer.pre_tokenizer, tokenizer.decoder = tokenizers.pre_tokenizers.Metaspace(), tokenizers.decoders.Metaspace()
    texts = [text for row in [*sentence_pairs(), *entailment_rows()] for text in row]
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=90, special_tokens=specials, show_progress=False)
    tokenizer.train_from_iterator([*texts, "This example is"], trainer)
    tokenizer.add_special_tokens(list(extra))
    numbered = [(token, tokenizer.token_to_id(token)) for token in specials]
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(template, pair, numbered)
    write(folder / "tokenizer.json", tokenizer.to_str())
    return tokenizer


def _fairseq_tokenizer(folder, extra=()):
    return save_tokenizer(folder, ["<s>", "<pad>", "</s>", "<unk>"], "<s> $A </s>", "<s> $A </s> </s> $B </s>", extra)


def save_bart(folder, kind, head="ConditionalGeneration", languages=(), **changes):
    """`kind` is Bart, MBart or M2M100."""
    tokenizer = _fairseq_tokenizer(folder, languages)
    torch.manual_seed(0)
    config = getattr(transformers, f"{kind}Config")(
        vocab_size=tokenizer.get_vocab_size(), d_model=32, encoder_layers=2, decoder_layers=2, encoder_ffn_dim=48,
        decoder_ffn_dim=48, encoder_attention_heads=4, decoder_attention_heads=4, max_position_embeddings=128,
        **{"init_std": 0.3, "decoder_start_token_id": 2} | changes,
    )  # fmt: skip
    model = _shaken(getattr(transformers, f"{kind}For{head}")(config))
    model.save_pretrained(folder)
    return model, tokenizer


def save_classifier(folder, kind, head="ForSequenceClassification", labels=("CONTRADICTION", "NEUTRAL", "ENTAILMENT")):
    """`kind` is Bert, Roberta, XLMRoberta, DistilBert or Bart."""
    spread = 0.2  # at 0.3, rounding BART's weights to int8 moves a probability by 0.1 in transformers itself
    if kind == "Bart":
        return save_bart(folder, kind, "SequenceClassification", id2label=dict(enumerate(labels)), init_std=spread)
    frames = "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1"
    is_roberta = "Roberta" in kind
    tokenizer = (
        _fairseq_tokenizer(folder)
        if is_roberta
        else save_tokenizer(folder, ["[PAD]", "[UNK]", "[CLS]", "[SEP]"], *frames)
    )
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= (
        {"hidden_dim": 48} if kind == "DistilBert" else {"intermediate_size": 48, "type_vocab_size": 2 - is_roberta}
    )
    torch.manual_seed(0)
    config = getattr(transformers, f"{kind}Config")(
        vocab_size=tokenizer.get_vocab_size(), max_position_embeddings=64, initializer_range=spread,
        id2label=dict(enumerate(labels)), **sizes,
    )  # fmt: skip
    model = _shaken(getattr(transformers, kind + head)(config))
    model.save_pretrained(folder)
    return model, tokenizer


CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n"
    "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}{% endif %}"
)


def save_language_model(folder, kind="Llama", template=CHAT_TEMPLATE, dtype=torch.float32, **changes):
    """`kind` is Llama, Qwen2, Qwen3 or HunYuanDenseV1. As in Qwen's, the tokenizer does not mark <think> as special."""
    bytewise = tokenizers.pre_tokenizers.ByteLevel
    pieces = tokenizers.Tokenizer(tokenizers.models.BPE())
    pieces.pre_tokenizer, pieces.decoder = bytewise(add_prefix_space=False), tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=320, initial_alphabet=bytewise.alphabet(), show_progress=False)
    pieces.train_from_iterator([text for pair in sentence_pairs() for text in pair], trainer)
    pieces.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    pieces.add_tokens(["<think>", "</think>"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces, eos_token="<|endoftext|>", chat_template=template
    )
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = getattr(transformers, f"{kind}Config")(
        vocab_size=len(tokenizer) + 3, hidden_size=96, intermediate_size=128, num_hidden_layers=2,
        num_attention_heads=6, num_key_value_heads=2, initializer_range=0.1, bos_token_id=None, pad_token_id=None,
        eos_token_id=tokenizer.convert_tokens_to_ids(["<|endoftext|>", "<|im_end|>"]), **changes,
    )  # fmt: skip
    model = _shaken(getattr(transformers, f"{kind}ForCausalLM")(config))
    for parameter in model.parameters():  # and not the angles, which are buffers
        parameter.data = parameter.data.to(dtype)
    model.save_pretrained(folder, max_shard_size="300KB")
    return model.float(), tokenizer
