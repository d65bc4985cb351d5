"""The files of a model: one that the run has trained, or a given one's folder, which has its own vocabulary."""

from pathlib import Path

from bergamill import paths
from bergamill.config.settings import ModelOrigin
from bergamill.nmt.models.npz import StoredModel
from bergamill.text.atomic import read_json, write_bytes
from bergamill.vocab.pieces import OWN_VOCABS, Vocabs

RECORD = paths.GIVEN_RECORD_NAME
MODEL = "model.npz"
CHECKPOINT = "checkpoint.pt"
SHORTLIST = "lex.bin"
# A Hugging Face model has these two folders instead.
CONVERTED = "ctranslate2"
TOKENIZER = "tokenizer"
# One that is to be fine-tuned has its own files in the place of the first.
ORIGINAL = "original"


def weights_file(model: Path, origin: ModelOrigin) -> Path:
    """Return the `.npz` file of a model."""
    return model if origin.kind == "trained" else model / MODEL


def source_prefix(model: Path, origin: ModelOrigin) -> str:
    """Return what the model wants before each source, such as a language tag."""
    return "" if origin.kind == "trained" else read_json(model / RECORD)["prefix"]


def own_vocabs(folder: Path) -> Vocabs:
    """Return the vocabularies in a given model's folder: of what it reads, and of what it writes."""
    return Vocabs.load([folder / name for name in OWN_VOCABS])


def write_with_vocabs(folder: Path, model: StoredModel, vocabs: Vocabs) -> None:
    model.write(folder / MODEL, vocabs)
    for name, vocab in zip(OWN_VOCABS, vocabs, strict=True):
        write_bytes(folder / name, vocab.proto)


def load_vocabs(vocabs: list[Path], origin: ModelOrigin, backward: bool) -> Vocabs:
    """Return a model's vocabularies. `vocabs` is the run's files, or the folder of a model that has its own."""
    return own_vocabs(vocabs[0]) if origin.has_own_vocab else Vocabs.load(vocabs, backward)
