"""GPT-style and BERT-style models, made of the translation model's layers so that its trainer takes them.

In their batches the source is the input, and the target is what each position should predict.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bergamill.config.options import Shape
from bergamill.nmt.models.architecture import Architecture
from bergamill.nmt.models.embedding import Pieces, embed_source
from bergamill.nmt.models.kernels import dropout
from bergamill.nmt.models.model import Model, State
from bergamill.nmt.models.padded_layout import PaddedLayout
from bergamill.nmt.models.transformer import EncoderLayer, initialize_layers


class LanguageModel(Model):
    def __init__(self, shape: Shape, vocab_size: int, causal: bool, dropout: float = 0, labels: int = 0) -> None:
        """Build a model that predicts one of `labels` classes, or a piece if there are none."""
        super().__init__(Architecture(shape, vocab_size, labels or vocab_size, joint=not labels))
        self.causal = causal
        self.dropout = dropout
        layers = [EncoderLayer(f"encoder_l{n + 1}", self.architecture, dropout) for n in range(shape.enc_depth)]
        self.layers = nn.ModuleList(layers)
        initialize_layers(layers, [])

    def forward(self, src: Tensor, src_mask: Tensor, trg: Tensor) -> Tensor:
        mask = src_mask[:, None, None, :]
        if self.causal:
            mask = mask & torch.ones(src.size(1), src.size(1), dtype=torch.bool, device=src.device).tril()
        layout = PaddedLayout(self.architecture.shape.transformer_heads, mask)
        embedded = embed_source(Pieces.padded(src), self.src_embeddings)
        x = layout.rows(dropout(embedded, self.dropout if self.training else 0))
        for layer in self.layers:
            x = layer(x, layout)
        return x.exact

    def start(self, src: Tensor, src_mask: Tensor) -> State:
        """Return the state from which `step` continues the prompts."""
        return State([], [src, src_mask.sum(1)])

    def step(self, previous: Tensor | None, state: State) -> Tensor:
        """Append the previous pieces, and return the hidden state that predicts the next ones.

        It reads the whole text again, which will do for a study's short texts.
        """
        ids, lengths = state.history
        rows = torch.arange(len(ids), device=ids.device)
        if previous is not None:
            ids = F.pad(ids, (0, 1))
            ids[rows, lengths] = previous
            lengths = lengths + 1
        state.history = [ids, lengths]
        mask = torch.arange(ids.size(1), device=ids.device) < lengths[:, None]
        return self(ids, mask, ids)[rows, lengths - 1]
