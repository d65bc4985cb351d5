"""The training loss: label-smoothed cross-entropy, and guidance for attention.

Whatever depends on a batch's masks and links is worked out on the host, so that the host never waits for a GPU.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bergamill.config.options import Training
from bergamill.nmt.batches import Batch
from bergamill.nmt.models.embedding import embed_source
from bergamill.nmt.models.kernels import add_product, affine, matmul, round_input
from bergamill.nmt.models.layouts import Rows
from bergamill.nmt.models.merged_layout import MergedLayout
from bergamill.nmt.models.model import Model
from bergamill.nmt.models.packed_layout import PackedLayout
from bergamill.nmt.models.transfer import joined, to_device
from bergamill.nmt.models.transformer import Transformer
from bergamill.vocab.pieces import EOS

# Logits of about this many floats stay in a CPU's cache.
_CHUNK_FLOATS = 1 << 20
# On a GPU, chunks only bound the memory, and keep sums over their rows within float16's range.
_MERGED_CHUNK_ROWS = 8192
_NEIGHBOUR_HEADS = 2

# Places in a batch's flat attention weights, and the share of the loss that each of them has.
Guidance = tuple[np.ndarray, np.ndarray]


def _logit_gradients(logits: Tensor, labels: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
    """Return the gradient at a chunk's logits without smoothing's even part, and the labels' probabilities."""
    grad_logits = logits.softmax(-1)
    probabilities = grad_logits.gather(1, labels)
    if logits.dtype == torch.float32:
        at_labels = probabilities - (1 - smoothing)
    else:
        # In 16 bits a probability near 1 is too coarse to take 1 from, but the sum of the others is not.
        at_labels = smoothing - grad_logits.scatter_(1, labels, 0).sum(1, keepdim=True)
    return grad_logits.scatter_(1, labels, at_labels), probabilities


class ChunkedCrossEntropy(torch.autograd.Function):
    """The output layer and its summed loss, for `hidden` of [pieces, width]. `counts` weighs each piece's loss.

    Gradients are taken chunk by chunk in the forward pass, so that the logits of a whole batch never exist.
    """

    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor,
        ids: Tensor,
        counts: Tensor,
        smoothing: float,
        dtype: torch.dtype,
        chunk_rows: int,
    ) -> Tensor:
        counts = counts[:, None]
        weighted = hidden * counts
        cast_weight = weight.to(dtype)
        cast_bias = bias.to(dtype)
        grad_weight = torch.zeros_like(weight)
        grad_bias = torch.zeros_like(bias)
        grad_hidden = []
        label_logits = []
        probabilities = []
        columns = (hidden.to(dtype), weighted.to(dtype), counts.to(dtype), ids[:, None])
        chunks = zip(*(column.split(chunk_rows) for column in columns), strict=True)
        for inputs, weighted_inputs, row_counts, labels in chunks:
            logits = affine(inputs, cast_weight, cast_bias)
            label_logits.append(logits.gather(1, labels))
            grad_logits, chunk_probabilities = _logit_gradients(logits, labels, smoothing)
            probabilities.append(chunk_probabilities)
            grad_hidden.append(matmul(grad_logits, cast_weight))
            add_product(grad_weight, grad_logits.T, weighted_inputs)
            grad_bias += (row_counts.T @ grad_logits)[0]
        losses = -torch.cat(probabilities).float().clamp(min=torch.finfo(dtype).tiny).log()
        grad_rows = torch.cat(grad_hidden)
        if smoothing:
            # Smoothing's part is linear in the logits, so it needs only their means.
            mean_weight = weight.mean(0)
            losses += smoothing * (torch.cat(label_logits) - hidden @ mean_weight[:, None] - bias.mean())
            grad_rows = grad_rows - smoothing * mean_weight
            grad_weight -= smoothing / len(weight) * weighted.sum(0)
            grad_bias -= smoothing / len(weight) * counts.sum()
        ctx.save_for_backward(grad_rows * counts, grad_weight, grad_bias)
        return (losses * counts).sum()

    @staticmethod
    def backward(ctx: Any, *grad_loss: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * grad_loss[0] for gradient in ctx.saved_tensors), None, None, None, None, None


