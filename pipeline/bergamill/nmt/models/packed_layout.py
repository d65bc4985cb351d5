"""What the layouts of training share: one row for each piece, and one product for the layers that share an input."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from bergamill.nmt.batches import Batch
from bergamill.nmt.models.blocks import Product
from bergamill.nmt.models.embedding import Pieces
from bergamill.nmt.models.kernels import linear, round_input
from bergamill.nmt.models.layouts import Layout, Rows
from bergamill.nmt.models.model import QuantizableLinear
from bergamill.nmt.models.transfer import joined, to_device
from bergamill.nmt.models.transformer import Transformer


def bias_of(layer: QuantizableLinear) -> Tensor:
    return layer.bias if layer.bias_name else layer.weight.new_zeros(layer.out_features)


class PackedLayout(Layout):
    """One pass over some batches. A slot is a place in their `joined` padded arrays, and a row is a slot in use."""

    # The slot of each row, in rising order.
    src_slots: np.ndarray
    trg_slots: np.ndarray

    def __init__(
        self, model: Transformer, batches: Sequence[Batch], dtype: torch.dtype, alphas: Mapping[str, float]
    ) -> None:
        """Products are in `dtype`, and their inputs are rounded to 8 bits if there are `alphas`."""
        super().__init__(model.architecture.shape.transformer_heads)
        self._device = model.output.bias.device
        self._batches = batches
        self._dtype = dtype
        self._alphas = alphas

    def _pieces(self, sentences: list[np.ndarray], slots: np.ndarray, shift: int) -> Pieces:
        positions = joined([np.indices(each.shape)[1] for each in sentences])[slots]
        ids, sent_positions = to_device(np.stack([joined(sentences)[slots - shift], positions]), self._device)
        return Pieces(ids, sent_positions, int(positions.max()))

    def source_pieces(self) -> Pieces:
        return self._pieces([batch.src for batch in self._batches], self.src_slots, shift=0)

    def previous_pieces(self) -> Pieces:
        """Return the piece before each target row's own."""
        return self._pieces([batch.trg for batch in self._batches], self.trg_slots, shift=1)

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
    def attention_weights(self, queries: Tensor, keys: Tensor, heads: int, from_target: bool) -> Tensor:
        """Return each batch's weights on the source, [batch, heads, length, source], flat and one after another.

        The queries and keys have the columns of those heads alone.
        """
