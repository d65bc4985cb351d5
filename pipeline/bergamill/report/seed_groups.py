"""Group the runs that differ only in their seed, and give each group's mean and deviation."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from scipy.stats import ttest_ind_from_stats

from bergamill.config.schema import ALL_ROLES, Config
from bergamill.config.server import CONNECTION_KEYS
from bergamill.report.comparison import Sentences, translations_of
from bergamill.report.run_data import Run

# These name a run, place its files or share out its work.
_KEYS_WITHOUT_EFFECT = (
    "experiment.name", "experiment.seed", "experiment.split-chunks", "experiment.alignment-shards",
    "experiment.alignment-chunk-lines", "extends", "output-dir", "mirrors", "keep-intermediate-files", "study",
)  # fmt: skip
_METRICS = ("chrf", "bleu", "comet")


@dataclass(frozen=True)
class SeedGroup:
    name: str
    settings: dict[str, Any]
    runs: list[Config]
    # Further runs with a seed that the group has already. They would make its deviation look smaller than it is.
    repeats: list[Config] = field(default_factory=list)


@dataclass(frozen=True)
class GroupScore:
    pair: str
    test_set: str
    model: str
    metric: str
    group: str
    runs: int
    mean: float
    # The sample standard deviation. One run has none.
    deviation: float | None
    # These two are against the first group that has the score.
    difference: float | None
    p: float | None


def _flattened(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _by_content(value: Any, config: Config) -> Any:
    """Replace the paths of local files with their hashes, so that a copy is the same file and an edit is not."""
    if isinstance(value, list):
        return [_by_content(item, config) for item in value]
    return config.resolved.content.get(value, value) if isinstance(value, str) else value


def deciding_settings(config: Config) -> dict[str, Any]:
    """Return all but the seed that decides a run's results, by dotted keys."""
    tree = config.model_dump(mode="json", exclude={"resolved", "dataset_options"})
    for role in ALL_ROLES:
        tree["datasets"][role] = [
            [
                dataset.importer,
                dataset.modifier,
                dataset.locations(config.languages_of(role, dataset)),
                config.options(dataset).model_dump(mode="json"),
                config.resolved.filters.get(dataset.key),
            ]
            for dataset in config.datasets.of(role)
        ]
    left_out = list(_KEYS_WITHOUT_EFFECT)
    for model in filter(config.continuation.is_served, ("teacher", "backward")):
        # A language model is known by its name, wherever and however fast it is served.
        left_out += [f"{config.continuation.key(model)}.{key.replace('_', '-')}" for key in ("urls", *CONNECTION_KEYS)]
    budget = config.resolved.budget
    if budget:
        # A budget's choices follow the machine's speed, which is never measured twice the same.
        left_out += [key for choice in budget.choices for key in choice.values]
        left_out += [key.replace("training-student.", "training-student-finetuned.") for key in left_out]
    else:
        tree["preset-vocab-size"] = config.resolved.preset_vocab_size
    prefixes = tuple(f"{key}." for key in left_out)
    return {key: _by_content(value, config) for key, value in _flattened(tree) if not f"{key}.".startswith(prefixes)}


def differing_keys(first: dict[str, Any], second: dict[str, Any]) -> list[str]:
    return [key for key in first | second if first.get(key) != second.get(key)]


def group_by_seed(runs: Sequence[Config]) -> list[SeedGroup]:
    """Return the groups in the order of their first runs, each named after that run."""
    groups: list[SeedGroup] = []
    for run in runs:
        settings = deciding_settings(run)
        group = next((group for group in groups if not differing_keys(group.settings, settings)), None)
        if group is None:
            name = run.experiment.name
            namesakes = [group for group in groups if _same_name_and_pair(group.runs[0], run)]
            groups.append(SeedGroup(f"{name}#{len(namesakes) + 1}" if namesakes else name, settings, [run]))
        elif any(other.experiment.seed == run.experiment.seed for other in group.runs):
            group.repeats.append(run)
        else:
            group.runs.append(run)
    return groups


def _same_name_and_pair(first: Config, second: Config) -> bool:
    return first.experiment.name == second.experiment.name and first.languages("train") == second.languages("train")


def welch_p(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Return the p-value of Welch's t-test, or None unless both groups have two runs and some scores differ."""
    if min(len(first), len(second)) < 2 or not (statistics.stdev(first) or statistics.stdev(second)):
        return None
    moments = [(statistics.fmean(scores), statistics.stdev(scores), len(scores)) for scores in (first, second)]
    return float(ttest_ind_from_stats(*moments[0], *moments[1], equal_var=False).pvalue)


def _scores_of(config: Config) -> Iterator[tuple[Sentences, str, str, str, float]]:
    """Yield each score of a run with the test set's sentences and name, the model and the metric."""
    run = Run(config)
    by_test_set = {scores.dataset: scores.models for scores in run.scores()}
    for model in run.layout.scored_models:
        for sentences, translations in translations_of(config, model).items():
            scores = by_test_set.get(translations.test_set, {}).get(model)
            for metric in _METRICS:
                if scores and metric in scores.metrics:
                    yield sentences, translations.test_set, model, metric, scores.metrics[metric].score


def group_scores(groups: Sequence[SeedGroup]) -> list[GroupScore]:
    """Return a row for each test set, model, metric and group. Test sets with the same sentences are one."""
    samples: dict[tuple[str, str, str, str], dict[str, list[float]]] = {}
    names: dict[Sentences, str] = {}
    for group in groups:
        for run in group.runs:
            pair = "-".join(run.languages("train"))
            for sentences, written_name, model, metric, score in _scores_of(run):
                name = _name_of_test_set(sentences, written_name, names)
                samples.setdefault((pair, name, model, metric), {}).setdefault(group.name, []).append(score)
    rows = []
    for key, by_group in samples.items():
        baseline = next(iter(by_group.values()))
        for name, scores in by_group.items():
            mean = statistics.fmean(scores)
            deviation = statistics.stdev(scores) if len(scores) > 1 else None
            difference = None if scores is baseline else mean - statistics.fmean(baseline)
            p_value = None if scores is baseline else welch_p(baseline, scores)
            rows.append(GroupScore(*key, name, len(scores), mean, deviation, difference, p_value))
    return sorted(rows, key=lambda row: (row.pair, row.test_set))


def _name_of_test_set(sentences: Sentences, written_name: str, names: dict[Sentences, str]) -> str:
    """Return the name that these sentences had first. Other sentences under the same name get a number."""
    # The backward model and the other direction have the sides exchanged.
    sides = min(sentences, (sentences[1], sentences[0]))
    if sides not in names:
        namesakes = [name for name in names.values() if name.partition("#")[0] == written_name]
        names[sides] = f"{written_name}#{len(namesakes) + 1}" if namesakes else written_name
    return names[sides]
