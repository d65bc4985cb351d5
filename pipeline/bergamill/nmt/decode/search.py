"""Batched beam search over one model or an ensemble."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bergamill.config.options import Decoding
from bergamill.nmt.batches import in_batches, pad
from bergamill.nmt.models.model import Model, State
from bergamill.vocab.pieces import EOS, UNK

_GROUP_SIZE = 32


class Hypothesis(NamedTuple):
    score: float  # log-probability, normalised for length
    ids: list[int]  # without EOS


def _next_scores(models: Sequence[Model], states: list[State], previous: Tensor | None) -> Tensor:
    """Return the mean of the models' log-probabilities for the next piece: [hypotheses, vocabulary]."""
    per_model = [
        model.output(model.step(previous, state)).float().log_softmax(-1)
        for model, state in zip(models, states, strict=True)
    ]
    scores = per_model[0] if len(per_model) == 1 else torch.stack(per_model).mean(0)
    scores[:, UNK] = -math.inf
    if previous is None:
        scores[:, EOS] = -math.inf
    return scores


def _top(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return what `topk` does for [rows, columns]. A CPU is far faster if it first finds the best groups of columns."""
    rows, columns = scores.shape
    groups = columns // math.gcd(columns, _GROUP_SIZE)
    if not scores.is_cpu or groups < count:
        return scores.topk(min(count, columns))
    best_groups = scores.view(rows, -1, groups).amax(1).topk(count).indices
    members = (best_groups[:, None] + torch.arange(0, columns, groups)[:, None]).flatten(1)
    top, places = scores.gather(1, members).topk(count)
    return top, members.gather(1, places)


def _sample_top_k(scores: Tensor, beam_size: int, count: int, temperature: float) -> tuple[Tensor, Tensor]:
    """Go on with each hypothesis of [sentences, hypotheses, vocabulary] by a draw from its `count` likeliest pieces.

    Return what `_top` does for each sentence. At the start, its one hypothesis makes the draws of the whole beam.
    """
    sentences, width, size = scores.shape
    top, pieces = (
        each.view(sentences, width, -1).expand(-1, beam_size, -1) for each in _top(scores.flatten(0, 1), count)
    )
    # The largest of log-probabilities with Gumbel noise is a sample from them.
    drawn = (top / temperature - top.new_empty(top.shape).exponential_().log()).argmax(-1, keepdim=True)
    indices = pieces.gather(-1, drawn)[..., 0] + size * torch.arange(width, device=scores.device)
    totals, order = top.gather(-1, drawn)[..., 0].sort(descending=True)
    return totals, indices.gather(-1, order)


@torch.no_grad()
def search_batch(
    models: Sequence[Model], sources: Sequence[list[int]], options: Decoding, temperature: float = 1
) -> list[list[Hypothesis]]:
    """Return each source's hypotheses, best first. The `temperature` is that of `output-sampling`.

    A finished hypothesis keeps its place in the beam, and a finished sentence leaves the batch. The beams are kept on
    the host, which so waits for a GPU once in a step.
    """

    def on_device(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(models[0].output.bias.device, non_blocking=True)

    src, src_mask = map(on_device, pad(sources))
    states = [model.start(src, src_mask) for model in models]
    finished: list[list[Hypothesis]] = [[] for _ in sources]

    # These have a row for each sentence that is still being searched.
    sentences = np.arange(len(sources))
    limits = np.array([options.output_limit(len(source)) for source in sources])
    open_places = np.full(len(sources), options.beam_size)
    totals = np.zeros((len(sources), 1), np.float32)  # [sentences, beam]
    prefixes = np.zeros((len(sources), 0), np.int64)  # [sentences * beam, length]
    while len(sentences):
        count, width = totals.shape
        length = prefixes.shape[1]
        previous = on_device(prefixes[:, -1].copy()) if length else None
        scores = _next_scores(models, states, previous).view(count, width, -1)
        # At its length limit, a hypothesis can only end.
        at_limit = np.flatnonzero(limits <= length)
        if len(at_limit):
            scores[:, :, EOS + 1 :].index_fill_(0, on_device(at_limit), -math.inf)
        candidates = scores.add_(on_device(totals)[..., None])
        if options.output_sampling:
            top, indices = _sample_top_k(candidates, options.beam_size, options.output_sampling[1], temperature)
        else:
            top, indices = _top(candidates.flatten(1), options.beam_size)
        totals = top.cpu().numpy()
        places, pieces = np.divmod(indices.cpu().numpy(), scores.size(2))
        parents = places + width * np.arange(count)[:, None]
        totals[np.arange(totals.shape[1]) >= open_places[:, None]] = -math.inf

        ended = (pieces == EOS) & np.isfinite(totals)
        for sentence, total, ids in zip(
            sentences[ended.nonzero()[0]].tolist(),
            totals[ended].tolist(),
            prefixes[parents[ended]].tolist(),
            strict=True,
        ):
            finished[sentence].append(Hypothesis(total / (length + 1) ** options.normalize, ids))
        open_places = open_places - ended.sum(1)
        totals[ended] = -math.inf

        live = np.flatnonzero(np.isfinite(totals).any(1))
        sentences = sentences[live]
        limits = limits[live]
        open_places = open_places[live]
        totals = totals[live]
        rows = parents[live].flatten()
        prefixes = np.column_stack([prefixes[rows], pieces[live].flatten()])
        for state in states:
            # A greedy search mostly keeps every row where it is.
            if not np.array_equal(rows, np.arange(count * width)):
                state.keep_hypotheses(on_device(rows))
            if len(live) < count:
                state.keep_sentences(on_device(live))
    return [sorted(hypotheses, key=lambda hypothesis: -hypothesis.score) for hypotheses in finished]


def search(models: Sequence[Model], sources: Sequence[list[int]], options: Decoding) -> list[list[list[int]]]:
    """Return, for each source in order, its translations from best to worst."""
    found = in_batches(partial(search_batch, models, options=options), sources, options.mini_batch_words)
    return [[hypothesis.ids for hypothesis in hypotheses] for hypotheses in found]
