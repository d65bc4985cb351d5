# What jobs ask of the machine, within the limits that the profile states.

import math

from bergamill.cli.resources import needs
from bergamill.text.atomic import read_json
from bergamill.toolchain.devices import visible_gpus

RESOURCES = ("mem_mb", "disk_mb", "runtime", "gpu")
# Snakemake lowers it to the cores that there are.
MANY_CORES = 1 if resolved.experiment.preset == "smoke" else 16
# A profile's own names for what differs on GPU nodes, and the names that Slurm's plugin reads.
FOR_GPU_JOBS = {"gpu_partition": "slurm_partition", "gpu_qos": "qos", "gpu_type": "gpu_model"}


# Snakemake does not tell a cluster job what the profile states, and the job would not know that it has a GPU.
STATED_FILE = resolved.run_folder / "config/resources.json"
if workflow.is_main_process:
    if workflow.global_resources.get("gpu").value is None:
        workflow.register_resource("gpu", len(visible_gpus()))
    STATED = dict(workflow.global_resources.unwrapped_items())
else:
    STATED = read_json(STATED_FILE)
stated = STATED.get
GPUS = stated("gpu")
ONE_GPU = min(1, GPUS)
# On a CPU, shards side by side use the cores better than threads do.
DECODING_CORES = 2 if GPUS else max(1, min(MANY_CORES, os.cpu_count()) // resolved.experiment.split_chunks)


def training_gpus(options):
    """On a cluster, gpu counts the cards of all jobs together, and gpus_per_training those of one."""
    most = stated("gpus_per_training")
    return min(GPUS, options.optimizer_delay, most or GPUS)


def training_cores(options):
    return 4 * training_gpus(options) or MANY_CORES


def corpus_gb(input):
    files = [resolved.run_folder / file for file in input if file.endswith(".zst")]
    return sum(file.stat().st_size for file in files if file.exists()) / 1e9


def cores_for_size(wildcards, input):
    """A core for each MB. Small datasets are done sooner side by side."""
    return min(MANY_CORES, 1 + int(1000 * corpus_gb(input)))


def asking(name, gpu=0):
    """A rule's resources. They follow the size of its input, and grow on a retry."""

    def amount(resource, need):
        limit = (gpu and stated(f"max_gpu_{resource}")) or stated(f"max_{resource}") or math.inf
        return lambda wildcards, input, attempt: min(limit, attempt * need.of(corpus_gb(input)))

    amounts = {resource: amount(resource, need) for resource, need in needs(resolved, name)._asdict().items()}
    site = workflow.resource_settings.default_resources or {}
    return (
        amounts
        | {"gpu": gpu}
        | {theirs: str(site[ours].raw).strip("'") for ours, theirs in FOR_GPU_JOBS.items() if gpu and ours in site}
    )
