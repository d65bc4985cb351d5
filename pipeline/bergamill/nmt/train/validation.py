"""Score a model on the dev set while it trains."""

from collections.abc import Sequence

import torch

from bergamill.config.options import Decoding
from bergamill.config.settings import TrainSettings
from bergamill.nmt.batches import Example, make_batches
from bergamill.nmt.decode.search import search
from bergamill.nmt.models.loss import log_probabilities
from bergamill.nmt.models.model import Model
from bergamill.nmt.runtime import autocast
from bergamill.text.metrics import corpus_scores
from bergamill.text.position import position
from bergamill.text.streams import Row
from bergamill.vocab.pieces import Vocabs

# For each source piece of a hypothesis: transformer-big's keys, values and logits take about a fifth of this.
_GPU_BYTES_A_PIECE = 500_000


def named_scores(
    cross_entropy: float, translations: list[str], references: list[str], language: str
) -> dict[str, float]:
    """Return a validation's scores under Marian's names for them."""
    scores = corpus_scores(translations, references, language, ("bleu", "chrf"))
    position.score = f"chrF {scores['chrf'].value:.1f}"
    return {"ce-mean-words": cross_entropy, "chrf": scores["chrf"].value, "bleu-detok": scores["bleu"].value}


def selection_score(scores: dict[str, float], metric: str) -> float:
    """Return the metric that chooses the best model, with its sign set so that higher is better."""
    return -scores[metric] if metric == "ce-mean-words" else scores[metric]


class Validator:
    """Holds the dev set in pieces, and gives a model's cross-entropy, chrF and BLEU on it."""

    def __init__(self, pairs: Sequence[Row], vocabs: Vocabs, settings: TrainSettings) -> None:
        self._vocabs = vocabs
        self._options = settings.options
        self._metric = settings.best_model
        self._language = ""
        if settings.pair:
            self._language = settings.pair.src if settings.backward else settings.pair.trg
        self.references = [trg for _, trg in pairs]
        self.sources = vocabs.src.encode([src for src, _ in pairs])
        examples = list(map(Example, self.sources, vocabs.trg.encode(self.references)))
        self._batches = [batch for _, batch in make_batches(examples, self._options.mini_batch_words)]

    def translate(self, model: Model) -> list[str]:
        """Return the model's translations of the dev set."""
        options = self._options
        device = model.output.bias.device
        pieces = options.mini_batch_words
        if device.type == "cuda":
            # A step takes a GPU about as long for a thousand hypotheses as for ten.
            pieces = max(pieces, torch.cuda.get_device_properties(device).total_memory // _GPU_BYTES_A_PIECE)
        decoding = Decoding(beam_size=options.beam_size, mini_batch_words=max(1, pieces // options.beam_size))
        with autocast(device, options.precision):
            found = search([model], self.sources, decoding)
        return [self._vocabs.trg.decode(best) for best, *_ in found]

    def scores(self, model: Model) -> dict[str, float]:
        with autocast(model.output.bias.device, self._options.precision):
            sums = [log_probabilities(model, batch).sum() for batch in self._batches]
        total = sum(torch.stack(sums).tolist())
        cross_entropy = -total / sum(batch.pieces for batch in self._batches)
        return named_scores(cross_entropy, self.translate(model), self.references, self._language)

    def selection_score(self, scores: dict[str, float]) -> float:
        return selection_score(scores, self._metric)
