"""The shallow attentional RNN, `s2s`: a bidirectional GRU, and a two-cell GRU decoder around attention."""

import math
import warnings
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bergamill.nmt.models.architecture import Architecture
from bergamill.nmt.models.model import Model, State

# Each direction of the encoder runs by itself, so cuDNN copies its weights. That costs little beside a batch.
warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")


def _linear_with_norm(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.LayerNorm(outputs))


class AttentionalRnn(Model):
    """The `s2s` model. Layer norm surrounds the GRUs and is not inside them, which lets them use fused kernels."""

    def __init__(self, architecture: Architecture, dropout: float = 0) -> None:
        super().__init__(architecture)
        width = architecture.shape.dim_emb
        hidden = architecture.shape.dim_rnn
        self.dropout = nn.Dropout(dropout)
        self.encoder = nn.GRU(width, hidden, batch_first=True, bidirectional=True)
        self.encoder_norm = nn.LayerNorm(2 * hidden)
        self.first_state = _linear_with_norm(2 * hidden, hidden)
        self.keys = _linear_with_norm(2 * hidden, hidden)
        self.query = _linear_with_norm(hidden, hidden)
        self.energy = nn.Linear(hidden, 1, bias=False)
        self.read_target = nn.GRUCell(width, hidden)
        self.read_context = nn.GRUCell(2 * hidden, hidden)
        self.readout = _linear_with_norm(width + 3 * hidden, width)

    def _embed(self, ids: Tensor, embeddings: Tensor) -> Tensor:
        return self.dropout(F.embedding(ids, embeddings) * math.sqrt(embeddings.size(1)))

    def _encode(self, embedded: Tensor, lengths: Tensor) -> Tensor:
        """Run the encoder's two directions, each with the padding after the sentence.

        A packed sequence would make the host wait for a GPU, and a CPU fill the whole batch for each position.
        """
        places = torch.arange(embedded.size(1), device=embedded.device)
        mirrored = ((lengths[:, None] - 1 - places) % embedded.size(1))[..., None]

        def reverse(x: Tensor) -> Tensor:
            return x.gather(1, mirrored.expand_as(x))

        def run(x: Tensor, weights: Any) -> Tensor:
            first = x.new_zeros(1, len(x), self.encoder.hidden_size)
            return torch.gru(x, first, weights, True, 1, 0.0, torch.is_grad_enabled(), False, True)[0]

        forwards, backwards = self.encoder.all_weights
        # Under autocast cuDNN may use float16 where bfloat16 was asked for, and then no loss scale guards it.
        with torch.autocast(embedded.device.type, enabled=False):
            return torch.cat([run(embedded, forwards), reverse(run(reverse(embedded), backwards))], dim=-1)

    def start(self, src: Tensor, src_mask: Tensor) -> State:
        lengths = src_mask.sum(1)
        context = self.dropout(self.encoder_norm(self._encode(self._embed(src, self.src_embeddings), lengths)))
        mean = (context * src_mask[..., None]).sum(1) / lengths[:, None]
        return State([src_mask, context, self.keys(context)], [self.first_state(mean).tanh()])

    def _advance(self, embedded: Tensor, state: State) -> Tensor:
        """Read [hypotheses, width] embeddings, and return the new hidden state joined to what it attended to."""
        mask, context, keys = state.memory
        hidden = self.read_target(embedded, state.history[0])
        queries = self.query(hidden).view(len(keys), -1, 1, keys.size(-1))
        energies = self.energy((queries + keys[:, None]).tanh()).squeeze(-1)
        weights = energies.masked_fill(~mask[:, None], -math.inf).softmax(-1)
        attended = (weights @ context).flatten(0, 1)
        state.history = [self.read_context(attended, hidden)]
        return torch.cat([state.history[0], attended], dim=-1)

    def _read_out(self, embedded: Tensor, advanced: Tensor) -> Tensor:
        return self.dropout(self.readout(torch.cat([embedded, advanced], dim=-1)))

    def forward(self, src: Tensor, src_mask: Tensor, trg: Tensor) -> Tensor:
        state = self.start(src, src_mask)
        shifted = F.pad(self._embed(trg[:, :-1], self.trg_embeddings), (0, 0, 1, 0))
        advanced = torch.stack([self._advance(embedded, state) for embedded in shifted.unbind(1)], dim=1)
        return self._read_out(shifted, advanced)

    def step(self, previous: Tensor | None, state: State) -> Tensor:
        embeddings = self.trg_embeddings
        if previous is None:
            embedded = embeddings.new_zeros(len(state.history[0]), embeddings.size(1))
        else:
            embedded = self._embed(previous, embeddings)
        return self._read_out(embedded, self._advance(embedded, state))
