"""A multilingual sentence encoder, such as LaBSE, for scoring pairs and for aligning documents."""

import importlib.util
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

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
_BATCH_SIZE = 32
# The last two layers serve the sentence's vector, and know less of each piece.
_PIECE_LAYER = -3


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


def _unit(tensor: Any) -> np.ndarray:
    vectors = tensor.float().cpu().numpy()
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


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
        return _unit(
            self._model.encode(list(texts), batch_size=_BATCH_SIZE, show_progress_bar=False, convert_to_tensor=True)
        )

    def encode_pieces(self, texts: Sequence[str]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yield, in any order, each text's index, its vector, and [pieces, width] for its pieces. All have length 1."""
        import torch
        from sentence_transformers.util import batch_to_device

        self._model[0].auto_model.config.output_hidden_states = True
        by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        for batch in batched(by_length, _BATCH_SIZE):
            features = self._model.preprocess([texts[index] for index in batch])
            with torch.inference_mode():
                output = self._model(batch_to_device(features, self._model.device))
            sentences = _unit(output["sentence_embedding"])
            pieces = _unit(output["all_layer_embeddings"][_PIECE_LAYER])
            for index, sentence, own, mask in zip(
                batch, sentences, pieces, output["attention_mask"].cpu(), strict=True
            ):
                # The first and the last piece are the tokenizer's own.
                own = own[mask.bool().numpy()]
                yield index, sentence, own[1:-1] if len(own) > 2 else own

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
