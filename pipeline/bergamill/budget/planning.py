"""Share a time budget out between a run's trainings and all its other work."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bergamill.budget.choices import (
    MAX_EPOCHS,
    MAX_TRANSFER_EPOCHS,
    SIZES,
    Situation,
    Size,
    choose_filter,
    choose_recipe,
    choose_settings,
    choose_shapes,
    encoding_seconds,
    has_time_for_a_teacher,
)
from bergamill.config.budget import BudgetPlan, Choice, PacedTraining, time_of_both
from bergamill.config.huggingface import with_tuning_options
from bergamill.config.layout import Layout
from bergamill.config.loading import WrittenConfig
from bergamill.config.parent import ParentRecord
from bergamill.config.presets import SHAPE_KEYS, Tree, overlay, read_preset
from bergamill.config.schema import Config
from bergamill.errors import UserError
from bergamill.steps import all_steps
from bergamill.steps.common.cards import awaits_machine_check
from bergamill.steps.common.declaration import TARGETS
from bergamill.steps.common.encoding import encoding_work
from bergamill.steps.common.estimates import ASSUMED_CARD, JOB_CORE_SECONDS, Work, count_parameters
from bergamill.steps.common.given_models import awaits_trial, given_model_work, translates_as_tried
from bergamill.steps.common.huggingface import fetched_teacher
from bergamill.steps.common.parent import known_parent
from bergamill.steps.common.sizes import (
    estimate_lines,
    imported_lines,
    main_role,
    pieces_per_line,
    student_lines,
    unsized_datasets,
)
from bergamill.steps.common.training import model_training_work, trained_models, training_options
from bergamill.text.durations import describe_duration
from bergamill.toolchain.speed import Machine

_SHARES = {"backward": 0.07, "parent": 0.48, "teacher": 0.45, "student": 0.48}
# With fewer pieces than this, a student is of no use on any corpus.
_MIN_STUDENT_PIECES = 400_000
# Jobs of each target in a run with one dataset in each role, where it is more than one.
_JOB_COUNTS = {
    "toolchain": 3, "download": 5, "analyze": 5, "clean": 3, "bicleaner": 6, "merge": 10, "backtranslate": 4,
    "align": 6, "translate": 7, "cefilter": 4, "shortlist": 2, "evaluate": 6, "export": 2, "report": 3,
}  # fmt: skip
# Each validation translates the dev set, and each training takes a while to start.
_TRAINING_OVERHEAD = 1.1
_SEARCH_STEPS = 10
# The start of a file that is sorted by length misleads by this much. A closer case is judged once the run has counted.
_GUESS_MARGIN = 3


def _nested(dotted_key: str, value: object) -> Tree:
    key, _, rest = dotted_key.partition(".")
    return {key: _nested(rest, value) if rest else value}


def _preset_changes(choices: list[Choice], laptop_arguments: Tree) -> Tree:
    """Return the choices as a preset has them, laid over the laptop preset's training."""
    # A CPU is fed while it trains. Shards for the weeks that a larger preset trains could take all of its budget.
    changes: Tree = {"marian-args": laptop_arguments, "experiment": {"feed": "opustrainer"}}
    for choice in choices:
        for key, value in choice.values.items():
            # A preset's size, unlike the user's, shrinks if the corpus cannot fill it.
            changes = overlay(changes, _nested("vocab-size" if key == "experiment.spm-vocab-size" else key, value))
    return changes


@dataclass(frozen=True)
class _Draft:
    """The choices for one size of models and one amount of training time."""

    situation: Situation
    choices: list[Choice]
    config: Config
    training_seconds: float
    other_seconds_by_target: dict[str, float]

    @property
    def other_seconds(self) -> float:
        return sum(self.other_seconds_by_target.values())

    @property
    def seconds(self) -> float:
        return self.training_seconds + self.other_seconds


