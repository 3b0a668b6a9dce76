"""A checkpoint's tokenizer, from `tokenizer.json` or from the older files that stand for it."""

import json

from nmtkit import files
from nmtkit.convert.checkpoints import Checkpoint
from nmtkit.errors import NmtkitError
from nmtkit.tensors.protocols import Specials
from nmtkit.text.vocabulary import Vocabulary

_SPELLINGS = {"pad": ("<pad>", "[PAD]"), "unk": ("<unk>", "[UNK]"), "eos": ("</s>", "[SEP]")}


def read_tokenizer(checkpoint: Checkpoint, start: int | None = None) -> Vocabulary:
    """`start` is the token that a decoder reads first; by default EOS."""
    from nmtkit.text.tokenizer_vocabulary import TokenizerVocabulary, parse_tokenizer

    description, rows = read_description(checkpoint), checkpoint.config.get("vocab_size")
    tokenizer = parse_tokenizer(description)
    if isinstance(rows, int) and tokenizer.get_vocab_size() > rows:
        description = _without_rowless_tokens(description, rows)
    ids = {}
    for role, spellings in _SPELLINGS.items():
        if not (found := [index for index in map(tokenizer.token_to_id, spellings) if index is not None]):
            raise NmtkitError(f"{checkpoint.name}: its tokenizer has neither {' nor '.join(spellings)}")
        ids[role] = found[0]
    return TokenizerVocabulary(description, Specials(bos=ids["eos"] if start is None else start, **ids))


def _without_rowless_tokens(description: str, rows: int) -> str:
    """bart-large-cnn's tokenizer ends with a <mask> that its embeddings lack."""
    parts = json.loads(description)
    rowless = [token for token in parts.get("added_tokens", ()) if token["special"] and token["id"] >= rows]
    if not rowless or not isinstance(parts["model"]["vocab"], dict):
        return description
    for token in rowless:
        parts["added_tokens"].remove(token)
        parts["model"]["vocab"].pop(token["content"], None)
    return json.dumps(parts, ensure_ascii=False)


def read_description(checkpoint: Checkpoint) -> str:
    if not checkpoint.has("tokenizer.json") and checkpoint.has("vocab.txt"):
        return _word_pieces(checkpoint)
    if not checkpoint.has("tokenizer.json"):
        advice = "write one with transformers: AutoTokenizer.from_pretrained(NAME).save_pretrained(FOLDER)"
        raise NmtkitError(f"{checkpoint.name} has no tokenizer.json; {advice}")
    return checkpoint.read("tokenizer.json").decode()


def _word_pieces(checkpoint: Checkpoint) -> str:
    """BERT's `vocab.txt` as a `tokenizer.json`, in the form that every version of the library reads."""
    ids = {token.rstrip(): index for index, token in enumerate(files.read_lines(checkpoint.folder / "vocab.txt"))}
    lowercase = checkpoint.extra("tokenizer_config.json").get("do_lower_case", True)
    cleaning = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": lowercase}
    pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": ids}
    matching = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    specials = [token for token in ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]") if token in ids]
    parts = {
        "version": "1.0",
        "added_tokens": [{"id": ids[token], "content": token, **matching} for token in specials],
        "normalizer": {"type": "BertNormalizer", **cleaning},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", **pieces},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", ids["[SEP]"]], "cls": ["[CLS]", ids["[CLS]"]]},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }
    return json.dumps(parts, ensure_ascii=False)
