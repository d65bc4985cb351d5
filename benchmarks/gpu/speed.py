"""Time a whole training job of the `production` preset: its start, updates from shards, a save and a validation."""

import gc
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from unittest.mock import patch

import torch

from benchmarks.gpu.job_files import JobFiles
from benchmarks.gpu.machine import the_card
from benchmarks.gpu.made_up_text import Languages
from benchmarks.gpu.runner import Trial
from benchmarks.gpu.small_models import train_settings
from bergamill.config.options import Training
from bergamill.config.presets import SHAPE_KEYS, STUDENT_SHAPES, read_preset
from bergamill.config.schema import Augmentation
from bergamill.config.settings import TrainSettings
from bergamill.errors import Stopped
from bergamill.nmt.machine_check import finished_time, matrix_rate
from bergamill.nmt.train.checkpoint import Checkpoint
from bergamill.nmt.train.trainer import Trainer
from bergamill.nmt.train.validation import Validator

PRESET = read_preset("production")
# NVIDIA's figures for dense bfloat16, by the names that the cards report.
_PEAK_TFLOPS = {"NVIDIA H100 80GB HBM3": 989, "NVIDIA H100 PCIe": 756, "NVIDIA H100 NVL": 835, "NVIDIA H200": 989}


class _Size(NamedTuple):
    train_lines: int
    dev_lines: int
    # Updates in which memory is allocated and kernels are chosen. They are not timed.
    first_updates: int
    seconds: float
    options: dict[str, Any]


# More lines than one shard holds, so that shards are read again and again.
FULL_SIZE = _Size(101_000, PRESET["experiment"]["dev-max-sentences"], 40, 10, {})
_TOY_OPTIONS = dict(zip(SHAPE_KEYS, (16, 16, 2, 1, 1), strict=True)) | {"mini-batch-words": 100, "beam-size": 2}
_TOY = _Size(200, 4, 1, 0.2, _TOY_OPTIONS)


class _Stopwatch:
    """Times the parts of a training job from outside, and has it stop once its updates have been timed."""

    def __init__(self, device: torch.device, size: _Size) -> None:
        self._device = device
        self._size = size
        self._job_start = 0.0
        self._timing_start: float | None = None
        self._pieces: list[torch.Tensor] = []
        self.updates = 0
        self.matrix_weights = 0
        self.vocab_size = 0
        self.pieces_an_update = 0.0
        self.pieces_a_second = 0.0
        # The seconds to the end of each job's first update.
        self.starts: list[float] = []
        self.seconds: dict[str, float] = {}

    def _after_update(self, trainer: Trainer) -> None:
        self.updates = trainer.updates
        if self._job_start:
            self.starts.append(finished_time(self._device) - self._job_start)
            self.matrix_weights = sum(each.numel() for each in trainer.model.parameters() if each.ndim == 2)
            self.vocab_size = len(trainer.model.output.bias)
            self._job_start = 0
        if trainer.updates == self._size.first_updates:
            self._timing_start = finished_time(self._device)
        elif self._timing_start:
            self._pieces.append(trainer.pieces.clone())
            if time.perf_counter() > self._timing_start + self._size.seconds:
                seconds = finished_time(self._device) - self._timing_start
                self.pieces_an_update = float(torch.stack(self._pieces).mean())
                self.pieces_a_second = self.pieces_an_update * len(self._pieces) / seconds
                self._timing_start = None
                signal.raise_signal(signal.SIGTERM)

    def _timed(self, name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def timed_method(*arguments: Any) -> Any:
            start = finished_time(self._device)
            result = method(*arguments)
            self.seconds[name] = finished_time(self._device) - start
            return result

        return timed_method

    @contextmanager
    def watching(self) -> Iterator[None]:
        update = Trainer.update

        def watched_update(trainer: Trainer, batches: Any) -> Any:
            loss = update(trainer, batches)
            self._after_update(trainer)
            return loss

        with (
            patch.object(Trainer, "update", watched_update),
            patch.object(Checkpoint, "save", self._timed("save", Checkpoint.save)),
            patch.object(Validator, "scores", self._timed("validation", Validator.scores)),
        ):
            self._job_start = time.perf_counter()
            yield


def preset_settings(model: str, changes: dict[str, Any]) -> TrainSettings:
    arguments = PRESET["marian-args"]
    options = arguments["training-teacher"]
    if model == "tiny":
        shape = dict(zip(SHAPE_KEYS, STUDENT_SHAPES[model], strict=True)) | {"transformer-decoder-autoreg": "rnn"}
        options = shape | arguments["training-student"]
    # The other modifiers need OpusTrainer or CLDR. All of them apply before training, and cost it nothing.
    augmentation = Augmentation(inline_noise=PRESET["experiment"]["augmentation"]["inline-noise"])
    return train_settings(Training.model_validate(options | changes), augmentation)


def _overall_rate(watch: _Stopwatch, options: Training) -> float:
    """Return the pieces a second of a long training, which validates and saves as often as its options say."""
    pauses = watch.seconds["validation"] / options.valid_freq + watch.seconds["save"] / options.save_freq
    return watch.pieces_an_update / (watch.pieces_an_update / watch.pieces_a_second + pauses)


def _describe(watch: _Stopwatch, options: Training, trial: Trial, device: torch.device) -> str:
    rate = _overall_rate(watch, options)
    # A weight takes a product forwards and two backwards. The sides are equally long, and padding does not count.
    tflops = 6e-12 * watch.matrix_weights * rate
    peak = trial.peak_tflops or _PEAK_TFLOPS.get(torch.cuda.get_device_name(device))
    of_peak = f"{tflops / peak:.1%} of a peak of {peak:.0f}, and " if peak else ""
    of_product = tflops / matrix_rate(device, 256 if trial.is_rehearsal else 8192)
    start, resume = watch.starts
    lines = [
        f"{rate:,.0f} target pieces/s with validation and saving; {watch.pieces_a_second:,.0f} between them",
        f"an update has {watch.pieces_an_update:,.0f} target pieces, from a vocabulary of {watch.vocab_size:,}",
        f"{tflops:.1f} TFLOP/s: {of_peak}{of_product:.1%} of one large product's rate",
        f"a validation takes {watch.seconds['validation']:.1f} s, and a save {watch.seconds['save']:.1f} s",
        f"it starts in {start:.1f} s, and resumes in {resume:.1f} s",
        f"it took up to {torch.cuda.max_memory_allocated(device) / 2**30:.1f} GiB of the card",
    ]
    return "\n".join(lines)


def training_speed(trial: Trial, model: str) -> str:
    size = _TOY if trial.is_rehearsal else FULL_SIZE
    settings = preset_settings(model, size.options)
    languages = Languages(PRESET["vocab-size"])
    files = JobFiles(trial.folder)
    train_pairs = languages.web_pairs(size.train_lines, seed=1)
    files.write(settings, languages.vocab(), train_pairs, languages.web_pairs(size.dev_lines, seed=2))

    device = the_card()
    torch.cuda.reset_peak_memory_stats(device)
    watch = _Stopwatch(device, size)
    with watch.watching(), suppress(Stopped):
        files.train(model, settings)
    # Shown at once, in case the rest fails or runs out of time.
    print(f"{'':<8}{model} trains on {watch.pieces_a_second:,.0f} target pieces/s; now resuming it.", flush=True)
    # The stopped job's model would otherwise stay on the card beside the next one's.
    gc.collect()
    with watch.watching():
        files.train(model, preset_settings(model, size.options | {"after-batches": watch.updates + 1}))
    return _describe(watch, settings.options, trial, device)
