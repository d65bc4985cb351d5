"""What was chosen for a run's time budget. It is recorded once, so that a resumed run is the same run."""

import math
from typing import Any

from bergamill.config.base import Positive, Section

# Both directions use these models as they are, and a larger budget does not train them again.
SHARED_TRAININGS = ("backward", "parent")


class Choice(Section):
    # By their dotted keys in the config.
    values: dict[str, Any]
    reason: str

    def describe_values(self) -> str:
        """Return the values by their sections, such as `training-teacher: dim-emb 128, enc-depth 3`."""
        sections: dict[str, list[str]] = {}
        for dotted_key, value in self.values.items():
            *_, section, key = dotted_key.split(".")
            shown = value["total"] if isinstance(value, dict) else value
            sections.setdefault(section, []).append(f"{key} {str(shown).lower()}")
        return "; ".join(f"{section}: {', '.join(items)}" for section, items in sections.items())


class PacedTraining(Section):
    """A training that ends by the run's clock."""

    # backward, parent, teacher or student.
    name: str
    # How many updates the machine is expected to manage.
    updates: Positive
    # Its share of the time that other work leaves.
    share: float
    # The time of all other work that comes before it.
    other_seconds_before: float


class BudgetExtension(Section):
    """How the time is shared out that the user has added to a finished run."""

    # Those that carry on. Their updates are those to come, and the time before them includes all that was used.
    trainings: tuple[PacedTraining, ...]
    other_seconds: float


def time_of_both(training: str, reverse_training: float) -> float:
    """Return how long a training takes in both directions together, if it takes 1 in the first."""
    return 1 if training in SHARED_TRAININGS else 1 + reverse_training


class BudgetPlan(Section):
    # The budget that it was made for.
    seconds: float
    # The corpus and the machine, in words.
    basis: str
    # The size of a dataset or the parent, or a given teacher's or the card's speed, was not known. A run chooses again.
    is_provisional: bool
    # What takes the place of the preset's vocab-size and marian-args, and is laid over its experiment section.
    preset_changes: dict[str, Any]
    choices: tuple[Choice, ...]
    trainings: tuple[PacedTraining, ...]
    other_seconds: float
    # Less than the budget if more training would not help.
    expected_seconds: float
    # With both directions: how long the reverse one trains beside the first, and its part of `other_seconds`.
    reverse_training: float = 0
    reverse_other_seconds: float = 0
    extensions: tuple[BudgetExtension, ...] = ()

    def extensions_of(self, model: str) -> int:
        """Return how often a larger budget has had the model carry on."""
        name = "teacher" if model.startswith("teacher-") else model
        return sum(training.name == name for extension in self.extensions for training in extension.trainings)

    def for_carrying_on(self, model: str) -> "BudgetPlan":
        """Return the plan by which a model that had finished is paced: the latest extension that has it, if any."""
        plans = (self.model_copy(update=dict(extension)) for extension in reversed(self.extensions))
        return next((plan for plan in plans if plan.training_of(model)), self)

    def training_of(self, model: str) -> PacedTraining | None:
        name = "teacher" if model.startswith("teacher-") else model
        return next((training for training in self.trainings if training.name == name), None)

    def span(self, training: PacedTraining, budget_seconds: float) -> tuple[float, float]:
        """Return the times on the run's clock at which a training should begin and end, under the present budget."""
        training_seconds = max(0.0, budget_seconds - self.other_seconds)
        earlier = self.trainings[: self.trainings.index(training)]
        start = training.other_seconds_before + training_seconds * sum(each.share for each in earlier)
        return start, start + training_seconds * training.share

    def for_reverse(self) -> "BudgetPlan":
        """Return the plan as the reverse direction sees it: its trainings follow all of the first direction."""
        extensions = tuple(
            extension.model_copy(update={"trainings": self._reverse_trainings(extension.trainings)})
            for extension in self.extensions
        )
        return self.model_copy(update={"trainings": self._reverse_trainings(self.trainings), "extensions": extensions})

    def _reverse_trainings(self, first: tuple[PacedTraining, ...]) -> tuple[PacedTraining, ...]:
        first_share = sum(training.share for training in first)
        trainings = [PacedTraining(name="first-direction", updates=1, share=first_share, other_seconds_before=0)]
        for training in first:
            if training.name in SHARED_TRAININGS:
                continue
            changes = {
                "updates": math.ceil(self.reverse_training * training.updates),
                "share": self.reverse_training * training.share,
                "other_seconds_before": training.other_seconds_before + self.reverse_other_seconds,
            }
            trainings.append(training.model_copy(update=changes))
        return tuple(trainings)
