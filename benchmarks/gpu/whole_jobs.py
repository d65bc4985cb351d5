"""Run whole jobs on the device: train small models from shards, stop and resume them, and translate with them."""

import os
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.gpu.decoding import share_alike
from benchmarks.gpu.job_files import JobFiles
from benchmarks.gpu.runner import Trial, require
from benchmarks.gpu.small_models import LANGUAGES, small_settings, small_vocabs
from benchmarks.gpu.updates import relative_error
from bergamill.config.options import Decoding
from bergamill.config.settings import DecodeSettings, TrainSettings
from bergamill.errors import OutOfTime
from bergamill.nmt.decode.translation import GPU_PICKERS, TextTranslator, translate_rows
from bergamill.nmt.models.npz import StoredModel
from bergamill.nmt.models.plain_layout import PlainLayout
from bergamill.nmt.models.weights import to_stored
from bergamill.nmt.train import trainer
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.training_job import initial_model
from bergamill.text.metrics import corpus_scores
from bergamill.toolchain.worker_processes import run_workers

_LEARNING = {
    "enc_depth": 1, "dec_depth": 1, "optimizer": "muon", "learn_rate": 0.01, "lr_warmup": 20, "lr_decay_linear": True,
    "valid_freq": 100, "save_freq": 100, "transformer_dropout": 0.05, "dropout_rnn": 0.05,
}  # fmt: skip
_UPDATES = {"teacher": 300, "student": 150, "RNN": 500}
# A GPU sums in no fixed order. This keeps the differences that come of that from growing.
_STEADY = {"precision": "float32", "optimizer_params": (0.9, 0.98, 1e-4), "learn_rate": 3e-4, "after_batches": 8}
_MIN_CHRF = 80
_MAX_WEIGHT_ERROR = 0.02


def _job_files(trial: Trial, settings: TrainSettings) -> JobFiles:
    files = JobFiles(trial.folder)
    files.write(settings, small_vocabs().src.proto, LANGUAGES.easy_pairs(3000, seed=1), LANGUAGES.easy_pairs(30, 2))
    return files


def _translation_figures(files: JobFiles, model: Path) -> str:
    """Translate other sentences than those of training, as the `translate` step does, on the device and the CPU."""
    sources, references, _ = zip(*LANGUAGES.easy_pairs(50, seed=3), strict=True)

    def translate(gpus: int, precision: str) -> list[str]:
        options = Decoding.model_validate({"beam-size": 4, "precision": precision})
        translator = TextTranslator([model], files.vocabs, DecodeSettings(options=options, decoder="marian"), 1, gpus)
        return [text for _, text in translate_rows(zip(sources), translator, 20, GPU_PICKERS)]

    found = translate(files.gpus, "mixed")
    alike = share_alike(found, translate(0, "float32"))
    chrf = corpus_scores(found, references)["chrf"].value
    return require(chrf > _MIN_CHRF and alike >= 0.9, f"chrF {chrf:.1f}; {alike:.0%} of the translations are the CPU's")


def learning(trial: Trial, kind: str) -> str:
    settings = small_settings(kind, **_LEARNING, after_batches=_UPDATES[kind])
    files = _job_files(trial, settings)
    model = files.train(kind, settings)
    figures = _translation_figures(files, model)
    if kind != "student":
        return figures
    tuning = small_settings("8-bit student", **_LEARNING | {"learn_rate": 1e-4}, after_batches=10)
    tuned = files.train("tuned", tuning.model_copy(update={"takes_shape": True}), start_from=model)
    return f"{figures}\nfine-tuned in 8 bits: {_translation_figures(files, tuned)}"


def _weight_error(found: Path, expected: Path, settings: TrainSettings) -> float:
    """Return how far two trained models are apart, as a share of how far training moved one of them."""

    def flat(model: StoredModel) -> torch.Tensor:
        return torch.from_numpy(np.concatenate([model.weights[name].ravel() for name in sorted(model.weights)]))

    start = flat(to_stored(initial_model(settings, small_vocabs(), None), small_vocabs()))
    return relative_error(flat(StoredModel.parse(found)) - start, flat(StoredModel.parse(expected)) - start)


def resuming(trial: Trial) -> str:
    settings = small_settings("student", **_STEADY, transformer_dropout=0.1)
    files = _job_files(trial, settings)
    for _ in range(2):
        with suppress(OutOfTime):
            files.train("stopped", settings, deadline=time.time())
    require(not files.model("stopped").exists(), "training did not stop at its deadline")
    error = _weight_error(files.train("stopped", settings), files.train("whole", settings), settings)
    return require(error < _MAX_WEIGHT_ERROR, f"stopped twice, it is off by {error:.1e} from an unbroken training")


def _shared_settings() -> TrainSettings:
    return small_settings("student", **_STEADY)


def two_processes(trial: Trial) -> str:
    files = _job_files(trial, _shared_settings())
    gpus = 0 if trial.is_rehearsal else min(2, torch.cuda.device_count())
    has_succeeded = run_workers([sys.executable, "-m", __name__, str(trial.folder), str(gpus)], 2)
    require(has_succeeded, "a process failed; its output is above")
    error = _weight_error(files.model("shared"), files.train("alone", _shared_settings()), _shared_settings())
    place = ("on the CPU", "on one card, so without NCCL", "on two cards")[gpus]
    return require(error < _MAX_WEIGHT_ERROR, f"{place}, they are off by {error:.1e} from one process")


def _train_as_worker(folder: Path, gpus: int) -> None:
    with ExitStack() as stack:
        if gpus == 0:
            # A CPU's own layout needs Numba.
            stack.enter_context(patch.object(trainer, "training_layout", return_value=PlainLayout))
        elif gpus == 1:
            # NCCL refuses two processes on one card, and Gloo does not.
            os.environ["LOCAL_RANK"] = "0"
            group = ProcessGroup.join(on_gpus=False)
            stack.enter_context(patch.object(ProcessGroup, "join", return_value=group))
        JobFiles(folder, gpus).train("shared", _shared_settings())


if __name__ == "__main__":
    _train_as_worker(Path(sys.argv[1]), int(sys.argv[2]))
