"""One update of a model: gradients over several batches, the optimizer's step, and smoothed weights."""

import copy
from typing import Any

import torch

from bergamill.config.settings import TrainSettings
from bergamill.errors import UserError
from bergamill.nmt import eight_bit
from bergamill.nmt.batches import Batch
from bergamill.nmt.loss import TrainingLoss, tensors
from bergamill.nmt.model import Model
from bergamill.nmt.optimizer import learning_rate, make_optimizers
from bergamill.nmt.runtime import autocast, reduced_precision
from bergamill.nmt.team import Team
from bergamill.text.hashing import hash64


class Learner:
    def __init__(self, model: Model, settings: TrainSettings, team: Team) -> None:
        self.model, self.settings, self.team = model.train(), settings, team
        options, self.device = settings.options, model.output.bias.device
        self.smoothed = copy.deepcopy(model).eval().requires_grad_(False)
        self.updates = 0
        # The scales of 8-bit inputs, renewed at each validation.
        self.alphas: dict[str, float] = {}
        if settings.eight_bit:
            eight_bit.round_inputs(model, self.alphas)
        chunked = self.device.type == "cpu" and not settings.eight_bit
        self._loss = TrainingLoss(model, options.label_smoothing, options.guided_alignment_weight, chunked)
        self._optimizers = make_optimizers(model, options)
        half = reduced_precision(self.device, options.precision) is torch.float16
        self._scaler = torch.amp.GradScaler(self.device.type, enabled=half)

    def update(self, batches: list[Batch]) -> float:
        """Every member gets all batches and works on its share. Return the loss per target piece."""
        self.updates += 1
        # Gradients are taken at the rounded weights and applied to the exact ones.
        exact = eight_bit.round_weights(self.model) if self.settings.eight_bit else None
        loss = self._accumulate(batches)
        if exact is not None:
            eight_bit.restore_weights(self.model, exact)
        if not loss.isfinite() and not self._scaler.is_enabled():
            raise UserError(
                f"Training diverged at update {self.updates}: the loss is {loss.item()}. In marian-args, lower"
                " learn-rate or raise lr-warmup."
            )
        self._step()
        self._smooth()
        return loss.item()

    def _accumulate(self, batches: list[Batch]) -> torch.Tensor:
        pieces = sum(batch.pieces for batch in batches)
        total = torch.zeros((), device=self.device)
        self.model.zero_grad()
        for index in range(self.team.rank, len(batches), self.team.size):
            # Dropout follows the batch and not the process, so resuming needs no random state.
            torch.manual_seed(hash64(f"{self.settings.seed} {self.updates} {index}"))
            with autocast(self.device, self.settings.options.precision):
                loss = self._loss(*tensors(batches[index], self.device)) / pieces
            self._scaler.scale(loss).backward()
            total += loss.detach()
        self.team.sum([total, *(p.grad for p in self.model.parameters() if p.grad is not None)])
        return total

    def _step(self) -> None:
        options = self.settings.options
        rate = learning_rate(options, self.updates)
        if options.weight_decay:
            with torch.no_grad():
                torch._foreach_mul_(list(eight_bit.matrices(self.model)), 1 - rate * options.weight_decay)
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = rate * optimizer.param_groups[0].get("factor", 1)
            self._scaler.unscale_(optimizer)
        if options.clip_norm:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), options.clip_norm, foreach=True)
        for optimizer in self._optimizers:
            self._scaler.step(optimizer)
        self._scaler.update()

    @torch.no_grad()
    def _smooth(self) -> None:
        # As in Marian, the average forgets faster while there have been few updates.
        floor = self.settings.options.exponential_smoothing or 1.0
        share = max(floor, 9 / (self.updates + 9))
        for smoothed, current in zip(self.smoothed.parameters(), self.model.parameters(), strict=True):
            smoothed.lerp_(current, share)

    def _parts(self) -> list[Any]:
        return [self.model, self.smoothed, self._scaler, *self._optimizers]

    def state_dict(self) -> dict[str, Any]:
        return {"updates": self.updates, "alphas": self.alphas, "parts": [p.state_dict() for p in self._parts()]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.updates = state["updates"]
        self.alphas.update(state["alphas"])
        for part, saved in zip(self._parts(), state["parts"], strict=True):
            # Only float16 has a scaler's state, and training may have moved to another card.
            if saved:
                part.load_state_dict(saved)
