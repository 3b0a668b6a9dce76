"""A SentencePiece model that somebody else trained."""

import sentencepiece
from google.protobuf.message import DecodeError
from sentencepiece import sentencepiece_model_pb2 as schema

from nmtkit import files
from nmtkit.errors import NmtkitError
from nmtkit.tensors.protocols import Specials
from nmtkit.text.vocabulary import SubwordVocabulary


def read_sentencepiece(path: files.PathLike) -> SubwordVocabulary:
    """Its pieces keep their ids. Any special token that it lacks, as most lack padding, comes after them."""
    try:
        content = files.read_bytes(path)
        model, pieces = schema.ModelProto.FromString(content), sentencepiece.SentencePieceProcessor()
        pieces.load_from_serialized_proto(content)
    except (DecodeError, RuntimeError, ValueError) as error:
        raise NmtkitError(f"{path}: not a SentencePiece model, which spm_train writes as PREFIX.model") from error
    if any("▁" in each.piece.strip("▁") for each in model.pieces):
        raise NmtkitError(f"{path}: its pieces span spaces (split_by_whitespace=false), which is not supported")
    ids = {"pad": pieces.pad_id(), "unk": pieces.unk_id(), "bos": pieces.bos_id(), "eos": pieces.eos_id()}
    for role in [role for role, index in ids.items() if index < 0]:
        ids[role] = len(model.pieces)
        model.pieces.add(piece=f"<{role} token>", type=schema.ModelProto.SentencePiece.CONTROL)
    return SubwordVocabulary(model.SerializeToString(), Specials(**ids))
