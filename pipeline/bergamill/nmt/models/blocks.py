"""The blocks of a transformer's layers. Each adds a change to its input, with a layer norm after or before."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bergamill.nmt.models.architecture import Architecture
from bergamill.nmt.models.kernels import dropout
from bergamill.nmt.models.layouts import NORM_EPSILON, Layout, Rows
from bergamill.nmt.models.model import QuantizableLinear
from bergamill.nmt.models.padded_layout import PaddedLayout

# Layers that read one input.
Product = tuple[QuantizableLinear, ...]


class LayerNorm(nn.Module):
    """A layer norm, with the names that Marian gives its scale and bias."""

    def __init__(self, name: str, width: int, suffix: str = "") -> None:
        super().__init__()
        self.scale_name = f"{name}_ln_scale{suffix}"
        self.bias_name = f"{name}_ln_bias{suffix}"
        self.scale = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Rows, layout: Layout) -> Rows:
        return layout.rows(F.layer_norm(x.exact, self.scale.shape, self.scale, self.bias, NORM_EPSILON))


class ResidualNorm(LayerNorm):
    """What surrounds a block: dropout, the residual sum, and a layer norm of that sum or of the block's input."""

    def __init__(self, name: str, architecture: Architecture, dropout: float) -> None:
        super().__init__(name, architecture.shape.dim_emb, "_pre" if architecture.pre_norm else "")
        self._pre_norm = architecture.pre_norm
        self._dropout = dropout

    def before(self, x: Rows, layout: Layout) -> Rows:
        return self(x, layout) if self._pre_norm else x

    def after(self, x: Rows, change: Tensor, layout: Layout) -> Rows:
        rate = self._dropout if self.training else 0
        if self._pre_norm:
            return layout.rows(x.exact + dropout(change, rate))
        return layout.add_norm(x, change, rate, self.scale, self.bias)


class Block(nn.Module):
    # The groups in which it gives its layers to `Layout.project`.
    products: list[Product]


class FeedForward(Block):
    def __init__(self, name: str, architecture: Architecture, inner_width: int, dropout: float) -> None:
        super().__init__()
        shape = architecture.shape
        self.expand = QuantizableLinear(f"{name}_W1", f"{name}_b1", shape.dim_emb, inner_width)
        self.reduce = QuantizableLinear(f"{name}_W2", f"{name}_b2", inner_width, shape.dim_emb)
        self.norm = ResidualNorm(f"{name}_ffn", architecture, dropout)
        self.products = [(self.expand,), (self.reduce,)]
        self._activation = shape.transformer_ffn_activation

    def forward(self, x: Rows, layout: Layout) -> Rows:
        expanded = layout.project_and_activate(self.norm.before(x, layout), self.expand, self._activation)
        return self.norm.after(x, layout.project(expanded, self.reduce), layout)


class Attention(Block):
    """The weights of multi-head attention."""

    def __init__(self, name: str, architecture: Architecture, dropout: float) -> None:
        super().__init__()
        width = architecture.shape.dim_emb
        self.query = QuantizableLinear(f"{name}_Wq", f"{name}_bq", width, width)
        self.key = QuantizableLinear(f"{name}_Wk", f"{name}_bk", width, width)
        self.value = QuantizableLinear(f"{name}_Wv", f"{name}_bv", width, width)
        self.out = QuantizableLinear(f"{name}_Wo", f"{name}_bo", width, width)
        self.norm = ResidualNorm(f"{name}_Wo", architecture, dropout)
        self.products = [(self.query, self.key, self.value), (self.out,)]

    def _project(self, x: Rows, layout: Layout) -> Tensor:
        return layout.project(self.norm.before(x, layout), self.query, self.key, self.value)

    def _finish(self, x: Rows, mixed: Tensor, layout: Layout) -> Rows:
        return self.norm.after(x, layout.project(mixed, self.out), layout)


class SourceAttention(Attention):
    """The encoder's self-attention."""

    def forward(self, x: Rows, layout: Layout) -> Rows:
        return self._finish(x, layout.attend_within_source(self._project(x, layout)), layout)


class CausalAttention(Attention):
    """The decoder's self-attention."""

    # After its first step, Marian's decoder makes a pre-norm model's keys and values from inputs that it has not
    # normalised, unlike its trainer. With this, a search repeats that fault.
    decodes_as_marian = False

    def forward(self, x: Rows, layout: Layout) -> Rows:
        projected = self._project(x, layout)
        if self.decodes_as_marian and isinstance(layout, PaddedLayout):
            mixed = layout.attend_within_target(projected, remembered=layout.project(x, self.key, self.value))
        else:
            mixed = layout.attend_within_target(projected)
        return self._finish(x, mixed, layout)


class ContextAttention(Attention):
    """The decoder's attention to the source, whose keys and values are projected once for a whole search."""

    def __init__(self, name: str, architecture: Architecture, dropout: float) -> None:
        super().__init__(name, architecture, dropout)
        self.products = [(self.query,), (self.key, self.value), (self.out,)]

    def memory(self, encoded: Rows, layout: Layout) -> Tensor:
        return layout.project(encoded, self.key, self.value)

    def forward(self, x: Rows, memory: Tensor, layout: Layout) -> tuple[Rows, Tensor]:
        """Return the output, and the queries."""
        queries = layout.project(self.norm.before(x, layout), self.query)
        return self._finish(x, layout.attend_to_source(queries, memory), layout), queries


class Ssru(Block):
    """The simpler simple recurrent unit, a student's stand-in for self-attention."""

    def __init__(self, name: str, architecture: Architecture, dropout: float) -> None:
        super().__init__()
        width = architecture.shape.dim_emb
        self.candidate = QuantizableLinear(f"{name}_W", None, width, width)
        self.forget = QuantizableLinear(f"{name}_Wf", f"{name}_bf", width, width)
        self.norm = ResidualNorm(name if architecture.pre_norm else f"{name}_ffn", architecture, dropout)
        self.products = [(self.candidate, self.forget)]

    def forward(self, x: Rows, layout: Layout) -> Rows:
        projected = layout.project(self.norm.before(x, layout), self.candidate, self.forget)
        return self.norm.after(x, layout.ssru(projected), layout)
