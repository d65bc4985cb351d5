"""Rough costs of work, from counts of operations.

The figures for a CPU are fitted to whole runs on two cores, and a GPU's training to an H200: see docs/measurements.md.
"""

import math
from dataclasses import dataclass

from bergamill.config.options import Decoding, Shape
from bergamill.config.schema import Config
from bergamill.config.settings import sampler_count
from bergamill.steps.common.sizes import pieces_per_line
from bergamill.toolchain.speed import Card, Machine

# Until the machine check has measured the card. Its rates are guesses.
ASSUMED_CARD = Card("A100", matrix_rate=260, small_student_rate=700_000)
# The student that the check times has this many parameters. Further ones are trained at this share of the matrix rate.
_SMALL_STUDENT_PARAMETERS = 9.3e6
_GPU_EFFICIENCY = 0.65
# For each operation, decoding takes this many times as long as training. That is a guess.
_GPU_DECODING_FACTOR = 8
# On a CPU, all that is no matrix product costs as much as this many further parameters would.
_CPU_OVERHEAD_PARAMETERS = 2e6
_CPU_EFFICIENCY = 0.8
# The speed of several cores is their number to this power.
_CPU_SCALING = 0.7
_MAX_USEFUL_CORES = 16
# The same three for training, which has a process on each core and scores a sample of the vocabulary.
_TRAINING_OVERHEAD_PARAMETERS = 0.8e6
_TRAINING_EFFICIENCY = 0.95
_TRAINING_SCALING = 0.85
# The matrix rate of the core by which `core_seconds` are counted.
_REFERENCE_MATRIX_RATE = 136
# For each piece that the engine writes.
_ENGINE_SECONDS_PER_PARAMETER = 2e-10
# What a job takes to start and to handle a little text.
JOB_CORE_SECONDS = 1


def speed_up_of(cores: int) -> float:
    return min(cores, _MAX_USEFUL_CORES) ** _CPU_SCALING


@dataclass(frozen=True)
class Work:
    """What all the jobs of a step have to do, together."""

    # The pieces that go through a model, its size, and the operations for each piece and parameter.
    pieces: float = 0
    parameters: int = 0
    operations: float = 0
    is_decoding: bool = False
    # Work on text, which is always a CPU's.
    core_seconds: float = 0
    # What its model takes on one of this machine's cores, where that was measured.
    measured_core_seconds: float = 0
    # The time of a server, which no machine of ours shortens.
    waiting_seconds: float = 0

    def gpu_seconds(self, card: Card | None) -> float:
        """Return the time of its model on one card."""
        card = card or ASSUMED_CARD
        further_parameters = max(0, self.parameters - _SMALL_STUDENT_PARAMETERS)
        per_operation = 1 / (6 * card.small_student_rate) + further_parameters / (
            _GPU_EFFICIENCY * 1e12 * card.matrix_rate
        )
        return self.pieces * self.operations * per_operation * (_GPU_DECODING_FACTOR if self.is_decoding else 1)

    def seconds(self, machine: Machine) -> float:
        """Return the wall time that it takes with the whole machine."""
        speed_up = speed_up_of(machine.cores)
        # Work on text gains less from a newer processor than matrix products do.
        text_speed = speed_up * math.sqrt(machine.matrix_rate / _REFERENCE_MATRIX_RATE)
        text_seconds = self.core_seconds / text_speed + self.waiting_seconds
        if machine.gpus:
            return text_seconds + self.gpu_seconds(machine.card) / machine.gpus
        if self.measured_core_seconds:
            return text_seconds + self.measured_core_seconds / speed_up
        return text_seconds + self.pieces * self.operations * self._cpu_seconds_per_operation(machine)

    def _cpu_seconds_per_operation(self, machine: Machine) -> float:
        """Return the time of one operation with each of the model's parameters."""
        if self.is_decoding:
            rate = _CPU_EFFICIENCY * speed_up_of(machine.cores) * machine.matrix_rate
            return (self.parameters + _CPU_OVERHEAD_PARAMETERS) / (rate * 1e9)
        # Only the products of an update are faster in bfloat16, so it gains much less than they do.
        rate = math.sqrt(machine.matrix_rate * (machine.bfloat16_rate or machine.matrix_rate))
        rate *= _TRAINING_EFFICIENCY * min(machine.cores, _MAX_USEFUL_CORES) ** _TRAINING_SCALING
        return (self.parameters + _TRAINING_OVERHEAD_PARAMETERS) / (rate * 1e9)


def count_parameters(config: Config, shape: Shape) -> int:
    width = shape.dim_emb
    embeddings = (config.experiment.spm_vocab_size or config.resolved.preset_vocab_size) * width
    if shape.type == "s2s":
        return embeddings + 20 * shape.dim_rnn**2 + 12 * width * shape.dim_rnn
    attention = 4 * width**2
    layer = attention + 2 * width * shape.transformer_dim_ffn
    return embeddings + shape.enc_depth * layer + shape.dec_depth * (layer + attention)


def training_work(config: Config, shape: Shape, pieces: float) -> Work:
    # An RNN goes a step at a time, which takes about twice as long.
    return Work(pieces, count_parameters(config, shape), operations=12 if shape.type == "s2s" else 6)


def decoding_work(config: Config, shape: Shape, lines: float, options: Decoding) -> Work:
    return Work(lines * pieces_per_line(config), count_parameters(config, shape), options.beam_size, is_decoding=True)


def engine_work(config: Config, lines: float) -> Work:
    """Return the work of translating test sentences with the 8-bit student, one at a time."""
    parameters = count_parameters(config, config.marian_args.training_student) + _CPU_OVERHEAD_PARAMETERS
    return Work(core_seconds=_ENGINE_SECONDS_PER_PARAMETER * parameters * lines * pieces_per_line(config, "test"))


def alignment_core_seconds(config: Config, lines: float) -> float:
    """Return the time of linking a corpus. eflomal makes fewer passes over a larger one, down to two."""
    effort = config.experiment.alignment_effort
    return max(0.1 * sampler_count(effort) * effort * math.sqrt(lines), 1.2e-4 * lines)
