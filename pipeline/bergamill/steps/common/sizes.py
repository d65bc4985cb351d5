"""How much text a run has, as far as that is known before and while it runs."""

import csv
from pathlib import Path

from bergamill import paths
from bergamill.config.datasets import HELD_OUT_SHARE, Dataset
from bergamill.config.layout import Layout, dataset_id
from bergamill.config.schema import Config, Role
from bergamill.config.snapshots import starting_folder
from bergamill.steps.common.datasets import HELD_OUT_ROLES, mono_caps
from bergamill.text.atomic import read_json

# The lines of all the datasets of one role, for as long as their size is not known.
_TYPICAL_LINES = {"smoke": 2000, "laptop": 30_000, "gpu": 3_000_000, "production": 50_000_000}
_TYPICAL_TEST_LINES = 1000
_TYPICAL_WORDS_PER_LINE = 15
_PIECES_PER_WORD = 1.5


def import_stats(config: Config, role: Role, dataset: Dataset) -> Path:
    return starting_folder(config) / config.locate(paths.dataset_stats("download", role, dataset.file_name))


def known_lines(config: Config, role: Role, dataset: Dataset) -> int | None:
    """Return a dataset's lines, if its start has been inspected or the run has imported it."""
    inspected = config.resolved.line_counts.get(dataset_id(role, dataset))
    stats = import_stats(config, role, dataset)
    if inspected is None and stats.exists():
        return read_json(stats)["kept"]
    return inspected and min(inspected, config.options(dataset).max_sentences or inspected)


def main_role(config: Config) -> Role:
    """Return the role of the text that a run's size goes by."""
    return "mono-src" if Layout(config).is_mono_only else "train"


def unsized_datasets(config: Config) -> list[Dataset]:
    """Return the datasets of the main role whose size is not known yet."""
    role = main_role(config)
    return [dataset for dataset in config.datasets.of(role) if known_lines(config, role, dataset) is None]


def imported_lines(config: Config, role: Role) -> int:
    """Return the lines of a role's datasets. Those whose size is not known are assumed to be typical, together."""
    counts = [known_lines(config, role, dataset) for dataset in config.datasets.of(role)]
    lines = sum(count or 0 for count in counts)
    if None in counts or (role == "train" and config.continuation.corpora.parallel):
        lines += _TYPICAL_LINES[config.experiment.preset]
    return lines


def estimate_lines(config: Config, role: Role) -> int:
    """Return the lines of a role that are left after merging has applied its cap."""
    lines = imported_lines(config, role)
    experiment = config.experiment
    cap = experiment.parent_max_sentences if role == "related" else experiment.corpus_max_sentences
    if caps := mono_caps(config, role):
        cap = caps.total
    return min(lines, cap or lines)


def student_lines(config: Config) -> int:
    """Return the lines of the corpus that the student learns from."""
    if config.continuation.replay:
        return config.continuation.replay.max_sentences
    if config.continuation.corpora.distillation:
        return _TYPICAL_LINES[config.experiment.preset]
    mono_lines = estimate_lines(config, "mono-src") if Layout(config).distils else 0
    return estimate_lines(config, "train") + mono_lines


def _held_out_lines(config: Config) -> int:
    return min(config.experiment.held_out.size, int(HELD_OUT_SHARE * imported_lines(config, main_role(config))))


def lines_of_test_sets(config: Config) -> int:
    counts = [known_lines(config, "test", dataset) or _TYPICAL_TEST_LINES for dataset in config.datasets.of("test")]
    return sum(counts) or _held_out_lines(config)


def teacher_reference_lines(config: Config) -> int:
    """Return the dev and test sentences whose references the teacher writes."""
    return _held_out_lines(config) * sum(map(Layout(config).has_teacher_references, HELD_OUT_ROLES))


def _analysed_words_per_line(table: Path) -> float | None:
    if not table.exists():
        return None
    with table.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["unit"] == "words"]
    lines = sum(int(row["lines"]) for row in rows)
    return sum(float(row["length"]) * int(row["lines"]) for row in rows) / lines if lines else None


def words_per_line(config: Config, role: Role | None = None) -> float:
    """Return the mean length of one side of a training pair."""
    role = role or main_role(config)
    total_words = 0.0
    total_lines = 0
    for dataset in config.datasets.of(role):
        table = starting_folder(config) / paths.analysis("tsv", role, dataset.file_name)
        inspected = config.resolved.words_per_line.get(dataset_id(role, dataset))
        words = _analysed_words_per_line(table) or inspected or _TYPICAL_WORDS_PER_LINE
        lines = known_lines(config, role, dataset) or 1
        total_words += words * lines
        total_lines += lines
    return total_words / total_lines if total_lines else _TYPICAL_WORDS_PER_LINE


def relative_length(config: Config) -> float:
    """Return the length of a training pair against a typical one's."""
    return words_per_line(config) / _TYPICAL_WORDS_PER_LINE


def pieces_per_line(config: Config, role: Role | None = None) -> float:
    # One more for the end of the sentence.
    return _PIECES_PER_WORD * words_per_line(config, role) + 1
