"""The config of the reverse direction of a run that has both. It is the run's own, with the languages exchanged."""

import math
from typing import TypeVar

from bergamill import paths
from bergamill.config.base import Section
from bergamill.config.continuation import Continuation, GivenModels
from bergamill.config.layout import Layout
from bergamill.config.marian_args import MarianArgs
from bergamill.config.options import Training
from bergamill.config.schema import Config

AnySection = TypeVar("AnySection", bound=Section)


def _exchanged(section: AnySection, first: str, second: str) -> AnySection:
    return section.model_copy(update={first: getattr(section, second), second: getattr(section, first)})


def _in_other_role(dataset_id: str) -> str:
    role, _, name = dataset_id.partition("/")
    return f"{paths.other_role(role)}/{name}"


def _shortened(options: Training, share: float) -> Training:
    limits = {name: math.ceil(share * getattr(options, name)) for name in ("after_batches", "after_epochs")}
    return options.model_copy(update=limits)


def _reverse_arguments(config: Config) -> MarianArgs:
    arguments = config.marian_args
    layout = Layout(config)
    # Under a budget it is the clock that shortens them.
    share = 1 if config.experiment.time_budget else layout.reverse_training
    changes = {
        # The first direction's teacher is the backward model, or its student if it has none.
        "training_backward": arguments.training_student if layout.trains_student_alone else arguments.training_teacher,
        "training_teacher": _shortened(arguments.training_teacher, share),
        "training_student": _shortened(arguments.training_student, share),
    }
    return arguments.model_copy(update=changes)


def _reverse_continuation(given: Continuation) -> Continuation:
    vocab = _exchanged(given.vocab, "src", "trg") if given.vocab else None
    return given.model_copy(update={"vocab": vocab, "models": GivenModels(parent=given.models.parent)})


def reverse_of(config: Config) -> Config:
    """Return the reverse direction's config.

    What belongs to a language moves with it. The caps on mono text belong to its use, and so they stay.
    """
    experiment = _exchanged(config.experiment, "src", "trg")
    by_language = {
        name: _exchanged(getattr(experiment, name), "mono_src", "mono_trg")
        for name in ("monocleaner", "hplt_min_doc_score")
    }
    sections = {
        "experiment": experiment.model_copy(update=by_language),
        "datasets": _exchanged(config.datasets, "mono_src", "mono_trg").model_copy(update={"related": ()}),
        "continuation": _reverse_continuation(config.continuation),
        "marian_args": _reverse_arguments(config),
    }
    resolved = config.resolved
    return config.model_copy(update=sections).with_resolved(
        is_reverse=True,
        moved_to=config.run_folder,
        line_counts={_in_other_role(name): count for name, count in resolved.line_counts.items()},
        budget=resolved.budget.for_reverse() if resolved.budget else None,
    )


def directions_of(config: Config) -> list[Config]:
    """Return a config for each direction of a run."""
    if config.experiment.both_directions and not config.resolved.is_reverse:
        return [config, reverse_of(config)]
    return [config]
