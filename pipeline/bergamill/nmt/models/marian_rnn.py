"""Marian's shallow `s2s`, which Mozilla's backward models are: GRUs that may have layer norm inside them."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bergamill.nmt.models.marian_options import architecture_of
from bergamill.nmt.models.model import Model, State
from bergamill.nmt.models.npz import StoredModel

_CELLS = ("encoder_bi", "encoder_bi_r", "decoder_cell1", "decoder_cell2")
_OUTPUT = "decoder_ff_logit_l2"
_NORM_EPSILON = 1e-9


class MissingWeightError(LookupError):
    """A model's settings call for a weight that its file lacks."""


def _with_joined_cells(stored: StoredModel) -> dict[str, np.ndarray]:
    """Join each cell's weights for its two gates with those for its candidate, since they are normalised together."""
    weights = stored.with_transposed_output(_OUTPUT)
    for name in (f"{cell}_{kind}" for cell in _CELLS for kind in "WUb"):
        if name in weights and f"{name}x" in weights:
            weights[f"{name}_{name[-1]}x"] = np.concatenate([weights.pop(name), weights.pop(f"{name}x")], axis=1)
    return weights


class MarianRnn(Model):
    """A bidirectional GRU, and a decoder of two GRU cells with additive attention between them.

    It only translates and scores. Its weights keep Marian's names and layout.
    """

    def __init__(self, stored: StoredModel) -> None:
        architecture = architecture_of(stored)
        super().__init__(architecture)
        self._has_norm = bool(stored.config.get("layer-normalization"))
        self.weights = nn.ParameterDict()
        for name, array in _with_joined_cells(stored).items():
            self.weights[name] = nn.Parameter(torch.from_numpy(array), requires_grad=False)
        src_name, trg_name = architecture.embedding_names
        self.src_embeddings = self.weight(src_name)
        if not architecture.tied:
            self.untied_embeddings = self.weight(trg_name)
        self.output.weight = self.weight(trg_name if architecture.tied else f"{_OUTPUT}_Wt")
        self.output.bias = nn.Parameter(self.vector(f"{_OUTPUT}_b"), requires_grad=False)

    def weight(self, name: str) -> nn.Parameter:
        if name not in self.weights:
            raise MissingWeightError(name)
        return self.weights[name]

    def vector(self, name: str) -> Tensor:
        """Return a bias or a scale, which Marian stores as one row."""
        return self.weight(name)[0]

    def _project(self, x: Tensor, matrix: str, scale: str, bias: str | None = None) -> Tensor:
        """Multiply by a matrix, normalise if the model does, and add the bias."""
        product = x @ self.weight(matrix)
        if self._has_norm:
            product = F.layer_norm(product.float(), product.shape[-1:], self.vector(scale), eps=_NORM_EPSILON)
        return product + self.vector(bias) if bias else product

    def _dense(self, x: Tensor, layer: str, index: str = "") -> Tensor:
        return self._project(x, f"{layer}_W{index}", f"{layer}_gamma{index}", f"{layer}_b{index}")

    def _cell_input(self, cell: str, x: Tensor) -> Tensor:
        return self._project(x, f"{cell}_W_Wx", f"{cell}_gamma1")

    def _gru(self, cell: str, from_input: Tensor, hidden: Tensor) -> Tensor:
        """Return a cell's next [rows, hidden] state, from what `_cell_input` made of its input."""
        from_state = self._project(hidden, f"{cell}_U_Ux", f"{cell}_gamma2")
        # Only in the decoder's second cell does the reset gate act on the candidate's bias too.
        if cell == "decoder_cell2":
            from_state = from_state + self.vector(f"{cell}_b_bx")
        else:
            from_input = from_input + self.vector(f"{cell}_b_bx")
        gates = 2 * hidden.size(-1)
        reset, update = (from_input[:, :gates] + from_state[:, :gates]).sigmoid().chunk(2, dim=-1)
        candidate = (from_input[:, gates:] + reset * from_state[:, gates:]).tanh()
        return (1 - update) * candidate + update * hidden

    def _read_source(self, cell: str, embedded: Tensor, mask: Tensor) -> Tensor:
        """Run a cell from left to right, and return its [batch, source, hidden] states. Padding leaves one as it is."""
        hidden = embedded.new_zeros(len(embedded), self.architecture.shape.dim_rnn)
        states = []
        for from_input, is_real in zip(self._cell_input(cell, embedded).unbind(1), mask.unbind(1), strict=True):
            hidden = torch.where(is_real[:, None], self._gru(cell, from_input, hidden), hidden)
            states.append(hidden)
        return torch.stack(states, dim=1)

    def start(self, src: Tensor, src_mask: Tensor) -> State:
        embedded = F.embedding(src, self.src_embeddings)
        forwards = self._read_source("encoder_bi", embedded, src_mask)
        backwards = self._read_source("encoder_bi_r", embedded.flip(1), src_mask.flip(1)).flip(1)
        context = torch.cat([forwards, backwards], dim=-1)
        mean = (context * src_mask[..., None]).sum(1) / src_mask.sum(1, keepdim=True)
        keys = self._project(context, "decoder_Wc_att", "decoder_att_gamma1", "decoder_b_att")
        return State([src_mask, context, keys], [self._dense(mean, "decoder_ff_state").tanh()])

    def _attend(self, hidden: Tensor, state: State) -> Tensor:
        """Return the [hypotheses, 2 * hidden] mix of the source that each hypothesis looks at."""
        mask, context, keys = state.memory
        queries = self._project(hidden, "decoder_W_comb_att", "decoder_att_gamma2")
        # A sentence's hypotheses share its keys: [sentences, hypotheses of each, source, 2 * hidden].
        sums = queries.view(len(keys), -1, 1, keys.size(-1)) + keys[:, None]
        energies = (sums.tanh_() @ self.weight("decoder_U_att")).squeeze(-1)
        return (energies.masked_fill(~mask[:, None], -math.inf).softmax(-1) @ context).flatten(0, 1)

    def _decode(self, embedded: Tensor, state: State) -> Tensor:
        """Read [hypotheses, length, width] embeddings, and return as many states for the output layer."""
        (hidden,) = state.history
        states = []
        attended = []
        for from_input in self._cell_input("decoder_cell1", embedded).unbind(1):
            hidden = self._gru("decoder_cell1", from_input, hidden)
            attended.append(self._attend(hidden, state))
            hidden = self._gru("decoder_cell2", self._cell_input("decoder_cell2", attended[-1]), hidden)
            states.append(hidden)
        state.history = [hidden]
        inputs = [embedded, torch.stack(states, dim=1), torch.stack(attended, dim=1)]
        first, second, third = (self._dense(x, "decoder_ff_logit_l1", str(index)) for index, x in enumerate(inputs))
        return (first + second + third).tanh()

    def forward(self, src: Tensor, src_mask: Tensor, trg: Tensor) -> Tensor:
        # There is no start token: the first input is a vector of zeros.
        shifted = F.pad(F.embedding(trg[:, :-1], self.trg_embeddings), (0, 0, 1, 0))
        return self._decode(shifted, self.start(src, src_mask))

    def step(self, previous: Tensor | None, state: State) -> Tensor:
        if previous is None:
            embedded = self.trg_embeddings.new_zeros(len(state.history[0]), 1, self.trg_embeddings.size(1))
        else:
            embedded = F.embedding(previous[:, None], self.trg_embeddings)
        return self._decode(embedded, state)[:, 0]
