"""A multilingual sentence encoder, such as LaBSE, for scoring pairs and for aligning documents."""

import importlib.util
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from bergamill.config.datasets import Places
from bergamill.config.settings import ScorerSettings
from bergamill.errors import UserError
from bergamill.text.atomic import read_json, write_json
from bergamill.text.streams import Row, batched, count_lines, read_rows, write_lines
from bergamill.text.tally import with_progress
from bergamill.toolchain.model_hub import model_folder

USUAL_ENCODER = "sentence-transformers/LaBSE"
# A model's page often has the same weights in several formats.
_FILES = ["*.json", "*.model", "*.txt", "*.safetensors"]


def encoder_folder(name: str, places: Places, offline: bool = False) -> Path:
    """Return the folder that `name` is, or else fetch the encoder from the Hub."""
    if not importlib.util.find_spec("sentence_transformers"):
        raise UserError(
            "A sentence encoder needs sentence-transformers. In Bergamill's folder: pip install '.[huggingface]'"
        )
    folder = model_folder(name, places, offline, _FILES)
    if not (folder / "modules.json").exists():
        raise UserError(f"{name} is no sentence encoder: it has no modules.json. Name one such as {USUAL_ENCODER}.")
    return folder


class Encoder:
    """Turns sentences of any language that it knows into vectors. None of the model's own code runs."""

    def __init__(self, folder: Path, device: str | None = None) -> None:
        """Without a `device`, it takes a GPU if there is one."""
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        from bergamill.toolchain.processor import bfloat16_is_faster

        disable_progress_bar()
        try:
            self._model = SentenceTransformer(str(folder), device=device, local_files_only=True)
        except Exception as error:  # transformers and its formats raise many kinds
            cause = str(error).partition("\n")[0][:200]
            raise UserError(
                f"{folder} does not load as a sentence encoder: {cause} Name one such as {USUAL_ENCODER}."
            ) from error
        if self._model.device.type == "cuda":
            self._model.to(torch.float16)
        elif self._model.device.type == "cpu" and bfloat16_is_faster():
            self._model.to(torch.bfloat16)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Return [texts, width]: vectors of length 1."""
        vectors = self._model.encode(list(texts), show_progress_bar=False).astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def score(self, pairs: Sequence[Row]) -> list[float]:
        """Return the cosine of each pair's sides, or 0 if it is negative."""
        sources, targets = (self.encode(side) for side in zip(*pairs, strict=True))
        return (sources * targets).sum(1).clip(0, 1).tolist()


def find_model(*, settings: ScorerSettings, places: Places, scorer: Path) -> None:
    """Fetch the encoder, and record its name in `scorer`."""
    name = settings.model or USUAL_ENCODER
    encoder_folder(name, places)
    write_json(scorer, {"model": name})


def score(*, places: Places, shard: Path, scorer: Path, scores: Path, threads: int = 1, gpus: int = 0) -> None:
    """Write a score for each pair of a shard, with the encoder that `find_model` recorded."""
    import torch

    torch.set_num_threads(threads)
    encoder = Encoder(encoder_folder(read_json(scorer)["model"], places, offline=True), "cuda" if gpus else "cpu")
    values = chain.from_iterable(map(encoder.score, batched(read_rows(shard), 2000)))
    write_lines(scores, (f"{value:.4f}" for value in with_progress(values, count_lines(shard))))