def alignment_guidance(batch: Batch) -> Guidance:
    """Return where the links are in [batch, target, source]. The links of one target piece share a weight of 1."""
    sentence, src, trg = batch.links.T
    target_piece = sentence * batch.trg.shape[1] + trg
    return target_piece * batch.src.shape[1] + src, 1 / np.bincount(target_piece)[target_piece]


def neighbour_guidance(batch: Batch, heads: int) -> Guidance:
    """Return the places in [batch, heads, source, source] at which head n looks n + 1 pieces back.

    To copy, a decoder must find the source piece that comes after those that it has just written. So each source piece
    has to know the ones before it, which a model takes thousands of updates to discover by itself.
    """
    length = batch.src.shape[1]
    has_neighbour = np.arange(length) > np.arange(heads)[:, None]
    sentence, head, place = np.nonzero(batch.src_mask[:, None] & has_neighbour)
    return ((sentence * heads + head) * length + place) * length + place - head - 1, np.ones(len(place))


def _first_layer_attention(model: Transformer, embedded: Tensor, heads: int, layout: PackedLayout) -> Tensor:
    """Return where the first heads of the first encoder layer look when nothing is dropped, as flat weights."""
    block = model.encoder[0].attention
    x = block.norm.before(Rows(embedded, embedded), layout).exact
    queries = layout.project_partly(x, block.query, heads * model.head_size)
    keys = layout.project_partly(x, block.key, heads * model.head_size)
    return layout.attention_weights(queries, keys, heads, from_target=False)


def guidance_loss(attention: Tensor, guidance: Sequence[Guidance], sizes: Sequence[int]) -> Tensor:
    """Return the summed cross-entropy of flat attention weights, of which each batch has one of `sizes`."""
    starts = np.cumsum([0, *sizes[:-1]])
    places = joined([own_places + start for (own_places, _), start in zip(guidance, starts, strict=True)])
    shares = joined([-own_shares for _, own_shares in guidance]).astype(np.float32)
    guided = attention.index_select(0, to_device(places, attention.device))
    return (guided + 1e-6).log() @ to_device(shares, attention.device)


def copied_pieces(batch: Batch) -> np.ndarray:
    """Return a mask of [batch, target] that is true on the pieces that are linked to the same piece in the source."""
    sentence, src_place, trg_place = batch.links.T
    written = batch.trg[sentence, trg_place]
    is_copy = (batch.src[sentence, src_place] == written) & (written != EOS)
    copied = np.zeros(batch.trg.shape, bool)
    copied[sentence[is_copy], trg_place[is_copy]] = True
    return copied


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


def to_tensors(batch: Batch, device: torch.device) -> tuple[Tensor, ...]:
    """Return a batch's sources, their mask, its targets, their mask and its links, on a device."""
    arrays = batch.src, batch.src_mask, batch.trg, batch.trg_mask, batch.links
    return tuple(to_device(array, device) for array in arrays)


