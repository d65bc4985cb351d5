"""Translate and score with a converted Hugging Face model."""

from collections.abc import Sequence
from pathlib import Path

from bergamill.config.huggingface import HuggingFaceRecord
from bergamill.config.options import Decoding
from bergamill.nmt.batches import in_batches
from bergamill.nmt.decode.ctranslate import open_translator, search_options
from bergamill.nmt.decode.huggingface_pieces import Pieces
from bergamill.nmt.models.pretrained_folder import CONVERTED
from bergamill.text.streams import Row


class HuggingFaceTranslator:
    """Runs a pretrained model's folder in CTranslate2, with the model's own tokenizer."""

    def __init__(self, folder: Path, options: Decoding, threads: int, gpus: int) -> None:
        self._record = HuggingFaceRecord.read(folder)
        self._options = options
        self._pieces = Pieces(folder, self._record)
        self._tokens = self._pieces.tokenizer.convert_ids_to_tokens
        # T5 and its kin overflow float16.
        self._translator = open_translator(folder / CONVERTED, options, threads, gpus, half="bfloat16")

    def _text(self, tokens: list[str]) -> str:
        return self._pieces.text(self._pieces.tokenizer.convert_tokens_to_ids(tokens[len(self._pieces.start) :]))

    def __call__(self, texts: Sequence[str]) -> list[list[str]]:
        """Return each text's translations, best first. A text past max-length gets none."""
        limit = self._options.max_length * self._record.stretch
        tokenized = {text: self._tokens(self._pieces.source(text)) for text in texts}
        short = {text: tokens for text, tokens in tokenized.items() if len(tokens) <= limit}
        translations = in_batches(self._translate_batch, list(short.values()), self._options.mini_batch_words)
        found = dict(zip(short, translations, strict=True))
        return [found.get(text, []) for text in texts]

    def _translate_batch(self, sources: list[list[str]]) -> list[list[str]]:
        starts = [self._tokens(self._pieces.start)] * len(sources) if self._pieces.start else None
        longest = round(self._record.length_ratio * max(map(len, sources)))
        results = self._translator.translate_batch(sources, starts, **search_options(self._options, longest))
        return [list(map(self._text, each.hypotheses)) for each in results]

    def log_probabilities(self, pairs: Sequence[Row]) -> list[float]:
        """Return the log-probability per token of each pair's second text, given its first."""
        sources = [self._tokens(self._pieces.source(given)) for given, _ in pairs]
        targets = [self._tokens(self._pieces.target(scored)) for _, scored in pairs]
        results = self._translator.score_batch(
            sources, targets, max_batch_size=2000, batch_type="tokens", max_input_length=250
        )
        return [sum(each.log_probs) / len(each.log_probs) for each in results]
