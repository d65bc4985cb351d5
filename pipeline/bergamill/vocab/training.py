"""Learn a SentencePiece vocabulary with the layout that Bergamot expects."""

import io
import logging
from collections.abc import Iterable
from pathlib import Path

import sentencepiece

from bergamill.config.settings import VocabSettings
from bergamill.errors import UserError
from bergamill.text.atomic import write_bytes
from bergamill.text.sampling import reservoir
from bergamill.text.streams import read_rows
from bergamill.vocab.pieces import EOS, UNK, Vocab

log = logging.getLogger(__name__)
RESERVED_SYMBOLS = [
    *(f"__{name}__" for name in ("source", "target", "done", "start", "end", "sep")),
    *(f"__misc{number}__" for number in range(10)),
]
# SentencePiece's result depends on its thread count, so that cannot follow the machine.
_THREADS = 8


def learn(lines: Iterable[str], settings: VocabSettings) -> bytes:
    sample = reservoir(lines, settings.spm_sample_size, settings.seed)
    size = settings.spm_vocab_size
    while (found := len(Vocab(proto := _train(sample, size, settings)))) != size:
        size = found - found % 8
        if not settings.may_shrink:
            raise UserError(
                f"experiment.spm-vocab-size is {settings.spm_vocab_size}, but the corpus yields only {found} pieces."
                f" Set it to {size} or less, or add data."
            )
        log.warning("The corpus is too small for %d pieces; the vocabulary gets %d.", settings.spm_vocab_size, size)
    return proto


def _train(sample: list[str], size: int, settings: VocabSettings) -> bytes:
    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sample),
            model_writer=model,
            vocab_size=size,
            hard_vocab_limit=False,
            bos_id=-1,
            eos_id=EOS,
            unk_id=UNK,
            user_defined_symbols=RESERVED_SYMBOLS,
            byte_fallback=True,
            split_digits=True,
            normalization_rule_name=settings.spm_norm_rule,
            train_extremely_large_corpus=len(sample) > 5_000_000,
            num_threads=_THREADS,
            minloglevel=2,
        )
    except (RuntimeError, ValueError) as error:
        if "smaller than required_chars" not in str(error):
            raise
        raise UserError(
            f"A vocabulary of {size} cannot hold all the characters of the corpus. Raise"
            " experiment.spm-vocab-size; Chinese, Japanese and Korean need 8000 or more."
        ) from error
    return model.getvalue()


def run(*, settings: VocabSettings, corpus: Path, vocabs: list[Path]) -> None:
    """One path asks for a joint vocabulary, and two for one per side."""
    columns_of_each = [(0, 1)] if len(vocabs) == 1 else [(0,), (1,)]
    for path, columns in zip(vocabs, columns_of_each, strict=True):
        write_bytes(path, learn((row[column] for row in read_rows(corpus) for column in columns), settings))
