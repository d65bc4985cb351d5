"""Convert a Hugging Face sequence-to-sequence model for CTranslate2. None of its own code runs."""

from contextlib import suppress
from pathlib import Path

from packaging.version import Version

from bergamill.config.continuation import GivenModel
from bergamill.config.datasets import Places
from bergamill.errors import UserError
from bergamill.nmt.models.pretrained_folder import CONVERTED, RECORD, TOKENIZER
from bergamill.text.atomic import read_json, write_json
from bergamill.toolchain.model_hub import model_folder

_SMALL_FILES = ["*.json", "*.model", "*.spm", "*.txt"]
# The oldest of version 5 that is known to load every T5 rightly.
_SOUND_TRANSFORMERS = "5.27.1"


def convert(given: GivenModel, places: Places, output: Path) -> None:
    """Write the converted model, its tokenizer and a record of its source in the folder `output`."""
    try:
        import transformers
    except ImportError as error:
        raise UserError(
            "A Hugging Face model needs transformers. In Bergamill's folder: pip install '.[huggingface]'"
        ) from error
    from ctranslate2.converters import TransformersConverter

    (name,) = given.urls
    folder = model_folder(name, places, patterns=[*_SMALL_FILES, "*.safetensors"])
    if not any(folder.glob("*.safetensors")):
        folder = model_folder(name, places, patterns=[*_SMALL_FILES, "pytorch_model*.bin"])
    _check_library(name, folder, transformers.__version__)
    try:
        if not transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False).is_encoder_decoder:
            raise ValueError("it is not a sequence-to-sequence model")
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        _check_tokens(given, tokenizer.get_vocab(), hasattr(tokenizer, "src_lang"))
        tokenizer.save_pretrained(output / TOKENIZER)
        TransformersConverter(str(folder), trust_remote_code=False).convert(str(output / CONVERTED))
    except UserError:
        raise
    except Exception as error:  # transformers and its formats raise many kinds
        cause = str(error).partition("\n")[0][:200]
        raise UserError(f"{name} cannot be converted for CTranslate2 ({cause}). Give another model.") from error
    write_json(output / RECORD, {"source": name, **given.model_dump(include={"prefix", "src_token", "trg_token"})})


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
        if token not in vocab:
            raise UserError(f"{given.urls[0]} has no token {token}. Take src-token and trg-token from its model card.")
