"""Sum the gradients of an update's batches, in as few passes as memory allows, and over all processes."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from bergamill.errors import UserError
from bergamill.nmt.batches import Batch
from bergamill.nmt.models.loss import TrainingLoss
from bergamill.nmt.models.packed_pairs import PackedPairs
from bergamill.nmt.train.core_group import CoreGroup, shared_zeros
from bergamill.nmt.train.minimum_risk import sampled_batches
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.replay import Replayed

log = logging.getLogger(__name__)
# A pass of this size keeps any card busy with the smallest model.
_MAX_MERGED_PIECES = 1 << 16


def _padded_pieces(batch: Batch) -> int:
    return max(batch.src.size, batch.trg.size)


def plan_passes(batches: Sequence[Batch], max_pieces: int, merge: bool) -> Iterator[tuple[int, list[Batch]]]:
    """Cut and merge batches into passes of at most `max_pieces`. Each comes with the index of its first batch."""
    members: list[Batch] = []
    first = 0
    for index, batch in enumerate(batches):
        for part in batch.parts(max_pieces):
            if members and (not merge or sum(map(_padded_pieces, [*members, part])) > max_pieces):
                yield first, members
                members = []
            if not members:
                first = index
            members.append(part)
    if members:
        yield first, members


class GradientSum:
    """One flat tensor, of which each parameter's `grad` is a view. GPUs exchange it in one call."""

    def __init__(self, loss: TrainingLoss, group: ProcessGroup, cores: CoreGroup) -> None:
        self._loss = loss
        self._group = group
        self._cores = cores
        self._parameters = list(loss.model.parameters())
        sizes = [parameter.numel() for parameter in self._parameters]
        # Each core has a row, and the first takes their sum. The loss and the number of pieces travel with it.
        make_zeros = shared_zeros if cores.size > 1 else self._parameters[0].new_zeros
        self._rows = make_zeros(cores.size, sum(sizes) + 2)
        self.flat = self._rows[0, :-2]
        self.loss = self._rows[0, -2]
        self.pieces = self._rows[0, -1]
        self._views = [
            [part.view_as(each) for part, each in zip(row[:-2].split(sizes), self._parameters, strict=True)]
            for row in self._rows
        ]
        for parameter, view in zip(self._parameters, self._views[0], strict=True):
            parameter.grad = view
        self._merges = loss.goes_by_rows
        self.passes = Replayed(self._add, self.flat.device, records=loss.goes_by_rows)
        self._recorded_with: tuple[dict[str, float], bool] = ({}, False)
        # It is halved when memory runs out.
        self._max_pass_pieces = _MAX_MERGED_PIECES if self._merges else loss.options.mini_batch_words

    @property
    def functions_of_cores(self) -> list[Callable[..., Any]]:
        return [self._compute_share, self._sum_columns]

    def compute(
        self, batches: Sequence[Batch], factor: Tensor, seeds: Sequence[int], with_samples: bool = False
    ) -> Tensor:
        """Sum the loss of all processes' batches, and its gradients times `factor`. Return the norm of those.

        Each batch has a seed for its dropout. `with_samples` adds the gradients of minimum risk training.
        """
        cores = range(self._cores.size)
        if len(cores) == 1:
            self._compute_share(0, batches, factor, seeds, self._loss.alphas, with_samples)
            self._group.sum(self._rows[0])
            return torch.linalg.vector_norm(self.flat)
        shares = [[batch.share(core, len(cores)) for batch in batches] for core in cores]
        arguments = [(core, shares[core], float(factor), seeds, self._loss.alphas, with_samples) for core in cores]
        self._cores.call(self._compute_share, arguments)
        self._rows[0, -2:] = self._rows[:, -2:].sum(0)
        return torch.tensor(math.hypot(*self._cores.call(self._sum_columns, [(core,) for core in cores])))

    def _sum_columns(self, core: int) -> float:
        """Add one core's part of the columns into the first row, and return its norm."""
        total, *others = self._rows[:, :-2].tensor_split(self._cores.size, dim=1)[core]
        for other in others:
            total += other
        return float(torch.linalg.vector_norm(total))

    def _compute_share(
        self,
        core: int,
        batches: Sequence[Batch],
        factor: Tensor | float,
        seeds: Sequence[int],
        alphas: dict[str, float],
        with_samples: bool,
    ) -> None:
        self._loss.alphas.update(alphas)
        if (alphas, with_samples) != self._recorded_with:
            self.passes.forget()
            self._recorded_with = (dict(alphas), with_samples)
            # Dropout would hide the small differences between a sentence's samples.
            self._loss.model.train(not with_samples)
        samples = []
        if with_samples:
            for batch, seed in zip(batches, seeds, strict=True):
                _seed_dropout(seed ^ core, self.flat.device)
                samples += sampled_batches(self._loss.model, batch, self._loss.options.precision)
        while not self._try_passes(core, batches, samples, torch.as_tensor(factor), seeds):
            self.passes.forget()
            torch.cuda.empty_cache()
        self._rows[core, -1].fill_(sum(batch.pieces for batch in batches))

    def _try_passes(
        self, core: int, batches: Sequence[Batch], samples: Sequence[Batch], factor: Tensor, seeds: Sequence[int]
    ) -> bool:
        """Return whether memory sufficed. If not, the next try makes smaller passes, which sum to the same."""
        seeded = None
        passes = (plan_passes(each, self._max_pass_pieces, self._merges) for each in (batches, samples))
        for index, members in chain.from_iterable(passes):
            is_first = seeded is None
            if index != seeded:
                _seed_dropout(seeds[index] ^ core, self.flat.device)
                seeded = index
            try:
                self.passes(core, factor, is_first, members[0].weights is None, *self._loss.prepare(members))
            except torch.OutOfMemoryError as error:
                if sum(len(batch.src) for batch in members) == 1:
                    raise UserError(
                        "The GPU has no room for this model. Use a larger card, or a smaller preset."
                    ) from error
                self._max_pass_pieces = sum(map(_padded_pieces, members)) // 2
                log.info("Out of memory. Batches now go through in passes of %d pieces.", self._max_pass_pieces)
                return False
        if seeded is None:
            self._rows[core].zero_()
        return True

    def _add(self, core: int, factor: Tensor, is_first: bool, are_references: bool, *pairs: Any) -> None:
        loss = self._loss(PackedPairs(*pairs))
        gradients = torch.autograd.grad(loss, self._parameters, factor, materialize_grads=True)
        # The loss that is shown stays that of the references, so that its curve can be read to the end.
        totals = [self._rows[core, -2]]
        terms = [loss.detach() * are_references]
        for view, gradient in zip(self._views[core], gradients, strict=True):
            if gradient.is_sparse:
                (view.zero_() if is_first else view).add_(gradient)
            else:
                totals.append(view)
                terms.append(gradient)
        write = torch._foreach_copy_ if is_first else torch._foreach_add_
        write(totals, terms)


def _seed_dropout(seed: int, device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)
    else:
        torch.default_generator.manual_seed(seed)
