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


class Vocab:
    def __init__(self, proto: bytes) -> None:
        self.sha256 = hashlib.sha256(proto).hexdigest()
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=proto)

    def __len__(self) -> int:
        return self._processor.get_piece_size()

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
    def load(cls, paths: Sequence[Path], backward: bool = False) -> "Vocabs":
        """`paths` is the joint vocabulary, or the source's and the target's. A backward model swaps them."""
        loaded = [Vocab(path.read_bytes()) for path in paths]
        return cls(loaded[-1], loaded[0]) if backward else cls(loaded[0], loaded[-1])

    @property
    def joint(self) -> bool:
        return self.src is self.trg
