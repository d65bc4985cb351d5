"""A SentencePiece unigram model as Hugging Face's tokenizer.json, with the same ids."""

from sentencepiece import sentencepiece_model_pb2 as spm
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers

from bergamill.vocab.pieces import EOS, UNK

_KINDS = spm.ModelProto.SentencePiece


def as_tokenizer(proto: bytes) -> Tokenizer | None:
    """None for a model of another kind, which only a given vocabulary can be."""
    model = spm.ModelProto.FromString(proto)
    if model.trainer_spec.model_type != spm.TrainerSpec.UNIGRAM:
        return None
    # SentencePiece always takes a user's symbol, and never reads the name of a byte or of an unused piece as one.
    # Those names still win here over two or more characters that have no piece.
    lowest = min(piece.score for piece in model.pieces)
    scores = [
        piece.score if piece.type == _KINDS.NORMAL else 0 if piece.type == _KINDS.USER_DEFINED else 100 * lowest
        for piece in model.pieces
    ]
    pieces = [(piece.piece, score) for piece, score in zip(model.pieces, scores, strict=True)]
    tokenizer = Tokenizer(models.Unigram(pieces, UNK, model.trainer_spec.byte_fallback))
    table = model.normalizer_spec.precompiled_charsmap
    tokenizer.normalizer = normalizers.Sequence(
        [
            *([normalizers.Precompiled(table)] if table else []),
            normalizers.Replace(Regex(r"\A +| +\z|(?<= ) +"), ""),
            normalizers.Prepend("▁"),
            normalizers.Replace(" ", "▁"),
        ]
    )
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)]
    )
    tokenizer.add_special_tokens([AddedToken(pieces[special][0], normalized=False) for special in (EOS, UNK)])
    return tokenizer
