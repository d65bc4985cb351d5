"""Let pieces that differ only in case, or in a space before them, learn from each other.

`▁file`, `File` and `▁FILE` start with like embeddings, and take a part of each step together. A model then translates
capitals after seeing few of them. The engine needs nothing for it, since each piece still has a row of its own.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from bergamill.config.options import Training
from bergamill.nmt.models.model import Model
from bergamill.nmt.train.optimizer import Rate, make_adam, step_adam
from bergamill.text import casing
from bergamill.vocab.pieces import Vocab, Vocabs

# Lower case, a first capital and all capitals, each with and without a space.
_FORMS = 6


def families(pieces: Sequence[str]) -> Tensor:
    """Return a number for each piece, which is the same for pieces that differ only in case or in a first space."""
    numbers: dict[str, int] = {}
    # A vocabulary has no one language. These capitals lack the accents of Greek and the dot of Turkish.
    keys = (casing.upper(piece.lstrip("▁"), "el").replace("İ", "I") for piece in pieces)
    return torch.tensor([numbers.setdefault(key, len(numbers)) for key in keys])


def _form(piece: str) -> int:
    letters = piece.lstrip("▁")
    if letters == letters.lower():
        case = 0
    elif len(letters) > 1 and letters.isupper():
        case = 2
    else:
        case = 1
    return 2 * case + int(piece.startswith("▁"))


def _tables(model: Model, vocabs: Vocabs) -> list[tuple[Tensor, Vocab]]:
    if model.architecture.joint:
        return [(model.output.weight, vocabs.trg)]
    return [(model.src_embeddings, vocabs.src), (model.output.weight, vocabs.trg)]


@torch.no_grad()
def initialize_families(model: Model, vocabs: Vocabs) -> None:
    """Make each random embedding the sum of its family's vector, its form's vector, and a little of its own."""
    for table, vocab in _tables(model, vocabs):
        pieces = vocab.pieces()
        of_family = table[families(pieces)]
        of_form = (torch.randn(_FORMS, table.size(1)) * table.std())[list(map(_form, pieces))]
        own = torch.randn_like(table) * table.std()
        table.copy_(0.85 * of_family + 0.4 * of_form + 0.3 * own)


class FamilySteps:
    """Replaces a share of each embedding's step with a step of Adam on the summed gradient of its family."""

    def __init__(self, model: Model, vocabs: Vocabs, options: Training) -> None:
        self._share = options.embedding_sharing
        self._rate_factor = options.adam_rate_factor if options.optimizer == "muon" else 1
        self._tables = []
        for table, vocab in _tables(model, vocabs):
            family_of = families(vocab.pieces()).to(table.device)
            # Adam moves this from zero at each update, so that it holds the families' step.
            step = nn.Parameter(table.new_zeros(int(family_of.max()) + 1, table.size(1)))
            self._tables.append((table, family_of, step))
        self.adam = make_adam([step for *_, step in self._tables], options, self._rate_factor)

    @contextmanager
    def around_step(self, rate: Rate) -> Iterator[None]:
        """Wrap the step of the model's own optimizers."""
        starts = [table.detach().clone() for table, *_ in self._tables]
        yield
        with torch.no_grad():
            for table, family_of, step in self._tables:
                assert table.grad is not None
                step.zero_()
                step.grad = torch.zeros_like(step).index_add_(0, family_of, table.grad)
            step_adam(self.adam, rate * self._rate_factor)
            for (table, family_of, step), start in zip(self._tables, starts, strict=True):
                table.lerp_(start.add_(step.index_select(0, family_of)), self._share)

    def state_dict(self) -> dict[str, Any]:
        return self.adam.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.adam.load_state_dict(state)
