"""Give a vocabulary the pieces that training's made-up text needs, and that a corpus seldom has.

Without them, text in capitals is read letter by letter, and a model loses its place among the digits of a number.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from sentencepiece.sentencepiece_model_pb2 import ModelProto

from bergamill.text import casing

_ADDRESS_PIECES = ("▁https://", "▁http://", "www.", "▁www.", ".com", ".org")
# Words in these letters are copied. In bytes they would be twice as long, and a slip would break a character.
_FOREIGN_LETTERS = (
    "абвгдеёжзийклмнопрстуфхцчшщъыьэюяієїАБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЭЮЯ"
    "αβγδεζηθικλμνξοπρστυφχψωςάέήίόύώΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩΆΈΊΌ"
    "ابتثجحخدذرزسشصضطظعغفقكلمنهويةىءأإآئؤ"
)
_QUOTATION_MARKS = '"“”„«»'
_UNLIKELY = -14.0
# A log-probability that beats any way to spell the same text in other pieces.
_LIKELY = -3.0
_NORMAL = ModelProto.SentencePiece.NORMAL


def _digit_pairs(scores: dict[str, float]) -> dict[str, float]:
    """Return 00 to 99, in ASCII and in any other digits that the vocabulary has."""
    zeros = {"0"} | {piece for piece in scores if len(piece) == 1 and unicodedata.decimal(piece, None) == 0}
    pairs = {}
    for zero in sorted(zeros):
        for value in range(100):
            piece = "".join(chr(ord(zero) + digit) for digit in divmod(value, 10))
            # Scores differ, so that rounding cannot cut one number in two ways.
            pairs[piece] = _LIKELY - math.sqrt(value) / 10
    return pairs


def _in_capitals(scores: dict[str, float], languages: Sequence[str]) -> dict[str, float]:
    """Return the pieces in capitals, likeliest first, each as likely as all the pieces that it stands for."""
    probabilities: dict[str, float] = defaultdict(float)
    for piece, score in scores.items():
        for capitals in dict.fromkeys(casing.upper(piece, code) for code in languages):
            probabilities[capitals] += math.exp(score)
    ranked = sorted(probabilities, key=lambda piece: (len(piece) > 1, -probabilities[piece]))
    return {piece: math.log(probabilities[piece]) for piece in ranked}


def with_extra_pieces(proto: bytes, share: float, languages: Sequence[str]) -> bytes:
    """Return a unigram model of the same size, in which extra pieces stand in for the rarest ones.

    `share` is the part of the pieces with several cased letters that is given up.
    """
    model = ModelProto.FromString(proto)
    scores = {entry.piece: entry.score for entry in model.pieces if entry.type == _NORMAL}
    extra = _digit_pairs(scores) | dict.fromkeys(_ADDRESS_PIECES, _LIKELY)
    if share * len(scores) > 3 * len(_FOREIGN_LETTERS):
        extra |= dict.fromkeys(_QUOTATION_MARKS + _FOREIGN_LETTERS, _UNLIKELY)
    extra |= _in_capitals(scores, languages)
    new_pieces = [piece for piece in extra if piece not in scores]
    replaceable = [
        entry
        for entry in model.pieces
        if entry.type == _NORMAL and len(entry.piece.lstrip("▁")) > 1 and entry.piece not in extra
        if entry.piece != entry.piece.upper()
    ]
    rarest = sorted(replaceable, key=lambda entry: entry.score)[: round(share * len(replaceable))]
    for entry, piece in zip(rarest, new_pieces, strict=False):
        entry.piece = piece
        entry.score = extra[piece]
    return model.SerializeToString()
