"""Decode with one transformer in CTranslate2, without starting torch."""

import ctypes
import math
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import ctranslate2

from bergamill.config.options import Decoding
from bergamill.errors import UserError
from bergamill.nmt.batches import in_batches, is_out_of_memory
from bergamill.nmt.models.marian_options import architecture_of
from bergamill.nmt.models.npz import StoredModel, marian_config
from bergamill.nmt.models.positions import position_table
from bergamill.text.atomic import write_text
from bergamill.toolchain.imports import deferred_imports
from bergamill.vocab.pieces import EOS, UNK, Vocabs

_SPECIAL = {EOS: "</s>", UNK: "<unk>"}
_POSITIONS = 8192
# A CPU is fastest with batches that stay in its cache.
_CACHED_HYPOTHESIS_PIECES = 2000


def _token(piece: int) -> str:
    """Return a piece's name in CTranslate2: its id, which needs no escaping in a vocabulary file."""
    return _SPECIAL.get(piece) or str(piece)


def _piece_ids(tokens: list[str]) -> list[int]:
    return [int(token) for token in tokens if token.isdigit()]


class GpuUnusableError(UserError):
    """CTranslate2 cannot compute on the job's GPU, which PyTorch may well be able to."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"CTranslate2 cannot use the GPU: {cause}. It needs CUDA 12's cuBLAS, whichever CUDA PyTorch has:"
            " pip install nvidia-cublas-cu12."
        )


def _load_cublas_from_pip() -> None:
    """Load CUDA 12's cuBLAS if pip has installed it. CTranslate2 asks for it by name, and does not look there."""
    with suppress(metadata.PackageNotFoundError, OSError):
        files = {file.name: file for file in metadata.files("nvidia-cublas-cu12") or []}
        for name in ("libcublasLt.so.12", "libcublas.so.12"):
            if name in files:
                ctypes.CDLL(str(files[name].locate()))


def _load(folder: Path, device: str, precision: str, threads: int, workers: int = 1) -> Any:
    if precision not in ctranslate2.get_supported_compute_types(device):
        precision = "float32"
    ctranslate2.set_random_seed(1)
    return ctranslate2.Translator(
        str(folder), device, compute_type=precision, intra_threads=threads, inter_threads=workers
    )


def open_translator(
    folder: Path, options: Decoding, threads: int, gpus: int, half: str = "float16", workers: int = 1
) -> Any:
    """Load a converted model. `half` is the 16-bit type that mixed precision means on a GPU.

    On a CPU, `workers` batches are translated side by side, with `threads` threads each.
    """
    is_mixed = options.precision == "mixed"
    if not gpus:
        return _load(folder, "cpu", "int8" if is_mixed else options.precision, threads, workers)
    if ctranslate2.get_cuda_device_count() < gpus:
        raise GpuUnusableError("it sees none")
    _load_cublas_from_pip()
    try:
        translator = _load(folder, "cuda", half if is_mixed else options.precision, threads)
        # A model loads without cuBLAS, which is first missed at a product.
        translator.translate_batch([[_SPECIAL[UNK]]], max_decoding_length=2)
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise
        raise GpuUnusableError(str(error).rstrip(".")) from error
    return translator


def search_options(options: Decoding, longest: int) -> dict[str, Any]:
    """Return the arguments of `translate_batch`, for sources of at most `longest` pieces."""
    return {
        "beam_size": options.beam_size,
        "num_hypotheses": options.beam_size,
        "sampling_topk": options.output_sampling[1] if options.output_sampling else 1,
        "length_penalty": options.normalize,
        "disable_unk": True,
        "max_input_length": 0,
        "max_decoding_length": options.output_limit(longest),
    }


def convert(model: StoredModel, vocabs: Vocabs, folder: Path) -> Path:
    """Convert a Marian transformer inside `folder`, and return the folder that CTranslate2 loads."""
    # CTranslate2's own position signal is not Marian's, and would cost quality without a word.
    positions = {"Wpos": position_table(_POSITIONS, model.shape.dim_emb)}
    config = marian_config(architecture_of(model), vocabs)
    StoredModel(model.weights | positions, config).write(folder / "model.npz", vocabs)
    vocab_files = [folder / "src.yml", folder / "trg.yml"]
    for path, vocab in zip(vocab_files, vocabs, strict=True):
        write_text(path, "".join(f"{_token(piece)}: {piece}\n" for piece in range(len(vocab))))
    # All converters load together, and the one for Hugging Face's models would take seconds.
    with deferred_imports("transformers"):
        from ctranslate2.converters import MarianConverter

    converter = MarianConverter(folder / "model.npz", vocab_files)
    return Path(converter.convert(str(folder / "converted")))


class Translator:
    """Beam search over piece ids with one transformer."""

    def __init__(self, model: StoredModel, vocabs: Vocabs, options: Decoding, threads: int, gpus: int) -> None:
        self._options = options
        self._on_gpu = gpus > 0
        self._cached_pieces = threads * _CACHED_HYPOTHESIS_PIECES // options.beam_size
        # A small model's products are too short for threads to share. But workers would draw samples in no fixed order.
        self._workers = 1 if self._on_gpu or options.output_sampling else threads
        with tempfile.TemporaryDirectory() as scratch:
            folder = convert(model, vocabs, Path(scratch))
            self._translator = open_translator(folder, options, threads // self._workers, gpus, workers=self._workers)

    def _translate_batch(self, sources: Sequence[list[int]]) -> list[list[list[int]]]:
        tokens = [[_token(piece) for piece in source[:-1]] for source in sources]
        search = search_options(self._options, max(map(len, sources)))
        sources_per_worker = math.ceil(len(sources) / self._workers)
        found = self._translator.translate_batch(tokens, max_batch_size=sources_per_worker, **search)
        return [list(map(_piece_ids, result.hypotheses)) for result in found]

    def __call__(self, sources: Sequence[list[int]]) -> list[list[list[int]]]:
        """Return, for each source in order, its translations from best to worst."""
        if self._on_gpu:
            return in_batches(self._translate_batch, sources, self._options.mini_batch_words)
        max_pieces = min(self._options.mini_batch_words, self._cached_pieces)
        # A batch has one limit on its output's length, so batches of one length give each source its own.
        return in_batches(self._translate_batch, sources, max_pieces, one_length=True)
