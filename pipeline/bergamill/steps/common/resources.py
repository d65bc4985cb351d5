"""What a step's jobs ask of a machine.

For steps on text, the figures are those of `make bench-scale`, with room to spare. For models, they are estimates.
"""

from dataclasses import dataclass, replace
from typing import Literal

from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.steps.common.estimates import count_parameters
from bergamill.steps.common.huggingface import fetched_teacher

_MODEL_MEMORY_MB = {"smoke": 1000, "laptop": 2000, "gpu": 8000, "production": 16000}
# A checkpoint has five float32 numbers for each parameter, and the model is built and written beside it.
_BYTES_PER_PARAMETER = 40
# CTranslate2 reads float32 weights, and makes smaller ones of them.
_BYTES_PER_DECODING_PARAMETER = 6
# For a process with PyTorch and CUDA's libraries loaded, and its share of the feed.
_MB_PER_GPU = 4000


@dataclass(frozen=True)
class Amount:
    """A fixed part, and parts for each GB of compressed input and for each GPU or else each thread, up to a limit."""

    fixed: int
    per_gb: int = 0
    limit: int = 10**9
    per_thread: int = 0
    per_gpu: int = 0

    def for_job(self, input_gb: float, threads: int, gpus: int = 0) -> int:
        for_workers = self.per_gpu * gpus if gpus else self.per_thread * threads
        return min(self.limit, round(self.fixed + self.per_gb * input_gb + for_workers))


@dataclass(frozen=True, kw_only=True)
class Resources:
    mem_mb: Amount = Amount(1000)
    disk_mb: Amount = Amount(1000, per_gb=2000)
    # In minutes.
    runtime: Amount = Amount(20, per_gb=60)
    # One core, as many as the input's size is worth, or as many as suit decoding or training on this machine.
    cores: Literal["one", "by-size", "decoding", "training"] = "one"
    max_cores: int = 10**6
    # The most that the job can use. It gets fewer, or none, if the profile has fewer.
    gpus: int = 0


# For a step that sorts or deduplicates with DuckDB.
SORTING = Resources(mem_mb=Amount(2000), disk_mb=Amount(1000, per_gb=4000))
# For one that also checks each translation.
JOINING = replace(SORTING, runtime=Amount(20, per_gb=150))
# For a step that waits for a language model's server.
ASKING = Resources(runtime=Amount(1440))


def model_memory(config: Config) -> Amount:
    """Return the memory of a job that loads one of the run's models."""
    shapes = (config.marian_args.training_teacher, config.marian_args.training_student)
    needed = round(_BYTES_PER_PARAMETER * max(count_parameters(config, shape) for shape in shapes) / 1e6)
    return Amount(max(_MODEL_MEMORY_MB[config.experiment.preset], 1000 + needed // 1000 * 1000), per_gpu=_MB_PER_GPU)


def decoding_memory(config: Config) -> Amount:
    """Return the memory of a job that may load a given teacher."""
    memory = model_memory(config)
    teacher = fetched_teacher(config)
    needed = 1000 + _BYTES_PER_DECODING_PARAMETER * teacher.parameters // 10**6 if teacher else 0
    return replace(memory, fixed=max(memory.fixed, needed))


def importing_resources(config: Config) -> Resources:
    has_encoder = any(options.encoder for options in config.dataset_options.values())
    memory = Amount(4000 if has_encoder else 1000)
    if config.needs_gpu:
        return Resources(mem_mb=memory, disk_mb=Amount(50000), runtime=Amount(720))
    return Resources(mem_mb=memory, disk_mb=Amount(2000), runtime=Amount(720 if has_encoder else 60))


def decoding_resources(config: Config) -> Resources:
    minutes_per_gb = 6000 if config.needs_gpu else 30000
    return Resources(mem_mb=decoding_memory(config), runtime=Amount(60, minutes_per_gb), cores="decoding", gpus=1)


def translating_resources(config: Config, model: str) -> Resources:
    """Return the resources of a job that runs the `teacher` or the `backward` model over a corpus."""
    return ASKING if config.continuation.is_served(model) else decoding_resources(config)


def alignment_resources(config: Config) -> Resources:
    # Each job has the whole corpus as its input, and aligns one part of it.
    parts = Layout(config).shard_count("alignment")
    return Resources(
        mem_mb=Amount(1000, per_gb=30000 // parts, limit=48000 if config.experiment.alignment_chunk_lines else 4000),
        disk_mb=Amount(1000, per_gb=12000 // parts),
        runtime=Amount(30, per_gb=600 // parts),
        cores="by-size",
    )


def one_model_resources(config: Config) -> Resources:
    """Return the resources of a job that runs one model on a dev or test set, on a CPU."""
    return Resources(mem_mb=model_memory(config), runtime=Amount(60))


def engine_resources(config: Config) -> Resources:
    """Return the resources of a job that translates some thousand sentences in the engine, with a process a core."""
    memory = replace(model_memory(config), per_thread=100)
    return Resources(mem_mb=memory, runtime=Amount(60), cores="training", max_cores=6)
