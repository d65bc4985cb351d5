"""One job of the study: train one model, with one segmenter and one seed, and measure it on the test text."""

import random
import shutil
from pathlib import Path

import torch

from bergamill import paths
from bergamill.config.settings import ExperimentSettings
from bergamill.nmt import runtime
from bergamill.nmt.train.checkpoint import Checkpoint
from bergamill.study import tasks, vocabularies
from bergamill.study.harness import ExperimentTrainer
from bergamill.study.results import Result
from bergamill.text.atomic import atomic_path, write_json
from bergamill.text.sampling import reservoir
from bergamill.text.streams import Row, read_rows

_DEV_ROWS = 300
_TEST_ROWS = 2000


def _shuffled_sample(paths: list[Path], size: int) -> list[Row]:
    rows: list[Row] = list(reservoir(read_rows(*paths), size, 0))
    return random.Random(0).sample(rows, len(rows))


def _read_splits(settings: ExperimentSettings, train: Path, dev: Path | None, test: list[Path]) -> tasks.Splits:
    """Return the same rows for every segmenter and seed. Without a dev set, up to a tenth of `train` is one."""
    train_rows = _shuffled_sample([train], settings.max_sentences)
    test_rows = _shuffled_sample(test, _TEST_ROWS)
    if dev:
        return tasks.Splits(train_rows, _shuffled_sample([dev], _DEV_ROWS), test_rows)
    dev_size = min(_DEV_ROWS, len(train_rows) // 10)
    return tasks.Splits(train_rows[dev_size:], train_rows[:dev_size], test_rows)


def _run_task(experiment: tasks.Experiment, other_vocab: Path | None, start_from: Path | None) -> tasks.Outcome:
    task = experiment.settings.task
    if other_vocab:
        return tasks.translation(experiment, vocabularies.load(other_vocab))
    if not start_from:
        return tasks.language_modelling(experiment, causal=task != "bert")
    if task == "generation":
        return tasks.generation(experiment, start_from)
    return tasks.labelling(experiment, start_from, by_word=task == "tagging")


def run(
    *,
    settings: ExperimentSettings,
    vocab: Path,
    train: Path,
    test: list[Path],
    result: Path,
    dev: Path | None = None,
    other_vocab: Path | None = None,
    start_from: Path | None = None,
    weights: Path | None = None,
    threads: int = 1,
    gpus: int = 0,
    deadline: float | None = None,
) -> None:
    """Run the experiment and write its `result`. `weights` gets the model, for tasks that start from it."""
    device = runtime.prepare(threads, gpus)
    torch.manual_seed(settings.training.seed)
    # The workflow deletes this folder if it was left by a job with other settings or data.
    unfinished = Path(paths.partial_output(str(result)))
    checkpoint = Checkpoint(unfinished / paths.CHECKPOINT_NAME)
    trainer = ExperimentTrainer(settings.training, checkpoint, device, deadline)
    splits = _read_splits(settings, train, dev, test)
    outcome = _run_task(tasks.Experiment(settings, vocabularies.load(vocab), splits, trainer), other_vocab, start_from)
    if weights:
        with atomic_path(weights) as partial:
            torch.save(outcome.model.state_dict(), partial)
    record = Result(
        task=settings.task,
        segmenter=settings.segmenter,
        seed=settings.training.seed,
        scores=outcome.scores,
        parameters=sum(parameter.numel() for parameter in outcome.model.parameters()),
        curve=outcome.history.validations,
    )
    write_json(result, record)
    shutil.rmtree(unfinished)
