# What rules share: their command, their resources, and the files that depend on the config.

from bergamill.cli.resources import needs
from bergamill.cli.steps import command_line, step_digest
from bergamill.config import deriving
from bergamill.config.datasets import HELD_OUT
from bergamill.config.schema import ROLES
from bergamill.toolchain.devices import visible_gpus

experiment, datasets, marian_args = resolved.experiment, resolved.datasets, resolved.marian_args
RESOURCES = ("mem_mb", "disk_mb", "runtime", "gpu")
CLEANED_ROLES = ("train", "mono-src", "mono-trg")
SHARDS = range(1, experiment.split_chunks + 1)
TEACHERS = [f"teacher-{number}" for number in range(1, experiment.teacher_ensemble + 1)]
TEACHER_FILES = [f"models/{teacher}/model.npz" for teacher in TEACHERS]
VOCABS = (
    [f"vocab/vocab.{code}.spm" for code in (experiment.src, experiment.trg)]
    if experiment.spm_vocab_split
    else ["vocab/vocab.spm"]
)
SCORED = [f"datasets/train/{each.file_name}" for each in deriving.scored_datasets(resolved, "train")]
USES_BICLEANER_AI = experiment.bicleaner.scorer == "bicleaner-ai"
WEIGHTED = [f"datasets/train/{each.file_name}/kept.tsv.zst" for each in deriving.weighted_datasets(resolved)]
WEIGHTS = ["corpus/weights.npy"] if WEIGHTED else []
DEV = "corpus/devtest.tsv.zst"
# Never reword it: under a profile that leaves Snakemake's code trigger on, that would outdate every file.
COMMAND = "{params.command:q} --log {log:q}"
EXPORT = "export"
SHORTLIST = "models/quantized/lex.s2t.bin"
QUANTIZED = "models/quantized/model.intgemm.alphas.bin"
# Snakemake lowers it to the cores that there are.
MANY_CORES = 16


wildcard_constraints:
    role="|".join(ROLES),
    dataset=r"[\w-]+",
    shard=r"\d+",
    number=r"\d+",


def step(name, subject=""):
    """A rule's params. Its named files become the step's arguments, but for those that only come `after`.

    Snakemake watches the digest alone, since it takes what is made from files and resources to be derived.
    """

    def command(wildcards, input, output, threads, resources):
        files = {key: value for key, value in [*input.items(), *output.items()] if key != "after"}
        return command_line(name, subject.format(**wildcards), SNAPSHOT, threads, resources.gpu, files)

    return {
        "digest": lambda wildcards: step_digest(resolved, name, subject.format(**wildcards)),
        "job": lambda wildcards, output: (name, subject.format(**wildcards)),
        "command": command,
    }


if workflow.global_resources.get("gpu").value is None:
    workflow.register_resource("gpu", len(visible_gpus()))
GPUS = workflow.global_resources["gpu"].value
ONE_GPU = min(1, GPUS)
BICLEANER_AI = "bicleaner-ai-cuda" if GPUS else "bicleaner-ai"
# On a CPU, shards side by side use the cores better than threads do.
DECODING_CORES = 2 if GPUS else max(1, min(MANY_CORES, os.cpu_count()) // experiment.split_chunks)


def training_gpus(options):
    """On a cluster, gpu counts the cards of all jobs together, and gpus_per_training those of one."""
    most = workflow.global_resources.get("gpus_per_training").value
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

    def amount(need):
        return lambda wildcards, input, attempt: attempt * need.of(corpus_gb(input))

    return {resource: amount(need) for resource, need in needs(resolved, name)._asdict().items()} | {"gpu": gpu}


def tools(*names):
    """The records of those that the config needs. Building a tool again outdates nothing."""
    return ancient([record for record in toolchain_records() if Path(record).stem in names])


def toolchain_records():
    names = ["machine", "eflomal", "opustrainer"]
    names += ["opuscleaner"] if experiment.cleaner == "opuscleaner" else []
    names += [BICLEANER_AI] if USES_BICLEANER_AI and SCORED else []
    return [f"toolchain/{name}.json" for name in names]


def dataset_files(stage, *roles):
    return [f"datasets/{role}/{each.file_name}/{stage}.tsv.zst" for role in roles for each in datasets.of(role)]


def analysis_charts():
    return [f"analysis/{role}/{each.file_name}.png" for role in ROLES for each in datasets.of(role)]


def scores_if_wanted(wildcards):
    return [f"{folder}/scores.txt.zst" for folder in SCORED if Path(folder).name == wildcards.dataset]


def kept_files(role):
    """Mono text without a fluency threshold is merged as it was cleaned."""
    judged = datasets.of(role) if role == "train" else deriving.scored_datasets(resolved, role)
    stages = {each.file_name: "kept" if each in judged else "cleaned" for each in datasets.of(role)}
    return [f"datasets/{role}/{name}/{stage}.tsv.zst" for name, stage in stages.items()]


def held_out_sets(role):
    return dataset_files("imported", role) or [f"datasets/{role}/{HELD_OUT}/imported.tsv.zst"]


def overlap_checks():
    corpora = ["parallel", *(role for role in ("mono-src", "mono-trg") if datasets.of(role))]
    return [f"corpus/{corpus}.checked" for corpus in corpora]


def model_file(model):
    return f"models/{model}/model.npz"


def aligned_corpora(model):
    return [f"aligned/{corpus}.tsv.zst" for corpus in deriving.training(resolved, model).corpora]


def teacher_corpora():
    return aligned_corpora(TEACHERS[0])


def shard_files(corpora, stage):
    return [f"shards/{corpus}/{shard}.{stage}.zst" for corpus in corpora for shard in SHARDS]


def teacher_inputs():
    return ["parallel", "mono-src"] if datasets.mono_src else ["parallel"]


def evaluated_files(wildcards):
    special = {"quantized": [QUANTIZED], "ensemble": TEACHER_FILES}
    return special.get(wildcards.model, [model_file(wildcards.model)])


def metrics_files():
    ensemble = ["ensemble"] if len(TEACHERS) > 1 else []
    models = ["backward", *TEACHERS, *ensemble, "student", "student-finetuned", "quantized"]
    names = [each.file_name for each in datasets.of("test")] or [HELD_OUT]
    return [f"evaluation/{model}/{name}.metrics.json" for name in names for model in models]
