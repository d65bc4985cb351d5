"""Turn text into piece ids and back."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import sentencepiece

from bergamill.text.streams import one_line
from bergamill.text.words import LEADING_SPACE, Span

EOS = 0
UNK = 1
# In a given model's folder: of what it reads, and of what it writes.
OWN_VOCABS = ("srcvocab.own.spm", "trgvocab.own.spm")


class Vocab:
    def __init__(self, proto: bytes) -> None:
        self.proto, self.sha256 = proto, hashlib.sha256(proto).hexdigest()
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=proto)

    def __len__(self) -> int:
        return self._processor.get_piece_size()

    @property
    def has_marian_ids(self) -> bool:
        return (self._processor.piece_to_id("</s>"), self._processor.unk_id()) == (EOS, UNK)

    def prefix_ids(self, prefix: str) -> list[int]:
        """A language tag is one piece, which cutting text would not find."""
        piece = self._processor.piece_to_id(prefix.strip())
        return [piece] if piece != UNK else self.encode([prefix])[0][:-1]

    def encode(self, texts: Sequence[str], alpha: float = 0) -> list[list[int]]:
        """Ids that end with EOS. With an alpha, segmentations are sampled; see `seed_sampling`."""
        return self._processor.encode(list(texts), add_eos=True, **_sampling(alpha))

    def encode_with_spans(self, texts: Sequence[str], alpha: float = 0) -> list[tuple[list[int], list[Span]]]:
        """Also give the characters that each piece but EOS stands for."""
        encoded = self._processor.encode(list(texts), return_type="offset_mapping", **_sampling(alpha))
        for pieces in encoded:
            # The space that is put before a text has an empty span at 0, as the first byte of a character has.
            if pieces["pieces"][:1] == ["▁"]:
                pieces["offsets"][0] = LEADING_SPACE
        return [([*pieces["ids"], EOS], pieces["offsets"]) for pieces in encoded]

    def decode(self, ids: Sequence[int]) -> str:
        # Byte pieces let a model spell a tab or a line break.
        return one_line(self._processor.decode(list(ids)))


def _sampling(alpha: float) -> dict[str, Any]:
    sampling = {"enable_sampling": True, "alpha": alpha, "nbest_size": -1} if alpha else {}
    return {"num_threads": 1, **sampling}


def seed_sampling(seed: int) -> None:
    sentencepiece.set_random_generator_seed(seed % (2**32 - 1))


class Vocabs(NamedTuple):
    src: Vocab
    trg: Vocab

    @classmethod
    def of(cls, vocabs: Sequence[Vocab]) -> "Vocabs":
        """Two that are alike are one joint vocabulary."""
        return cls(vocabs[0], vocabs[0] if vocabs[0].sha256 == vocabs[-1].sha256 else vocabs[-1])

    @classmethod
    def load(cls, paths: Sequence[Path], backward: bool = False) -> "Vocabs":
        """`paths` is the joint vocabulary, or the source's and the target's, which a backward model swaps.

        Or it is given models' folders, in which their own vocabularies already stand in their own order.
        """
        if paths[0].is_dir():
            return cls.load([paths[0] / name for name in OWN_VOCABS])
        return cls.of([Vocab(path.read_bytes()) for path in (paths[::-1] if backward else paths)])

    @property
    def joint(self) -> bool:
        return self.src is self.trg
