"""The training loss: label-smoothed cross-entropy, and guidance for attention."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bergamill.config.options import Training
from bergamill.nmt.batches import Batch
from bergamill.nmt.models.embedding import embed_source, table_rows
from bergamill.nmt.models.kernels import round_input
from bergamill.nmt.models.layouts import Rows
from bergamill.nmt.models.model import Model
from bergamill.nmt.models.packed_layout import PackedLayout
from bergamill.nmt.models.packed_pairs import PackedPairs, pack
from bergamill.nmt.models.transfer import to_device, to_tensors
from bergamill.nmt.models.transformer import Transformer

_NEIGHBOUR_HEADS = 2


def _guidance_loss(weights: Tensor, shares: Tensor) -> Tensor:
    return -((weights + 1e-6).log() * shares).sum()


def neighbour_loss(queries: Tensor, keys: Tensor, heads: int, pairs: PackedPairs, layout: PackedLayout) -> Tensor:
    """Return the loss of source attention in which head n is to look n + 1 pieces back.

    To copy, a decoder must find the source piece that comes after those that it has just written. So each source piece
    has to know the ones before it, which a model takes thousands of updates to discover by itself.
    """
    rows = torch.arange(len(queries), device=queries.device)
    distances = rows[1 : heads + 1]
    has_neighbour = pairs.src_positions[:, None] >= distances
    key_rows = rows[:, None] - distances * has_neighbour
    return _guidance_loss(layout.attention_at(queries, keys, False, rows, key_rows), has_neighbour)


def alignment_loss(queries: Tensor, keys: Tensor, pairs: PackedPairs, layout: PackedLayout) -> Tensor:
    """Return the loss of one head of attention to the source, which is to follow the links."""
    weights = layout.attention_at(queries, keys, True, pairs.link_trg, pairs.link_src[:, None])
    return _guidance_loss(weights[:, 0], pairs.link_shares)


def sample_outputs(pieces: np.ndarray, size: int, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted ids of these pieces and of a sample of all others, and what to add to each one's logit.

    A drawn piece stands for those that are left out, so the softmax's sum is right on average.
    """
    is_taken = np.zeros(size, bool)
    is_taken[pieces] = True
    others = np.flatnonzero(~is_taken)
    # Products then come in few shapes.
    samples += -(size - len(others) + samples) % 128
    drawn = others[torch.randperm(len(others))[:samples].numpy()]
    is_taken[drawn] = True
    offsets = np.zeros(size, np.float32)
    offsets[drawn] = np.log(max(1, len(others) / samples))
    return np.flatnonzero(is_taken), offsets[is_taken]


@dataclass(frozen=True)
class TrainingLoss:
    """A model's loss, in two halves: `prepare` works on the host, and the call on the model's device."""

    model: Model
    options: Training
    layout: type[PackedLayout]
    # Of matrix products.
    dtype: torch.dtype = torch.float32
    # The scales of 8-bit inputs. While there are none, nothing is rounded.
    alphas: dict[str, float] = field(default_factory=dict)

    @property
    def goes_by_rows(self) -> bool:
        return self.layout.goes_by_rows and isinstance(self.model, Transformer)

    def prepare(self, batches: Sequence[Batch]) -> PackedPairs:
        # Piece ids can be compared only within a joint vocabulary.
        copied_weight = self.options.copied_piece_weight if self.model.architecture.joint else 1
        return pack(batches, copied_weight, coarse=self.goes_by_rows)

    def __call__(self, pairs: PackedPairs) -> Tensor:
        """Return the loss, summed over the pairs."""
        model = self.model
        if not isinstance(model, Transformer):
            return self._cross_entropy(self._padded_forward(pairs), pairs)
        options = self.options
        layout = self.layout(model, pairs, self.dtype, self.alphas)
        embedded = embed_source(pairs.source_pieces(), model.src_embeddings)
        hidden, queries, keys = model.decode(pairs.previous_pieces(), model.encode(embedded, layout), layout)
        loss = self._cross_entropy(hidden, pairs)
        if options.guided_alignment_weight:
            loss = loss + options.guided_alignment_weight * alignment_loss(queries, keys, pairs, layout)
        if options.guided_neighbour_weight:
            # The first heads of the first encoder layer, with nothing dropped.
            heads = min(_NEIGHBOUR_HEADS, layout.heads)
            block = model.encoder[0].attention
            x = block.norm.before(Rows(embedded, embedded), layout).exact
            queries = layout.project_partly(x, block.query, heads * model.head_size)
            keys = layout.project_partly(x, block.key, heads * model.head_size)
            loss = loss + options.guided_neighbour_weight * neighbour_loss(queries, keys, heads, pairs, layout)
        return loss

    def _padded_forward(self, pairs: PackedPairs) -> Tensor:
        """Return the rows for the output layer, from a model that takes padded sentences."""
        src_padding, trg_padding = pairs.paddings()
        src = src_padding.padded(pairs.src[:, None])[..., 0]
        src_mask = src_padding.padded(torch.ones_like(pairs.src[:, None], dtype=torch.bool))[..., 0]
        with torch.autocast(src.device.type, self.dtype, enabled=self.dtype != torch.float32):
            hidden = self.model(src, src_mask, trg_padding.padded(pairs.trg[:, None])[..., 0])
        # A masked language model has outputs past the last one that is scored.
        return trg_padding.packed(hidden[:, : trg_padding.length])

    def _cross_entropy(self, hidden: Tensor, pairs: PackedPairs) -> Tensor:
        output = self.model.output
        weight: Tensor = output.weight
        bias: Tensor = output.bias
        labels = pairs.trg
        if self.options.output_samples and hidden.is_cpu:
            # The source's pieces are the likeliest rivals of a copied one.
            taken = torch.cat([labels, pairs.src]) if self.model.architecture.joint else labels
            columns, offsets = map(
                torch.from_numpy, sample_outputs(taken.numpy(), len(weight), self.options.output_samples)
            )
            labels = torch.searchsorted(columns, labels)
            weight = table_rows(columns, weight)
            bias = bias[columns] + offsets
        if self.alphas:
            hidden = round_input(hidden, self.alphas[output.weight_name])
        smoothing = self.options.label_smoothing
        return self.layout.cross_entropy(hidden.to(self.dtype), weight, bias, labels, pairs.counts, smoothing)


@torch.no_grad()
def log_probabilities(model: Model, batch: Batch) -> Tensor:
    """Return the log-probability of each sentence's whole target, given its source."""
    device = model.output.bias.device
    src, src_mask, trg, *_ = to_tensors(batch, device)
    scored = to_device(torch.from_numpy(np.flatnonzero(batch.trg_mask)), device)
    logits = model.output(model(src, src_mask, trg).flatten(0, 1)[scored])
    per_piece = torch.zeros(trg.numel(), device=device)
    per_piece[scored] = -F.cross_entropy(logits.float(), trg.flatten()[scored], reduction="none")
    return per_piece.view(trg.shape).sum(1)
