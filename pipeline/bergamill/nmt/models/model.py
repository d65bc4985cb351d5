"""What training and search ask of a model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from bergamill.nmt.models.architecture import Architecture
from bergamill.nmt.models.kernels import linear

# Small, so that what is learnt soon outweighs what was drawn.
_EMBEDDING_SCALE = 0.4


@dataclass
class State:
    """What a decoder keeps between steps."""

    # Fixed, with a row for each sentence.
    memory: list[Tensor]
    # Renewed at each step, with a row for each hypothesis; those of one sentence are neighbours.
    history: list[Tensor]
    position: int = 0

    def keep_hypotheses(self, rows: Tensor) -> None:
        self.history = [tensor.index_select(0, rows) for tensor in self.history]

    def keep_sentences(self, rows: Tensor) -> None:
        self.memory = [tensor.index_select(0, rows) for tensor in self.memory]


class QuantizableLinear(nn.Linear):
    """A matrix product, with the names that Marian gives its weight and bias."""

    def __init__(self, weight_name: str, bias_name: str | None, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=bias_name is not None)
        self.weight_name = weight_name
        self.bias_name = bias_name
        nn.init.xavier_uniform_(self.weight)
        if bias_name is not None:
            nn.init.zeros_(self.bias)

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


def _random_embeddings(pieces: int, width: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(pieces, width).normal_(std=_EMBEDDING_SCALE * width**-0.5))


class Model(nn.Module, ABC):
    """An encoder and a decoder. Sources are [batch, source] ids with a mask that is true on real pieces."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width = architecture.shape.dim_emb
        weight_name = architecture.embedding_names[1] if architecture.tied else "decoder_ff_logit_out_Wt"
        self.output = QuantizableLinear(weight_name, "decoder_ff_logit_out_b", width, architecture.trg_size)
        self.output.weight = _random_embeddings(architecture.trg_size, width)
        is_one_matrix = architecture.joint and architecture.tied
        self.src_embeddings = self.output.weight if is_one_matrix else _random_embeddings(architecture.src_size, width)
        if not architecture.tied:
            self.untied_embeddings = (
                self.src_embeddings if architecture.joint else _random_embeddings(architecture.trg_size, width)
            )

    @property
    def trg_embeddings(self) -> Tensor:
        return self.output.weight if self.architecture.tied else self.untied_embeddings

    @abstractmethod
    def forward(self, src: Tensor, src_mask: Tensor, trg: Tensor) -> Tensor:
        """Return [batch, target, width] for the output layer. Position t has seen the target before t."""

    @abstractmethod
    def start(self, src: Tensor, src_mask: Tensor) -> State:
        """Encode the sources, and return a state with one empty hypothesis for each."""

    @abstractmethod
    def step(self, previous: Tensor | None, state: State) -> Tensor:
        """Take each hypothesis's last piece, or None at the start; return [hypotheses, width]."""