class _Planner:
    def __init__(
        self, written: WrittenConfig, sized: Config, machine: Machine, parent: ParentRecord | None, recipe: Choice
    ) -> None:
        self._written = written
        self._sized = sized
        self._machine = machine
        self._parent = parent
        self._laptop_arguments = with_tuning_options(read_preset("laptop")["marian-args"], written.tree)
        self._pieces_per_line = pieces_per_line(sized)
        self._related_pairs = max(1, imported_lines(sized, "related"))
        self._related_pieces_per_line = pieces_per_line(sized, "related")
        self._pairs = max(1, imported_lines(sized, main_role(sized)) or student_lines(sized))
        has_both = translates_as_tried(sized) and Layout(sized).has_parallel
        self._given_teachers_mono = imported_lines(sized, "mono-src") if has_both else 0
        awaits_card = bool(machine.gpus) and not machine.card and awaits_machine_check(sized)
        awaits_parent = bool(sized.continuation.models.parent) and not parent
        awaits_teacher = awaits_trial(sized) or (Layout(sized).tunes_teacher and not fetched_teacher(sized))
        self._is_provisional = bool(unsized_datasets(sized)) or awaits_teacher or awaits_card or awaits_parent
        self._steps = list(all_steps().values())
        self._step_choices = [recipe, *self._choose_filter(self._config_with([recipe]))]
        with_steps = self._config_with(self._step_choices)
        self._layout = Layout(with_steps)
        models = trained_models(with_steps)
        self._trained = {model.partition("-")[0] for model in models if model != "student-finetuned"}
        self._names = [name for name in _SHARES if name != "parent" or name in self._trained]
        # A training whose length the user has set is work like any other.
        paced = [name for name in _SHARES if name in self._trained and not self._has_own_length(name)]
        self._reverse_training = Layout(sized).reverse_training
        # Other language pairs that are few beside the run's own get little time.
        shares = _SHARES | {"parent": _SHARES["parent"] * self._related_pairs / (self._related_pairs + self._pairs)}
        all_shares = sum(shares[name] * time_of_both(name, self._reverse_training) for name in paced)
        self._shares = {name: shares[name] / all_shares for name in paced}

    def _choose_filter(self, config: Config) -> list[Choice]:
        layout = Layout(config)
        is_needed = layout.backtranslates or config.continuation.models.backwards
        if is_needed or not layout.trains_teachers or unsized_datasets(config):
            return []
        return choose_filter(self._pairs * self._pieces_per_line)

    def _has_own_length(self, name: str) -> bool:
        return any(self._written.has(f"marian-args.training-{name}.after-{unit}") for unit in ("batches", "epochs"))

    def _config_with(self, choices: list[Choice]) -> Config:
        config = self._written.resolve(_preset_changes(choices, self._laptop_arguments))
        resolved = self._sized.resolved
        return config.with_resolved(line_counts=resolved.line_counts, words_per_line=resolved.words_per_line)

    def _seconds_per_piece(self, config: Config, name: str) -> float:
        models = config.experiment.teacher_ensemble if name == "teacher" else 1
        # A Hugging Face model trains on one card.
        gpus = min(1, self._machine.gpus) if config.continuation.is_tuned(name) else self._machine.gpus
        work = model_training_work(config, name, pieces=1)
        return _TRAINING_OVERHEAD * models * work.seconds(self._machine._replace(gpus=gpus))

    def _pieces(self, config: Config, name: str, training_seconds: float) -> float:
        if name in self._shares:
            return training_seconds * self._shares[name] / self._seconds_per_piece(config, name)
        options = training_options(config, name)
        return max(1, options.after_batches) * options.mini_batch_words * options.optimizer_delay

    def _other_seconds_by_target(self, config: Config) -> dict[str, float]:
        start_up = Work(core_seconds=JOB_CORE_SECONDS).seconds(self._machine)
        seconds: dict[str, float] = {
            target: start_up * _JOB_COUNTS.get(target, 1) for target in TARGETS if target != "study"
        }
        for step in self._steps:
            is_paced = step.trains_model and step.target in self._shares
            if step.target in seconds and not is_paced:
                seconds[step.target] += step.work(config).seconds(self._machine)
        if self._reverse_training:
            own_targets = TARGETS[TARGETS.index("backtranslate") :]
            seconds["reverse"] = sum(seconds.get(target, 0) for target in own_targets)
        return seconds

    def _translatable_lines(self, training_seconds: float) -> float:
        """Return the lines that a given teacher translates in as much time as the models train."""
        if not translates_as_tried(self._sized):
            return math.inf
        return training_seconds / given_model_work(self._sized, "teacher", lines=1).seconds(self._machine)

    def _draft(self, size: Size, training_seconds: float, spare_seconds: float = 0) -> _Draft:
        config = self._config_with([*self._step_choices, choose_shapes(size, self._machine.gpus, self._parent)])
        layout = self._layout
        for_encoding = encoding_seconds(training_seconds + spare_seconds)
        # The models' speed depends on the choices, which depend on that speed.
        for _ in range(2):
            pieces = {name: self._pieces(config, name, training_seconds) for name in self._names}
            situation = Situation(
                size=size,
                pairs=self._pairs,
                pieces_per_line=self._pieces_per_line,
                gpus=self._machine.gpus,
                pieces=pieces,
                widths={name: training_options(config, name).dim_emb for name in self._names},
                parameters={name: count_parameters(config, training_options(config, name)) for name in self._names},
                encodable_lines=for_encoding / encoding_work(1).seconds(self._machine),
                first_learner="teacher" if layout.trains_teachers and not layout.tunes_teacher else "student",
                is_student_alone="student" not in layout.student_mix,
                related_pairs=self._related_pairs,
                related_pieces_per_line=self._related_pieces_per_line,
                translatable_lines=self._translatable_lines(training_seconds),
                given_teachers_mono=self._given_teachers_mono,
                is_mono_only=layout.is_mono_only,
                parent=self._parent,
                tunes_teacher=layout.tunes_teacher,
            )
            choices = [*self._step_choices, *choose_settings(situation)]
            config = self._config_with(choices)
        return _Draft(situation, choices, config, training_seconds, self._other_seconds_by_target(config))

    def _longest_draft(self, size: Size, budget: float, shortest: _Draft) -> _Draft:
        """Return the draft with the most training that fits. Other work grows with the training."""
        best = shortest
        too_long = max(budget, shortest.training_seconds)
        for _ in range(_SEARCH_STEPS):
            draft = self._draft(size, (best.training_seconds + too_long) / 2)
            if draft.seconds <= budget:
                best = draft
            else:
                too_long = draft.training_seconds
        return best

    def _shortest_draft(self, size: Size) -> _Draft:
        draft = self._draft(size, 1)
        name = "teacher" if size.min_training_pieces and not self._layout.tunes_teacher else "student"
        least_pieces = size.min_training_pieces or _MIN_STUDENT_PIECES
        if name not in self._shares:
            # The last training that is paced stands in for it.
            name = next(reversed(self._shares), "")
        if not name:
            return draft
        return self._draft(size, least_pieces * self._seconds_per_piece(draft.config, name) / self._shares[name])

    def best_draft(self, budget: float) -> _Draft:
        shortest = self._shortest_draft(SIZES[0])
        margin = _GUESS_MARGIN if self._sized.resolved.has_guessed_sizes else 1
        if shortest.seconds > margin * budget and not self._is_provisional:
            least = 60 * math.ceil(shortest.seconds / 60)
            raise UserError(
                f"experiment.time-budget is {self._sized.experiment.time_budget}, but {self._basis()} need at least"
                f" {describe_duration(least)}. Give that much, or use fewer or smaller datasets."
            )
        best = self._longest_draft(SIZES[0], budget, shortest)
        for size in SIZES[1:]:
            if not self._shares or self._pairs * self._pieces_per_line < size.min_corpus_pieces:
                break
            shortest = self._shortest_draft(size)
            if shortest.seconds > budget:
                break
            longest = self._longest_draft(size, budget, shortest)
            # A slow teacher leaves a smaller corpus than the mono text would give.
            if longest.situation.is_mono_only and longest.situation.corpus_pieces < size.min_corpus_pieces:
                break
            best = longest
        return best

    def _basis(self) -> str:
        machine = self._machine
        processors = f"{machine.cores} core(s) of {machine.matrix_rate:.0f} GFLOP/s"
        if machine.gpus:
            name = machine.card.name if machine.card else f"GPU(s), taken to be as fast as an {ASSUMED_CARD.name}"
            processors = f"{machine.gpus} {name}"
        return f"{self._pairs:,} pairs of about {self._pieces_per_line:.0f} pieces on {processors}"

    def _max_pieces(self, config: Config, name: str) -> float:
        if name == "parent":
            return MAX_TRANSFER_EPOCHS * max(1, estimate_lines(config, "related")) * self._related_pieces_per_line
        lines = student_lines(config) if name == "student" else estimate_lines(config, main_role(config))
        epochs = MAX_TRANSFER_EPOCHS if config.continuation.is_tuned(name) else MAX_EPOCHS
        return epochs * max(1, lines) * self._pieces_per_line

    def _without_users_keys(self, choices: list[Choice]) -> tuple[Choice, ...]:
        """Return the choices that take effect."""
        models = {model.partition("-")[0] for model in self._layout.models}
        unused = [f"marian-args.training-{name}." for name in _SHARES if name not in self._trained]
        unused += [f"marian-args.decoding-{name}." for name in _SHARES if name not in models]
        if self._layout.tunes_teacher:
            unused += [f"marian-args.training-teacher.{key}" for key in SHAPE_KEYS]
        merged = self._layout.merged_corpora
        unused += [f"experiment.mono-max-sentences-{side}" for side in ("src", "trg") if f"mono-{side}" not in merged]
        if not self._sized.datasets.mono_trg:
            unused.append("experiment.backtranslate")
        kept = []
        for choice in choices:
            values = {
                key: value
                for key, value in choice.values.items()
                if not self._written.has(key) and not key.startswith(tuple(unused))
            }
            if values:
                kept.append(Choice(values=values, reason=choice.reason))
        return tuple(kept)

    def plan(self, budget: float) -> BudgetPlan:
        draft = self.best_draft(budget)
        useful_seconds = 0.0
        for name in self._shares:
            pieces = self._max_pieces(draft.config, name) * time_of_both(name, self._reverse_training)
            useful_seconds += pieces * self._seconds_per_piece(draft.config, name)
        ends_early = useful_seconds < draft.training_seconds
        if ends_early:
            draft = self._draft(draft.situation.size, useful_seconds, draft.training_seconds - useful_seconds)

        trainings = []
        limits = {}
        for name, share in self._shares.items():
            most_updates = math.ceil(self._max_pieces(draft.config, name) / draft.situation.batch(name))
            limits[f"marian-args.training-{name}.after-batches"] = most_updates
            earlier_targets = TARGETS[: TARGETS.index(name) + 1]
            trainings.append(
                PacedTraining(
                    name=name,
                    updates=min(most_updates, draft.situation.updates(name)),
                    share=share,
                    other_seconds_before=sum(draft.other_seconds_by_target[target] for target in earlier_targets),
                )
            )
        reason = f"Training ends by the clock, or here: more than {MAX_EPOCHS} passes over its text would not help."
        choices = [*draft.choices, Choice(values=limits, reason=reason)]
        return BudgetPlan(
            seconds=budget,
            basis=self._basis(),
            is_provisional=self._is_provisional,
            preset_changes=_preset_changes(choices, self._laptop_arguments),
            choices=self._without_users_keys(choices),
            trainings=tuple(trainings),
            other_seconds=draft.other_seconds,
            reverse_training=self._reverse_training,
            reverse_other_seconds=draft.other_seconds_by_target.get("reverse", 0),
            expected_seconds=draft.seconds if ends_early else budget,
        )


def _choose_recipe(
    written: WrittenConfig, sized: Config, planner: Callable[[Choice], _Planner], budget: float
) -> Choice:
    """Decide whether a teacher and back-translation get time. What the user has written stands."""
    experiment = sized.experiment
    layout = Layout(sized)
    has_spare_time = True
    if experiment.distil is not True and layout.first_learner and not unsized_datasets(sized):
        alone = planner(choose_recipe(distils=False, backtranslates=False))
        has_spare_time = has_time_for_a_teacher(alone.best_draft(budget).situation)
    return choose_recipe(
        distils=has_spare_time if experiment.distil == "auto" else experiment.distil,
        backtranslates=experiment.backtranslate if written.has("experiment.backtranslate") else has_spare_time,
    )


def plan_budget(written: WrittenConfig, sized: Config, machine: Machine) -> BudgetPlan:
    """Choose the settings for a config's time budget. `sized` is that config with the sizes of its datasets."""
    budget = sized.experiment.budget_seconds
    assert budget
    planner = partial(_Planner, written, sized, machine, known_parent(sized))
    return planner(_choose_recipe(written, sized, planner, budget)).plan(budget)
