"""The vocabularies under study, all of one size and learnt from the same text."""

from collections.abc import Sequence
from pathlib import Path

from tokenizers import ByteLevelBPETokenizer, Tokenizer

from bergamill.config.settings import StudyVocabSettings
from bergamill.errors import UserError
from bergamill.text.atomic import atomic_path, write_bytes
from bergamill.text.sampling import reservoir
from bergamill.text.streams import one_line, read_rows
from bergamill.vocab.pieces import EOS, Vocab
from bergamill.vocab.sentence_piece import RESERVED_SYMBOLS
from bergamill.vocab.training import learn

# __misc0__, in every vocabulary.
MASK = 8


class ByteBpe(Vocab):
    """GPT-2's byte-level BPE, which Bergamot cannot run."""

    def __init__(self, path: Path) -> None:
        self._tokenizer, self.sha256 = Tokenizer.from_file(str(path)), ""

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()

    def encode(self, texts: Sequence[str], alpha: float = 0) -> list[list[int]]:
        return [[*self._tokenizer.encode(text).ids, EOS] for text in texts]

    def decode(self, ids: Sequence[int]) -> str:
        return one_line(self._tokenizer.decode(list(ids)))


def load(folder: Path) -> Vocab:
    return (
        Vocab((folder / "vocab.spm").read_bytes())
        if (folder / "vocab.spm").exists()
        else ByteBpe(folder / "tokenizer.json")
    )


def _byte_bpe(lines: list[str], size: int, folder: Path) -> None:
    tokenizer = ByteLevelBPETokenizer(add_prefix_space=True, unicode_normalizer="nfkc")
    tokenizer.train_from_iterator(lines, size, 1, False, ["</s>", "<unk>", *RESERVED_SYMBOLS])
    if tokenizer.get_vocab_size() != size:
        raise UserError(
            f"The text yields only {tokenizer.get_vocab_size()} pieces of byte-bpe. Lower study.vocab-size."
        )
    folder.mkdir(parents=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    tokenizer.save_model(str(folder))


def run(*, settings: StudyVocabSettings, corpus: Path, folder: Path) -> None:
    vocab = settings.vocab
    with atomic_path(folder) as made:
        lines = reservoir((row[settings.column] for row in read_rows(corpus)), vocab.spm_sample_size, vocab.seed)
        try:
            if settings.is_byte_bpe:
                _byte_bpe(lines, vocab.spm_vocab_size, made)
            else:
                write_bytes(made / "vocab.spm", learn(lines, vocab))
        except UserError as error:
            raise UserError(str(error).replace("experiment.spm-vocab-size", "study.vocab-size")) from error
