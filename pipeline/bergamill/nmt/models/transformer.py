"""Marian's transformer: a teacher with self-attention, or a student with an SSRU decoder.

Checkpoints hold the parameters by the attributes' names, and the optimizers' state by their order.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from bergamill.nmt.models import blocks
from bergamill.nmt.models.architecture import Architecture
from bergamill.nmt.models.embedding import Pieces, embed_source, embed_target
from bergamill.nmt.models.kernels import dropout
from bergamill.nmt.models.layouts import Layout, Rows
from bergamill.nmt.models.model import Model, State
from bergamill.nmt.models.padded_layout import PaddedLayout


class Decoded(NamedTuple):
    # A row for each target position, ready for the output layer.
    hidden: Tensor
    # The last layer's, for the head that places HTML tags.
    alignment_queries: Tensor
    alignment_keys: Tensor


class EncoderLayer(nn.Module):
    def __init__(self, name: str, architecture: Architecture, dropout: float) -> None:
        super().__init__()
        inner_width = architecture.shape.transformer_dim_ffn
        self.attention = blocks.SourceAttention(f"{name}_self", architecture, dropout)
        self.feed_forward = blocks.FeedForward(f"{name}_ffn", architecture, inner_width, dropout)

    def forward(self, x: Rows, layout: Layout) -> Rows:
        return self.feed_forward(self.attention(x, layout), layout)


class DecoderLayer(nn.Module):
    """A layer that reads the target so far (`past`), then the source (`context`), and ends with a feed-forward."""

    def __init__(self, name: str, architecture: Architecture, dropout: float) -> None:
        super().__init__()
        inner_width = architecture.decoder_dim_ffn or architecture.shape.transformer_dim_ffn
        self.past = (
            blocks.Ssru(f"{name}_rnn", architecture, dropout)
            if architecture.shape.transformer_decoder_autoreg == "rnn"
            else blocks.CausalAttention(f"{name}_self", architecture, dropout)
        )
        self.context = blocks.ContextAttention(f"{name}_context", architecture, dropout)
        self.feed_forward = blocks.FeedForward(f"{name}_ffn", architecture, inner_width, dropout)

    def forward(self, x: Rows, memory: Tensor, layout: Layout) -> tuple[Rows, Tensor]:
        """Return the output, and the queries with which it read the source."""
        x, queries = self.context(self.past(x, layout), memory, layout)
        return self.feed_forward(x, layout), queries


@torch.no_grad()
def initialize_layers(encoder: list[EncoderLayer], decoder: list[DecoderLayer]) -> None:
    """Change random starting weights into ones from which a post-norm model learns much sooner."""
    # A block begins by passing its input on almost unchanged, and attention begins evenly spread.
    for module in nn.ModuleList([*encoder, *decoder]).modules():
        if isinstance(module, blocks.FeedForward):
            module.reduce.weight.mul_(0.1)
        elif isinstance(module, blocks.Attention):
            module.query.weight.mul_(0.3)
    for encoder_layer in encoder:
        encoder_layer.attention.out.weight.mul_(0.1)
    # The decoder begins by looking at source positions like its own, and copying what it finds.
    for layer in decoder:
        layer.context.key.weight.copy_(layer.context.query.weight)
        layer.context.out.weight.copy_(layer.context.value.weight.T)
    # With tied embeddings it would otherwise begin by predicting its own input.
    last_layer = decoder[-1] if decoder else encoder[-1]
    last_layer.feed_forward.norm.scale[::2] *= -1


class Transformer(Model):
    """`encode` and `decode` work in any layout. The methods of `Model` call them in the padded one."""

    def __init__(self, architecture: Architecture, dropout: float = 0) -> None:
        super().__init__(architecture)
        shape = architecture.shape
        self._dropout = dropout
        self._heads = shape.transformer_heads
        self.head_size = shape.dim_emb // shape.transformer_heads
        self.encoder = [EncoderLayer(f"encoder_l{n + 1}", architecture, dropout) for n in range(shape.enc_depth)]
        self.decoder = [DecoderLayer(f"decoder_l{n + 1}", architecture, dropout) for n in range(shape.dec_depth)]
        self.layers = nn.ModuleList([*self.encoder, *self.decoder])
        self.encoder_norm = blocks.LayerNorm("encoder_top", shape.dim_emb) if architecture.pre_norm else None
        self.decoder_norm = blocks.LayerNorm("decoder_top", shape.dim_emb) if architecture.pre_norm else None
        initialize_layers(self.encoder, self.decoder)

    def products(self) -> list[blocks.Product]:
        """Return the linear layers of all blocks, grouped by the input that they read."""
        return [product for block in self.modules() if isinstance(block, blocks.Block) for product in block.products]

    def repeat_marians_fault(self) -> bool:
        """From now on, search as Marian's decoder does. Return whether that differs from what was trained."""
        misread = [layer.past for layer in self.decoder if isinstance(layer.past, blocks.CausalAttention)]
        if not self.architecture.pre_norm or not misread:
            return False
        for block in misread:
            block.decodes_as_marian = True
        return True

    def _first_rows(self, embedded: Tensor, layout: Layout) -> Rows:
        return layout.rows(dropout(embedded, self._dropout if self.training else 0))

    def encode(self, embedded: Tensor, layout: Layout) -> list[Tensor]:
        """Read what `embed_source` gave, and return each decoder layer's memory: its keys and values of the source."""
        x = self._first_rows(embedded, layout)
        for layer in self.encoder:
            x = layer(x, layout)
        if self.encoder_norm:
            x = self.encoder_norm(x, layout)
        return [layer.context.memory(x, layout) for layer in self.decoder]

    def decode(self, previous: Pieces, memories: list[Tensor], layout: Layout) -> Decoded:
        """Read the piece before each target position."""
        x = self._first_rows(embed_target(previous, self.trg_embeddings), layout)
        for layer, memory in zip(self.decoder, memories, strict=True):
            x, queries = layer(x, memory, layout)
        if self.decoder_norm:
            x = self.decoder_norm(x, layout)
        return Decoded(x.exact, queries[..., : self.head_size], memories[-1][..., : self.head_size])

    def start(self, src: Tensor, src_mask: Tensor) -> State:
        mask = src_mask[:, None, None, :]
        embedded = embed_source(Pieces.padded(src), self.src_embeddings)
        return State([mask, *self.encode(embedded, PaddedLayout(self._heads, mask))], [])

    def _advance(self, previous: Tensor, state: State) -> Tensor:
        mask, *memories = state.memory
        layout = PaddedLayout(self._heads, mask, state.history)
        hidden = self.decode(Pieces.padded(previous, state.position), memories, layout).hidden
        state.history = layout.history
        state.position += previous.size(1)
        return hidden

    def forward(self, src: Tensor, src_mask: Tensor, trg: Tensor) -> Tensor:
        return self._advance(trg.roll(1, dims=1), self.start(src, src_mask))

    def step(self, previous: Tensor | None, state: State) -> Tensor:
        if previous is None:
            mask = state.memory[0]
            previous = mask.new_zeros(len(mask), dtype=torch.long)
        return self._advance(previous[:, None], state)[:, 0]
