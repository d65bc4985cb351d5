"""Bring in a Hugging Face sequence-to-sequence model, and convert it for CTranslate2. None of its own code runs."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from packaging.version import Version

from bergamill.config.continuation import GivenModel
from bergamill.config.datasets import Places
from bergamill.config.huggingface import HuggingFaceRecord
from bergamill.errors import UserError
from bergamill.nmt.decode.huggingface_pieces import whole_vocab
from bergamill.nmt.models.pretrained_folder import CONVERTED, ORIGINAL, RECORD, TOKENIZER
from bergamill.pretrained.card import name_and_license
from bergamill.text.atomic import read_json, write_json
from bergamill.toolchain.model_hub import model_folder

_CARD = "README.md"
_SMALL_FILES = ["*.json", "*.model", "*.spm", "*.txt", _CARD]
# The oldest of version 5 that is known to load every T5 rightly.
_SOUND_TRANSFORMERS = "5.27.1"
_TUNABLE_TYPES = ("t5", "mt5", "m2m_100", "marian")
# A copy of NLLB that has lost its card is still bound by it.
_NLLB_LICENSE = "cc-by-nc-4.0"


def _transformers() -> ModuleType:
    try:
        import transformers
    except ImportError as error:
        raise UserError(
            "A Hugging Face model needs transformers. In Bergamill's folder: pip install '.[huggingface]'"
        ) from error
    return transformers


@contextmanager
def _explaining_failure(name: str) -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:  # transformers and its formats raise many kinds
        cause = str(error).partition("\n")[0][:200]
        raise UserError(f"{name} cannot be converted for CTranslate2 ({cause}). Give another model.") from error


def _license(folder: Path) -> str | None:
    with suppress(OSError):
        if stated := name_and_license((folder / _CARD).read_text("utf-8-sig", errors="replace"))[1]:
            return stated
    with suppress(OSError, ValueError):
        if read_json(folder / "tokenizer_config.json").get("tokenizer_class", "").startswith("Nllb"):
            return _NLLB_LICENSE
    return None


def _record(given: GivenModel, folder: Path) -> HuggingFaceRecord:
    transformers = _transformers()
    import torch

    (name,) = given.urls
    _check_library(name, folder, transformers.__version__)
    with _explaining_failure(name):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if not config.is_encoder_decoder:
            raise ValueError("it is not a sequence-to-sequence model")
        with torch.device("meta"):
            model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    has_one_vocab = getattr(config, "share_encoder_decoder_embeddings", True)
    if given.is_tuned and not (config.model_type in _TUNABLE_TYPES and has_one_vocab):
        raise UserError(
            f"{name} cannot be fine-tuned. That takes NLLB, M2M-100, a T5 such as MADLAD, mT5 or ByT5, or an OPUS-MT"
            " model with one vocabulary. Set `mode: use`."
        )
    return HuggingFaceRecord(
        source=name,
        prefix=given.prefix,
        src_token=given.src_token,
        trg_token=given.trg_token,
        license=_license(folder),
        parameters=model.num_parameters(),
        embedding_parameters=model.get_input_embeddings().weight.numel(),
    )


def look_up(given: GivenModel, places: Places) -> HuggingFaceRecord:
    """Return a model's record, without fetching its weights."""
    return _record(given, model_folder(given.urls[0], places, patterns=["config.json", "tokenizer_config.json", _CARD]))


def take(given: GivenModel, places: Places, output: Path) -> None:
    """Write the model, its tokenizer and its record in the folder `output`. One to be fine-tuned is not converted."""
    transformers = _transformers()
    (name,) = given.urls
    weights = "*.safetensors"
    folder = model_folder(name, places, patterns=[*_SMALL_FILES, weights])
    if not any(folder.glob(weights)):
        weights = "pytorch_model*.bin"
        folder = model_folder(name, places, patterns=[*_SMALL_FILES, weights])
    record = _record(given, folder)
    with _explaining_failure(name):
        if not any(folder.glob(weights)):
            raise ValueError("it has no weights for PyTorch")
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        _check_tokens(given, whole_vocab(tokenizer), hasattr(tokenizer, "src_lang"))
        tokenizer.save_pretrained(output / TOKENIZER)
    if given.is_tuned:
        (output / ORIGINAL).mkdir()
        for file in [*folder.glob(weights), *folder.glob("config.json"), *folder.glob("*.index.json")]:
            shutil.copyfile(file, output / ORIGINAL / file.name)
    else:
        convert(folder, name, output)
    write_json(output / RECORD, record.model_dump())


def convert(folder: Path, name: str, output: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):
        def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
            tokenizer = super().load_tokenizer(*arguments, **options)
            vocab = whole_vocab(tokenizer)
            tokenizer.get_vocab = lambda: vocab
            return tokenizer

    with _explaining_failure(name):
        Converter(str(folder), trust_remote_code=False).convert(str(output / CONVERTED))


def _check_library(name: str, folder: Path, version: str) -> None:
    """Refuse a transformers that may silently take an untied T5's embeddings from its output layer, as for MADLAD."""
    if not Version("5") <= Version(version) < Version(_SOUND_TRANSFORMERS):
        return
    with suppress(OSError, ValueError):
        config = read_json(folder / "config.json")
        if config.get("model_type") == "t5" and config.get("tie_word_embeddings") is False:
            raise UserError(
                f"transformers {version} can load {name} with the wrong embeddings. Run: pip install"
                f" 'transformers>={_SOUND_TRANSFORMERS}'"
            )


def _check_tokens(given: GivenModel, vocab: dict[str, int], is_multilingual: bool) -> None:
    """Check the language tokens. Without them, a multilingual model silently writes some other language."""
    if is_multilingual and not (given.src_token and given.trg_token):
        raise UserError(f"{given.urls[0]} is multilingual. Set src-token and trg-token, such as eng_Latn or __en__.")
    for token in filter(None, (given.src_token, given.trg_token)):
        if token not in vocab and not given.is_tuned:
            raise UserError(
                f"{given.urls[0]} has no token {token}. Take src-token and trg-token from its model card, or teach it a"
                " new language with `mode: init`."
            )
