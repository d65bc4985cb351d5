"""What the layouts of training share: one row for each piece, and one product for the layers that share an input."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor

from bergamill.nmt.models.blocks import Product
from bergamill.nmt.models.kernels import linear, round_input
from bergamill.nmt.models.layouts import Layout, Rows
from bergamill.nmt.models.model import QuantizableLinear
from bergamill.nmt.models.packed_pairs import PackedPairs
from bergamill.nmt.models.transformer import Transformer


def bias_of(layer: QuantizableLinear) -> Tensor:
    return layer.bias if layer.bias_name else layer.weight.new_zeros(layer.out_features)


class PackedLayout(Layout):
    """One pass over packed pairs."""

    # Whether its work depends on the number of rows alone. A pass may then mix lengths, and be replayed.
    goes_by_rows: ClassVar[bool] = False

    def __init__(self, model: Transformer, pairs: PackedPairs, dtype: torch.dtype, alphas: Mapping[str, float]) -> None:
        """Products are in `dtype`, and their inputs are rounded to 8 bits if there are `alphas`."""
        super().__init__(model.architecture.shape.transformer_heads)
        self._pairs = pairs
        self._dtype = dtype
        self._alphas = alphas

    def rows(self, exact: Tensor) -> Rows:
        return Rows(exact, exact.to(self._dtype))

    def _input(self, x: Tensor | Rows, layer: QuantizableLinear) -> Tensor:
        exact, cast = x if isinstance(x, Rows) else (x, x)
        if self._alphas:
            cast = round_input(exact, self._alphas[layer.weight_name])
        return cast.to(self._dtype)

    def _weight_and_bias(self, layers: Product) -> tuple[Tensor, Tensor]:
        weights = [layer.weight.to(self._dtype) for layer in layers]
        biases = [bias_of(layer).to(self._dtype) for layer in layers]
        if len(layers) == 1:
            return weights[0], biases[0]
        return torch.cat(weights), torch.cat(biases)

    def project(self, x: Tensor | Rows, *layers: QuantizableLinear) -> Tensor:
        # As the layers share their input, they share its alpha too.
        return linear(self._input(x, layers[0]), *self._weight_and_bias(layers))

    def project_partly(self, x: Tensor, layer: QuantizableLinear, outputs: int) -> Tensor:
        """Return a layer's first outputs."""
        weight = layer.weight[:outputs].to(self._dtype)
        return linear(self._input(x, layer), weight, layer.bias[:outputs].to(self._dtype))

    @abstractmethod
    def attention_at(self, queries: Tensor, keys: Tensor, from_target: bool, rows: Tensor, key_rows: Tensor) -> Tensor:
        """Return the weights with which some rows attend to source rows of their own sentence, one for each head.

        `key_rows` and the result are [rows, heads]. The queries and keys have the columns of those heads alone.
        """

    def _weights_at(self, weights: Tensor, from_target: bool, rows: Tensor, key_rows: Tensor) -> Tensor:
        """Pick what `attention_at` returns from all weights, which are [sentences, heads, queries, keys]."""
        pairs = self._pairs
        sentences = pairs.trg_sentences if from_target else pairs.src_sentences
        positions = pairs.trg_positions if from_target else pairs.src_positions
        _, heads, query_count, key_count = weights.shape
        matrices = sentences[rows, None] * heads + torch.arange(heads, device=rows.device)
        places = (matrices * query_count + positions[rows, None]) * key_count + pairs.src_positions[key_rows]
        return weights.flatten().index_select(0, places.flatten()).view(places.shape)

    @staticmethod
    @abstractmethod
    def cross_entropy(
        hidden: Tensor, weight: Tensor, bias: Tensor, labels: Tensor, counts: Tensor, smoothing: float
    ) -> Tensor:
        """Return the output layer's loss, summed with `counts` as weights. Products are in the type of `hidden`."""
