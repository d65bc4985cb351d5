"""Read a Marian model, as floats or in 8 bits."""

import io
import re
import struct
import zipfile
from dataclasses import replace

import numpy as np
import yaml

from bergamill.bergamot.model_file import float_model
from bergamill.bergamot.registry import NamedContent
from bergamill.data.formats.source import Source
from bergamill.errors import UserError
from bergamill.nmt.models.marian_options import is_early_pre_norm, unsupported_option
from bergamill.nmt.models.npz import StoredModel
from bergamill.pretrained.model_folder import Folder, content
from bergamill.vocab.pieces import Vocabs

_METRICS = ("chrf", "ce-mean-words", "bleu-detok", "perplexity")
_BEST_CHECKPOINTS = [f"{stem}model.npz.best-{metric}.npz" for stem in ("final.", "") for metric in _METRICS]
_LAST_CHECKPOINT = "model.npz"


def _model_names(pair: str, prefers_last: bool) -> list[str]:
    """Return the names that the model's file may have, the one to prefer first."""
    checkpoints = [_LAST_CHECKPOINT, *_BEST_CHECKPOINTS] if prefers_last else [*_BEST_CHECKPOINTS, _LAST_CHECKPOINT]
    released = [f"model.{pair}.intgemm.alphas.bin", f"model.{pair}.intgemm8.bin", "model.*.bin"]
    return [*checkpoints, *released, "*.best-perplexity.npz", "*.npz"]


def _check_config(model: StoredModel, name: str) -> None:
    """Raise if Marian trained the model with an option that we do not implement."""
    is_our_own = bool(model.vocab_sums)
    if not is_our_own and (option := unsupported_option(model)):
        raise UserError(
            f"{name} was trained with `{option}`, which Bergamill does not support. Give a transformer or a shallow"
            " s2s model, or take the model out of the config so that one is trained."
        )
    if is_early_pre_norm(model):
        raise UserError(
            f"{name} is a pre-norm transformer from a Marian before 1.11, whose attention differs from today's. It"
            " would give nonsense here. Give a post-norm model, or one from a later Marian."
        )


def _languages_in_name(source: Source) -> list[str]:
    """Return the two languages in a released model's file name, or none for another name."""
    match = re.search(r"model\.([a-z]{2})([a-z]{2})\.intgemm[^/]*$", source.name)
    return list(match.groups()) if match else []


def read_model(folder: Folder, pair: str = "", prefers_last: bool = False) -> tuple[StoredModel, Source]:
    """Return the folder's model with float32 weights, and the file that it came from.

    `pair` is the languages as a released file's name has them, such as `ende`.
    """
    source = folder.model or folder.find(_model_names(pair, prefers_last))
    if source is None:
        raise UserError(
            f"{folder.name} has no model.npz, {_BEST_CHECKPOINTS[0]} or model.*.bin. Name the model's file. For a"
            " model in Hugging Face's own format, give its name as url, and set `type: huggingface`."
        )
    data = content(source)
    try:
        is_npz = data.startswith(b"PK")
        model = StoredModel.parse(io.BytesIO(data)) if is_npz else float_model(data)
        _check_config(model, source.name)
        model.shape  # noqa: B018 (reading it checks it)
    except (ValueError, KeyError, AttributeError, struct.error, EOFError, zipfile.BadZipFile, yaml.YAMLError) as error:
        raise UserError(f"{source.name} is no Marian model, or is damaged ({error}). Copy it again.") from error
    if not all(weight.dtype.kind == "f" and np.isfinite(weight).all() for weight in model.weights.values()):
        raise UserError(f"{source.name} has weights that are not finite numbers. Give another checkpoint.")
    weights = {name: weight.astype(np.float32) for name, weight in model.weights.items()}
    return replace(model, weights=weights, languages=model.languages or _languages_in_name(source)), source


def check_sums(folder: Folder, model: Source, vocabs: Vocabs, shortlist: NamedContent | None = None) -> None:
    """Raise if the model is an export's, and its files are not those that the export's registry lists."""
    registry = folder.registry_of(model)
    if registry:
        named_vocabs = [NamedContent(f"The vocabulary of {model.name}", vocab.proto) for vocab in vocabs]
        registry.check(NamedContent(model.name, content(model)), named_vocabs, shortlist)
