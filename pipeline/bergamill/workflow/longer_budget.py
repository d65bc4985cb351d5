"""Share out the time that a larger budget adds to a run whose trainings have finished, and take it back."""

from bergamill import paths
from bergamill.config.budget import SHARED_TRAININGS, BudgetExtension, BudgetPlan, PacedTraining, time_of_both
from bergamill.config.directions import directions_of
from bergamill.config.schema import Config
from bergamill.config.snapshots import read_all_snapshots, read_latest_snapshot
from bergamill.runs import clock, earlier_training
from bergamill.steps.common.training import budget_paces, training_options
from bergamill.text.atomic import read_json
from bergamill.text.durations import describe_duration
from bergamill.workflow.records import RecordStore

# A teacher carries on only if its translating again leaves this share of the time for training.
_LEAST_SHARE_WITH_TEACHER = 0.5
# With less, the steps after the student would be done again for next to nothing.
_LEAST_SHARE = 0.2


def _model_of(training: PacedTraining) -> str:
    return "teacher-1" if training.name == "teacher" else training.name


def _extension(plan: BudgetPlan, trainings: list[PacedTraining], used: float, budget: float) -> BudgetExtension:
    """Return the plan for these trainings, with all the work that follows the first of them done again."""
    done_for_good = trainings[0].other_seconds_before
    other_seconds = used + plan.other_seconds - done_for_good
    all_shares = sum(training.share * time_of_both(training.name, plan.reverse_training) for training in trainings)
    paced = []
    for training in trainings:
        start, end = plan.span(training, plan.seconds)
        share = training.share / all_shares
        updates = training.updates * share * (budget - other_seconds) / max(1, end - start)
        seconds_before = used + training.other_seconds_before - done_for_good
        changes = {"share": share, "updates": max(1, round(updates)), "other_seconds_before": seconds_before}
        paced.append(training.model_copy(update=changes))
    return BudgetExtension(trainings=tuple(paced), other_seconds=other_seconds)


def plan_extension(
    plan: BudgetPlan, trainings: list[PacedTraining], used: float, budget: float
) -> BudgetExtension | None:
    """Return how the trainings share what is left of the budget, or None if that is too little to be of use."""
    for chosen, least_share in ((trainings, _LEAST_SHARE_WITH_TEACHER), (trainings[-1:], _LEAST_SHARE)):
        extension = _extension(plan, chosen, used, budget)
        if budget - extension.other_seconds > max(0, least_share * (budget - used)):
            return extension
    return None


def _has_finished(config: Config, plan: BudgetPlan, training: PacedTraining) -> bool:
    record = RecordStore(config.run_folder).read(config.locate(paths.model(_model_of(training))))
    extensions = plan.extensions_of(training.name)
    return bool(record and record.is_finished and record.settings.get("budget-extensions", 0) == extensions)


def _can_use_more_time(config: Config, training: PacedTraining) -> bool:
    model = _model_of(training)
    results = earlier_training.find_results(config.run_folder / paths.model_folder(model))
    # A better backward model or parent would have all the run's work done again, and gain the export the least.
    if training.name in SHARED_TRAININGS or not results or not budget_paces(config, model):
        return False
    return read_json(results / paths.TRAINING_RECORD_NAME)["updates"] < training_options(config, model).after_batches


def _without_undone_extension(config: Config) -> Config:
    """Drop the last extension if the budget is back at what it was before, and none of its trainings has ended."""
    plan = config.resolved.budget
    budget = config.experiment.budget_seconds
    if not plan or not plan.extensions or not budget:
        return config
    budgets_before = [
        snapshot.experiment.budget_seconds or 0
        for snapshot in read_all_snapshots(config.run_folder)
        if snapshot.resolved.budget and snapshot.resolved.budget.extensions == plan.extensions[:-1]
    ]
    if budget > max(budgets_before, default=0) or _has_finished(config, plan, plan.extensions[-1].trainings[0]):
        return config
    return config.with_resolved(budget=plan.model_copy(update={"extensions": plan.extensions[:-1]}))


def with_changed_budget(config: Config) -> tuple[Config, str | None]:
    """Return the config with a plan for the time that the user has added to a finished run, and a notice of it."""
    config = _without_undone_extension(config)
    plan = config.resolved.budget
    budget = config.experiment.budget_seconds
    previous = read_latest_snapshot(config.run_folder) if plan else None
    if not plan or not budget or not previous or budget <= (previous.experiment.budget_seconds or budget):
        return config, None
    if not plan.trainings or not _has_finished(directions_of(config)[-1], plan, plan.trainings[-1]):
        return config, None
    trainings = [training for training in plan.trainings if _can_use_more_time(config, training)]
    if not trainings:
        return config, "The larger time-budget changes nothing: each model has had all its after-batches. Raise those."
    used = clock.used_seconds(config.run_folder)
    extension = plan_extension(plan, trainings, used, budget)
    if not extension:
        least = used + (plan.other_seconds - trainings[-1].other_seconds_before) / (1 - _LEAST_SHARE)
        return config, (
            f"The run has used {describe_duration(used)}, so the larger time-budget leaves no time to train. Give"
            f" more than {describe_duration(least + 60)}."
        )
    names = " and the ".join(training.name for training in extension.trainings)
    notice = f"The larger time-budget leaves {describe_duration(budget - used)} to train the {names} further."
    return config.with_resolved(budget=plan.model_copy(update={"extensions": (*plan.extensions, extension)})), notice
