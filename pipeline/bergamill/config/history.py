"""Carry over from a run's earlier configs what keeps its finished work valid.

A dataset that was moved keeps its name in the run, datasets keep the scorer that scored them, and work that is partly
done keeps its number of shards.
"""

from pathlib import Path, PurePosixPath
from typing import Any, get_args

from bergamill import paths
from bergamill.config.budget import BudgetPlan
from bergamill.config.datasets import Dataset
from bergamill.config.layout import CLEANED_ROLES, Layout, dataset_id, group_suffix
from bergamill.config.schema import ALL_ROLES, Config, Role, ShardedStage
from bergamill.config.snapshots import is_settled, read_all_snapshots, read_latest_snapshot, starting_folder


def continue_history(config: Config) -> Config:
    """Return the config as a continuation of the run that its folder holds. A new variant continues its base."""
    snapshots = read_all_snapshots(starting_folder(config))
    snapshots = [snapshot for snapshot in snapshots if snapshot.languages("train") == config.languages("train")]
    has_vocab = snapshots and _has_begun_vocab(snapshots[0].run_folder)
    began_with_both = snapshots[0].resolved.began_with_both if has_vocab else config.experiment.both_directions
    config = config.with_resolved(began_with_both=began_with_both)
    if not snapshots:
        return config.with_resolved(scoring_groups=(_cleaned_dataset_ids(config),))
    config = _with_first_names(config, snapshots)
    return config.with_resolved(
        scoring_groups=_scoring_groups(config, snapshots[0]), shard_counts=_kept_shard_counts(config, snapshots[0])
    )


def _has_begun_vocab(run_folder: Path) -> bool:
    return any(run_folder.glob("vocab/*.spm")) or any(run_folder.glob(paths.record("vocab/*")))


def recorded_budget_plan(run_folder: Path) -> BudgetPlan | None:
    """Return the choices for the run's time budget. They stand once the run has settled."""
    snapshots = read_all_snapshots(run_folder) if is_settled(run_folder) else []
    return next((snapshot.resolved.budget for snapshot in snapshots if snapshot.resolved.budget), None)


def inherited_budget_plan(config: Config) -> BudgetPlan | None:
    """Return the choices of the nearest base that had the same time for the same pairs.

    Choosing again would give other settings, since the machine's speed is never measured twice the same.
    """
    for folder in config.resolved.bases:
        base = read_latest_snapshot(folder)
        plan = recorded_budget_plan(folder)
        if base and plan and _budget_basis(base) == _budget_basis(config):
            return plan
    return None


def _budget_basis(config: Config) -> tuple[object, ...]:
    train = [(dataset.key, _content_identity(config, "train", dataset)) for dataset in config.datasets.of("train")]
    return config.experiment.budget_seconds, config.languages("train"), train, Layout(config).reverse_training


def _content_identity(config: Config, role: Role, dataset: Dataset) -> tuple[object, ...]:
    """Return what a local dataset still has after a move. The suffix counts, since it can decide the format."""
    hashes = list(map(config.resolved.content.get, dataset.locations(config.languages_of(role, dataset))))
    return dataset.modifier, PurePosixPath(dataset.name).suffix, hashes


def _earlier_name(config: Config, role: Role, dataset: Dataset, snapshots: list[Config]) -> Dataset:
    """Return the dataset under the name by which the run last knew its content."""
    identity = _content_identity(config, role, dataset)
    for snapshot in snapshots:
        local = [earlier for earlier in snapshot.datasets.of(role) if earlier.importer == "file"]
        alike = [earlier for earlier in local if _content_identity(snapshot, role, earlier) == identity]
        if dataset in alike:
            return dataset
        for earlier in alike:
            locations = earlier.locations(snapshot.languages_of(role, earlier))
            is_in_use = any(path in config.resolved.content for path in locations)
            if not is_in_use:
                return earlier
    return dataset


