"""Apply an update's gradients: weight decay, the optimizers' steps, and the running average of the weights."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bergamill.config.options import Training
from bergamill.nmt.models.model import Model
from bergamill.nmt.train.optimizer import Muon, Rate, make_optimizers, step_adam
from bergamill.nmt.train.shared_embeddings import FamilySteps
from bergamill.vocab.pieces import Vocabs


class _Part(NamedTuple):
    parameters: list[nn.Parameter]
    # Takes the learning rate.
    step: Callable[[Rate], None]


class WeightUpdate:
    """The step of all weights, in parts that touch no tensor of another, so that any core can take any part."""

    def __init__(self, model: Model, smoothed: Model, options: Training, vocabs: Vocabs | None) -> None:
        self._options = options
        self.optimizers = make_optimizers(model, options)
        self.family_steps = FamilySteps(model, vocabs, options) if vocabs and options.embedding_sharing else None
        self._smoothed = dict(zip(model.parameters(), smoothed.parameters(), strict=True))
        self.parameters = list(model.parameters())
        adam, *others = self.optimizers
        # The longest parts come first, so that the cores end together.
        self.parts = [_Part(adam.param_groups[0]["params"], self._step_adam)]
        for muon in others:
            assert isinstance(muon, Muon)
            self.parts += [_Part(chunk.parameters, partial(muon.step_chunk, chunk)) for chunk in muon.chunks]

    def _step_adam(self, rate: Rate) -> None:
        with self.family_steps.around_step(rate) if self.family_steps else nullcontext():
            adam = self.optimizers[0]
            step_adam(adam, rate * adam.param_groups[0]["factor"])

    @torch.no_grad()
    def step(self, part: _Part, gradient_scale: Tensor | float, rate: Rate) -> None:
        weights: list[Tensor] = list(part.parameters)
        torch._foreach_mul_([weight.grad for weight in weights if weight.grad is not None], gradient_scale)
        if decay := self._options.weight_decay:
            torch._foreach_mul_([weight for weight in weights if weight.ndim == 2], 1 - rate * decay)
        part.step(rate)

    def step_all(self, gradient_scale: Tensor, rate: Tensor) -> None:
        for part in self.parts:
            self.step(part, gradient_scale, rate)

    @torch.no_grad()
    def smooth(self, parameters: list[nn.Parameter], update: int) -> None:
        # As in Marian, the average forgets faster while there have been few updates.
        share = max(self._options.exponential_smoothing or 1.0, 9 / (update + 9))
        weights: list[Tensor] = list(parameters)
        torch._foreach_lerp_([self._smoothed[each] for each in parameters], weights, share)

    def tensors(self) -> Iterator[Tensor]:
        """Yield all that a step writes to and keeps, but the gradients."""
        yield from self._smoothed.keys()
        yield from self._smoothed.values()
        for optimizer in [*self.optimizers, *([self.family_steps.adam] if self.family_steps else [])]:
            for state in optimizer.state.values():
                yield from state.values()
