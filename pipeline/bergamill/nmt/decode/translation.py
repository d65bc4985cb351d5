"""Translate text with float models: for evaluation, back-translation and distillation."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from bergamill.config.settings import DecodeSettings
from bergamill.nmt.models.npz import StoredModel
from bergamill.nmt.models.pretrained_folder import load_vocabs, source_prefix, weights_file
from bergamill.text.metrics import closest_by_chrf
from bergamill.text.parallel import ordered_map
from bergamill.text.resumable import ResumableOutput
from bergamill.text.streams import Row, batched, count_lines, read_rows
from bergamill.text.tally import progress, with_progress
from bergamill.vocab.pieces import Vocabs

log = logging.getLogger(__name__)
# Both give, for each source, its translations from best to worst.
Search = Callable[[Sequence[list[int]]], list[list[list[int]]]]
Translate = Callable[[Sequence[str]], list[list[str]]]
# The processes that pick by chrF, so that a GPU need not wait for it.
GPU_PICKERS = 2


def _torch_search(paths: list[Path], vocabs: Vocabs, settings: DecodeSettings, threads: int, gpus: int) -> Search:
    # Imported here, because torch takes seconds to start and CTranslate2 does without it.
    from bergamill.nmt import runtime
    from bergamill.nmt.decode.search import search
    from bergamill.nmt.models.transformer import Transformer
    from bergamill.nmt.models.weights import load_model

    options = settings.options
    device = runtime.prepare(threads, gpus)
    models = [load_model(path, vocabs).to(device) for path in paths]
    for model in models:
        if settings.decoder == "marian" and isinstance(model, Transformer) and model.repeat_marians_fault():
            log.warning(
                "The teacher is a pre-norm transformer, and `teacher-decoder: marian` repeats a fault of Marian's"
                " decoder that makes such a model translate worse. To run it as it was trained, set ctranslate2."
            )

    def search_sources(sources: Sequence[list[int]]) -> list[list[list[int]]]:
        with runtime.autocast(device, options.precision):
            return search(models, sources, options)

    return search_sources


def _open_search(paths: list[Path], vocabs: Vocabs, settings: DecodeSettings, threads: int, gpus: int) -> Search:
    """Return CTranslate2's search where it can run the model and is wanted, and otherwise our own."""
    if settings.decoder == "ctranslate2" and len(paths) == 1:
        stored = StoredModel.read(paths[0], vocabs)
        if stored.shape.type == "transformer" and stored.shape.transformer_decoder_autoreg == "self-attention":
            from bergamill.nmt.decode.ctranslate import GpuUnusableError, Translator

            try:
                return Translator(stored, vocabs, settings.options, threads, gpus)
            except GpuUnusableError as error:
                log.warning("%s Until then, PyTorch translates, which is slower.", error)
    return _torch_search(paths, vocabs, settings, threads, gpus)


class TextTranslator:
    """Translates text with one Marian model, or an ensemble of them."""

    def __init__(
        self, models: list[Path], vocabs: list[Path], settings: DecodeSettings, threads: int = 1, gpus: int = 0
    ) -> None:
        self._vocabs = load_vocabs(vocabs, settings.origin, settings.backward)
        self._max_length = settings.options.max_length
        prefix = source_prefix(models[0], settings.origin)
        self._prefix = self._vocabs.src.prefix_ids(prefix) if prefix else []
        weights = [weights_file(model, settings.origin) for model in models]
        self._search = _open_search(weights, self._vocabs, settings, threads, gpus)

    def __call__(self, texts: Sequence[str]) -> list[list[str]]:
        """Return each text's translations, best first.

        A text past max-length gets none, because translating its start alone would make a pair whose sides differ.
        """
        distinct = list(dict.fromkeys(texts))
        sources = dict(zip(distinct, self._vocabs.src.encode(distinct), strict=True))
        short = {text: ids for text, ids in sources.items() if 1 < len(ids) <= self._max_length}
        hypotheses = self._search([self._prefix + ids for ids in short.values()])
        found = dict(zip(short, hypotheses, strict=True))
        return [[self._vocabs.trg.decode(ids) for ids in found.get(text, [])] for text in texts]


def open_translator(
    models: list[Path], vocabs: list[Path], settings: DecodeSettings, threads: int, gpus: int
) -> Translate:
    """Load Marian models, a Hugging Face model or a language model, and return the function that translates."""
    if settings.origin.kind == "openai":
        from bergamill.llm.translation import LanguageModel

        return LanguageModel(models[0], settings.server)
    if settings.origin.kind == "huggingface":
        from bergamill.nmt.decode.huggingface import HuggingFaceTranslator

        return HuggingFaceTranslator(models[0], settings.options, threads, gpus)
    return TextTranslator(models, vocabs, settings, threads, gpus)


def _pick_translations(window: list[tuple[Row, list[str]]]) -> list[Row]:
    picked: list[Row] = []
    for (text, *reference), found in window:
        candidates = [candidate for candidate in found if candidate]
        if not candidates:
            picked.append((text, ""))
        elif reference:
            picked.append((text, closest_by_chrf(candidates, reference[0])))
        else:
            picked.append((text, candidates[0]))
    return picked


def translate_rows(
    rows: Iterable[Row], translate: Translate, window_lines: int = 10_000, pickers: int = 1
) -> Iterator[Row]:
    """Yield each row's text with its translation, which is empty if there is none.

    Where the row has a reference, the translation is the candidate that is closest to it. Several `pickers` are
    processes that choose it while the next windows are translated.
    """
    translated = (
        list(zip(window, translate([row[0] for row in window]), strict=True)) for window in batched(rows, window_lines)
    )
    for picked in ordered_map(_pick_translations, translated, pickers):
        yield from picked


def run(
    *,
    settings: DecodeSettings,
    models: list[Path],
    vocabs: list[Path],
    shard: Path,
    translated: Path,
    threads: int = 1,
    gpus: int = 0,
) -> None:
    """Translate a shard, and write pairs in the run's direction, also when the model is the backward one.

    The lines that a killed job had translated are not translated again.
    """
    if settings.origin.kind == "openai":
        from bergamill.llm.translation import LanguageModel, translate_shard

        translate_shard(LanguageModel(models[0], settings.server), shard, translated, settings.backward)
        return
    translate = open_translator(models, vocabs, settings, threads, gpus)
    window_lines = settings.options.maxi_batch
    output = ResumableOutput(translated)
    done = output.finished_lines
    if done:
        progress.info("Resuming from line %d.", done + 1)
    pairs = translate_rows(islice(read_rows(shard), done, None), translate, window_lines, GPU_PICKERS if gpus else 1)
    if settings.backward:
        pairs = ((translation, text) for text, translation in pairs)
    for window in batched(with_progress(pairs, count_lines(shard) - done, burst=window_lines), window_lines):
        output.append(window)
    output.finish()