def _with_first_names(config: Config, snapshots: list[Config]) -> Config:
    """Give each moved dataset its earlier name back, and note where its files are now."""
    renamed: dict[Dataset, Dataset] = {}
    moved: dict[str, str] = {}
    spelt: dict[str, str] = {}
    for role in ALL_ROLES:
        for dataset in config.datasets.of(role):
            if dataset.importer != "file":
                continue
            languages = config.languages_of(role, dataset)
            earlier = renamed.get(dataset) or _earlier_name(config, role, dataset, snapshots)
            if earlier != dataset and (dataset in renamed or earlier not in renamed.values()):
                renamed[dataset] = earlier
                moved.update(zip(earlier.locations(languages), dataset.locations(languages), strict=True))
                spelt |= config.places.spelt_names(dataset, languages)
    if not renamed:
        return config
    content = config.resolved.content | {old: config.resolved.content[new] for old, new in moved.items()}
    moved_files = {old: spelt[new] for old, new in moved.items()}
    return _rename_datasets(config, renamed).with_resolved(content=content, moved_files=moved_files)


def _rename_datasets(config: Config, renamed: dict[Dataset, Dataset]) -> Config:
    def new_name(name: str) -> str:
        return next((earlier.key for dataset, earlier in renamed.items() if dataset.is_called(name)), name)

    def rename_keys(values: dict[str, Any]) -> dict[str, Any]:
        return {new_name(name): value for name, value in values.items()}

    tree = config.model_dump(mode="json")
    tree["datasets"] = {role: [new_name(key) for key in keys] for role, keys in tree["datasets"].items()}
    tree["dataset-options"] = rename_keys(tree["dataset-options"])
    tree["resolved"]["filters"] = rename_keys(tree["resolved"]["filters"])
    experiment = tree["experiment"]
    for thresholds in (experiment["bicleaner"], *experiment["monocleaner"].values()):
        thresholds["dataset-thresholds"] = rename_keys(thresholds["dataset-thresholds"])
    return Config.model_validate(tree)


def _cleaned_dataset_ids(config: Config) -> tuple[str, ...]:
    return tuple(dataset_id(role, dataset) for role in CLEANED_ROLES for dataset in config.datasets.of(role))


def _scoring_groups(config: Config, previous: Config) -> tuple[tuple[str, ...], ...]:
    """Put new datasets into a group of their own once scoring has begun, so that the others' scores stand.

    A dataset that has left the config stays in its group, so that putting it back restores the run.
    """
    groups = previous.resolved.scoring_groups or (_cleaned_dataset_ids(previous),)
    known = {member for group in groups for member in group}
    added = tuple(member for member in _cleaned_dataset_ids(config) if member not in known)
    if not added:
        return groups
    if _scoring_has_begun(previous.run_folder, len(groups) - 1, groups[-1]):
        return (*groups, added)
    return (*groups[:-1], groups[-1] + added)


def _scoring_has_begun(run_folder: Path, index: int, members: tuple[str, ...]) -> bool:
    suffix = group_suffix(index)
    signs = [paths.scorer(suffix), paths.shard("input", paths.scoring_shards(suffix), 1)]
    signs += [paths.dataset_stats("bicleaner", *member.split("/")) for member in members]
    return any((run_folder / path).exists() for path in signs)


def _is_partly_done(stage: ShardedStage, run_folder: Path) -> bool:
    """Tell whether a shard of the stage has results that are not yet joined with the others'."""

    def exists(pattern: str) -> bool:
        return any(run_folder.glob(pattern))

    def has_translations(corpus: str) -> bool:
        pattern = paths.shard("translated", corpus, "*")
        return exists(pattern) or exists(paths.partial_output(pattern))

    match stage:
        case "scoring":
            return exists(paths.shard("scores", paths.scoring_shards("*"), "*"))
        case "backtranslation":
            return has_translations("mono-trg")
        case "translation":
            return has_translations("parallel") or has_translations("mono-src")
        case "rescoring":
            return exists(paths.shard("scores", "distilled", "*"))
        case "alignment":
            corpora = ("parallel", "related", "backtranslated", "student", paths.UPDATE)
            return any(exists(paths.links(corpus, "*")) and not exists(paths.aligned(corpus)) for corpus in corpora)


def _kept_shard_counts(config: Config, previous: Config) -> dict[ShardedStage, int]:
    kept = {}
    for stage in get_args(ShardedStage):
        count = Layout(previous).shard_count(stage)
        folders = (config.run_folder, config.run_folder / paths.REVERSE)
        if count != Layout(config).shard_count(stage) and any(_is_partly_done(stage, folder) for folder in folders):
            kept[stage] = count
    return kept