@dataclass(frozen=True)
class TrainingLoss:
    """A model's loss. Only a transformer with `merged` takes more than one batch at a time."""

    model: Model
    options: Training
    # Of matrix products.
    dtype: torch.dtype = torch.float32
    # Whether to compute as suits a GPU. A CPU can do so too, only more slowly.
    merged: bool = False
    # The scales of 8-bit inputs. While there are none, nothing is rounded.
    alphas: dict[str, float] = field(default_factory=dict)

    def __call__(self, batches: Sequence[Batch]) -> Tensor:
        """Return the loss, summed over the batches."""
        if isinstance(self.model, Transformer):
            return self._transformer_loss(self.model, batches)
        (batch,) = batches
        device = self.model.output.bias.device
        src, src_mask, trg, *_ = to_tensors(batch, device)
        with torch.autocast(device.type, self.dtype, enabled=self.dtype != torch.float32):
            hidden = self.model(src, src_mask, trg)
        return self._cross_entropy(hidden.flatten(0, 1).float(), batches, np.arange(batch.trg.size))

    def _layout(self, model: Transformer, batches: Sequence[Batch]) -> PackedLayout:
        if self.merged:
            return MergedLayout(model, batches, self.dtype, self.alphas)
        from bergamill.nmt.models.tight_layout import TightLayout

        (batch,) = batches
        return TightLayout(model, batch, self.dtype, self.alphas)

    def _transformer_loss(self, model: Transformer, batches: Sequence[Batch]) -> Tensor:
        options = self.options
        layout = self._layout(model, batches)
        embedded = embed_source(layout.source_pieces(), model.src_embeddings)
        hidden, queries, keys = model.decode(layout.previous_pieces(), model.encode(embedded, layout), layout)
        loss = self._cross_entropy(hidden, batches, layout.trg_slots)
        if options.guided_alignment_weight:
            attention = layout.attention_weights(queries, keys, heads=1, from_target=True)
            sizes = [batch.trg.size * batch.src.shape[1] for batch in batches]
            guidance = [alignment_guidance(batch) for batch in batches]
            loss = loss + options.guided_alignment_weight * guidance_loss(attention, guidance, sizes)
        if options.guided_neighbour_weight:
            heads = min(_NEIGHBOUR_HEADS, layout.heads)
            sizes = [heads * batch.src.size * batch.src.shape[1] for batch in batches]
            guidance = [neighbour_guidance(batch, heads) for batch in batches]
            first_layer = _first_layer_attention(model, embedded, heads, layout)
            loss = loss + options.guided_neighbour_weight * guidance_loss(first_layer, guidance, sizes)
        return loss

    def _counts(self, batch: Batch) -> np.ndarray:
        """Return the weight of each target piece's loss."""
        counts = batch.trg_mask.astype(np.float32)
        # Piece ids can be compared only within a joint vocabulary.
        if self.options.copied_piece_weight != 1 and self.model.architecture.joint:
            counts[copied_pieces(batch)] *= self.options.copied_piece_weight
        return counts

    def _cross_entropy(self, hidden: Tensor, batches: Sequence[Batch], slots: np.ndarray) -> Tensor:
        """Return the summed loss of the scored ones among the rows of `hidden`, which stand for these slots."""
        output = self.model.output
        counts = joined([self._counts(batch) for batch in batches])[slots]
        scored = np.flatnonzero(counts)
        # Rows that count for nothing fill the last chunk, so that products come in few shapes.
        filling = (0, 16 - len(scored) % 16)
        labels = joined([batch.trg for batch in batches])[slots[scored]]
        weight: Tensor = output.weight
        bias: Tensor = output.bias
        if self.options.output_samples and not self.merged:
            # The source's pieces are the likeliest rivals of a copied one.
            rivals = batches[0].src.ravel() if self.model.architecture.joint else labels
            columns, offsets = sample_outputs(np.append(labels, rivals), len(weight), self.options.output_samples)
            labels = np.searchsorted(columns, labels)
            weight = weight.index_select(0, torch.from_numpy(columns))
            bias = bias[torch.from_numpy(columns)] + torch.from_numpy(offsets)
        rows, ids = to_device(np.pad([scored, labels], ((0, 0), filling)), hidden.device)
        hidden = hidden.index_select(0, rows)
        if self.alphas:
            hidden = round_input(hidden, self.alphas[output.weight_name])
        function: type[torch.autograd.Function] = ChunkedCrossEntropy
        chunk_rows = _MERGED_CHUNK_ROWS
        if not self.merged:
            from bergamill.nmt.models.fused import CrossEntropy

            function = CrossEntropy
            chunk_rows = max(64, _CHUNK_FLOATS // len(weight) // 64 * 64)
        return function.apply(
            hidden,
            weight,
            bias,
            ids,
            to_device(np.pad(counts[scored], filling), hidden.device),
            self.options.label_smoothing,
            self.dtype,
            chunk_rows,
        )


@torch.no_grad()
def log_probabilities(model: Model, batch: Batch) -> Tensor:
    """Return the log-probability of each sentence's whole target, given its source."""
    device = model.output.bias.device
    src, src_mask, trg, *_ = to_tensors(batch, device)
    scored = to_device(np.flatnonzero(batch.trg_mask), device)
    logits = model.output(model(src, src_mask, trg).flatten(0, 1)[scored])
    per_piece = torch.zeros(trg.numel(), device=device)
    per_piece[scored] = -F.cross_entropy(logits.float(), trg.flatten()[scored], reduction="none")
    return per_piece.view(trg.shape).sum(1)
