"""Decode with one transformer in CTranslate2, without starting torch."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import ctranslate2

from bergamill.config.options import Decoding
from bergamill.nmt.batches import group_by_length
from bergamill.nmt.npz import StoredModel
from bergamill.nmt.positions import position_table
from bergamill.text.atomic import write_text
from bergamill.toolchain.devices import missing_gpu
from bergamill.vocab.pieces import EOS, UNK, Vocabs

_SPECIAL = {EOS: "</s>", UNK: "<unk>"}
_POSITIONS = 8192


def _token(piece: int) -> str:
    """Pieces go by their ids, which need no escaping in a vocabulary file."""
    return _SPECIAL.get(piece) or str(piece)


class Translator:
    def __init__(self, model: StoredModel, vocabs: Vocabs, options: Decoding, threads: int, gpus: int) -> None:
        if (found := ctranslate2.get_cuda_device_count() if gpus else 0) < gpus:
            raise missing_gpu(gpus, found, "CTranslate2")
        self._options = options
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            # CTranslate2's own position signal is not Marian's, and would cost quality without a word.
            positions = {"Wpos": position_table(_POSITIONS, model.shape.dim_emb)}
            StoredModel(model.weights | positions, model.config).write(folder / "model.npz", vocabs)
            vocab_files = [folder / "src.yml", folder / "trg.yml"]
            for path, vocab in zip(vocab_files, vocabs, strict=True):
                write_text(path, "".join(f"{_token(piece)}: {piece}\n" for piece in range(len(vocab))))
            ctranslate2.converters.MarianConverter(folder / "model.npz", vocab_files).convert(str(folder / "converted"))
            device = "cuda" if gpus else "cpu"
            half = options.precision == "mixed" and "float16" in ctranslate2.get_supported_compute_types(device)
            self._translator = ctranslate2.Translator(
                str(folder / "converted"), device, compute_type="float16" if half else "float32", intra_threads=threads
            )

    def __call__(self, sources: Sequence[list[int]]) -> list[list[list[int]]]:
        """For each source, in order, its translations from best to worst."""
        options = self._options
        results: list[list[list[int]]] = [[] for _ in sources]
        for group in group_by_length([(len(source),) for source in sources], options.mini_batch_words):
            found = self._translator.translate_batch(
                [[_token(piece) for piece in sources[index][:-1]] for index in group],
                beam_size=options.beam_size,
                num_hypotheses=options.beam_size,
                length_penalty=options.normalize,
                disable_unk=True,
                max_input_length=0,
                max_decoding_length=options.output_limit(len(sources[group[-1]])),
            )
            for index, result in zip(group, found, strict=True):
                results[index] = [[int(token) for token in tokens if token.isdigit()] for tokens in result.hypotheses]
        return results
