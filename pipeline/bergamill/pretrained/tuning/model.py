"""Load a Hugging Face model for fine-tuning, and keep what training has changed in it."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from bergamill.config.huggingface import HuggingFaceRecord
from bergamill.errors import UserError
from bergamill.nmt.models.pretrained_folder import ORIGINAL
from bergamill.text.atomic import atomic_path

Weights = dict[str, torch.Tensor]
_ADAPTER_RANK = 32
_RECORD = "special:record"


def has_adapters(weights: Weights) -> bool:
    return any("lora_" in name for name in weights)


def load_model(given: Path, with_adapters: bool, dropout: float = 0) -> Any:
    """Return the model as it was given, in float32. Beside LoRA's adapters, only its embeddings are trained."""
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(given / ORIGINAL, trust_remote_code=False)
    setattr(config, "dropout_rate" if hasattr(config, "dropout_rate") else "dropout", dropout)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(given / ORIGINAL, config=config, dtype=torch.float32)
    for name, weight in model.named_parameters():
        # CTranslate2 computes Marian's position signal, or takes it for one table.
        if "embed_positions" in name:
            weight.requires_grad_(False)
    if not with_adapters:
        return model
    try:
        import peft
    except ImportError as error:
        raise UserError("This teacher needs peft. In Bergamill's folder: pip install '.[huggingface]'") from error
    adapters = peft.LoraConfig(r=_ADAPTER_RANK, lora_alpha=_ADAPTER_RANK, target_modules="all-linear")
    model = peft.get_peft_model(model, adapters)
    for table in embedding_tables(model):
        table.requires_grad_(True)
    return model


def embedding_tables(model: Any) -> set[torch.Tensor]:
    """Return the table that the model reads with, and the one that it writes with if that is another."""
    return {model.get_input_embeddings().weight, model.get_output_embeddings().weight}


def trained_parameters(model: Any) -> Weights:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


@torch.no_grad()
def set_weights(model: Any, weights: Weights) -> None:
    for name, weight in trained_parameters(model).items():
        weight.copy_(weights[name])


def write_tuned(path: Path, weights: Weights, record: HuggingFaceRecord) -> None:
    arrays = {name: weight.detach().cpu().numpy() for name, weight in weights.items()}
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays, **{_RECORD: np.array(record.model_dump_json())})


def read_tuned(path: Path) -> tuple[Weights, HuggingFaceRecord]:
    with np.load(path) as file:
        weights = {name: torch.from_numpy(file[name]) for name in file if name != _RECORD}
        return weights, HuggingFaceRecord.model_validate_json(str(file[_RECORD]))
