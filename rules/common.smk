# What rules share: their command, and the files that depend on the config.

from bergamill.cli.steps import command_line, step_digest
from bergamill.config import deriving
from bergamill.config.datasets import HELD_OUT
from bergamill.config.layout import Layout
from bergamill.config.schema import ROLES
from bergamill.locations import workflow_folder

experiment, datasets, marian_args = resolved.experiment, resolved.datasets, resolved.marian_args
continuation, layout = resolved.continuation, Layout(resolved)
CLEANED_ROLES = ("train", "mono-src", "mono-trg")
SHARDS = range(1, experiment.split_chunks + 1)
TEACHERS = layout.teachers
VOCABS = (
    [f"vocab/vocab.{code}.spm" for code in resolved.languages("train")] if layout.splits_vocab else ["vocab/vocab.spm"]
)
SCORED = [f"datasets/train/{each.file_name}" for each in deriving.scored_datasets(resolved, "train")]
USES_BICLEANER_AI = experiment.bicleaner.scorer == "bicleaner-ai"
WEIGHTED = [f"datasets/train/{each.file_name}/kept.tsv.zst" for each in deriving.weighted_datasets(resolved)]
WEIGHTS = ["corpus/weights.npy"] if WEIGHTED else []
DEV = "corpus/devtest.tsv.zst"
# Never reword it: under a profile that leaves Snakemake's code trigger on, that would outdate every file.
COMMAND = "{params.command:q} --log {log:q}"
EXPORT = "export"
REPORT = "report/index.html"
SHORTLIST = "models/quantized/lex.s2t.bin"
QUANTIZED = "models/quantized/model.intgemm.alphas.bin"
CONDA = str(workflow_folder() / "envs/conda.yaml")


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
        # On one's own machine nothing enforces a runtime, unless the profile states a limit.
        minutes = resources.runtime if stated("max_runtime") or not workflow.is_main_process else 0
        return command_line(name, subject.format(**wildcards), SNAPSHOT, (threads, resources.gpu, minutes), files)

    return {
        "digest": lambda wildcards: step_digest(resolved, name, subject.format(**wildcards)),
        "job": lambda wildcards, output: (name, subject.format(**wildcards)),
        "command": command,
    }


def tools(*names):
    """The records of those that the config needs. Building a tool again outdates nothing."""
    return ancient([record for record in toolchain_records() if Path(record).stem in names])


def toolchain_records():
    names = ["machine", "eflomal", "opustrainer"]
    names += ["opuscleaner"] if experiment.cleaner == "opuscleaner" else []
    names += ["bicleaner-ai"] if USES_BICLEANER_AI and SCORED else []
    names += ["comet"] if experiment.comet_model else []
    return [f"toolchain/{name}.json" for name in names]


def dataset_files(stage, *roles):
    return [f"datasets/{role}/{each.file_name}/{stage}.tsv.zst" for role in roles for each in datasets.of(role)]


def analysis_charts():
    return [f"analysis/{role}/{each.file_name}.png" for role in layout.roles for each in datasets.of(role)]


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
    return [f"corpus/{corpus}.checked" for corpus in layout.merged_corpora]


def intermediate(path):
    return path if resolved.keep_intermediate_files else temp(path)


def given_folder(model):
    return [f"given/{model}"] if continuation.model(model) else []


def model_file(model):
    return f"given/{model}" if continuation.is_used(model) else f"models/{model}/model.npz"


def vocabs_of(*models):
    """A given teacher or backward model keeps its own, which are in its folder. A given student's are the run's."""
    return [folder for model in models if model != "student" for folder in given_folder(model)] or VOCABS


TEACHER_FILES = list(map(model_file, TEACHERS))


def aligned_corpora(model):
    return [f"aligned/{corpus}.tsv.zst" for corpus in deriving.training(resolved, model).corpora]


def teacher_corpora():
    return aligned_corpora(TEACHERS[0])


def shard_files(corpora, stage):
    return [f"shards/{corpus}/{shard}.{stage}.zst" for corpus in corpora for shard in SHARDS]


def evaluated_models(wildcards):
    return TEACHERS if wildcards.model == "ensemble" else [wildcards.model]


def evaluated_files(wildcards):
    return (
        given_folder("student")
        if wildcards.model == "student-given"
        else list(map(model_file, evaluated_models(wildcards)))
    )


def test_names():
    return [each.file_name for each in datasets.of("test")] or [HELD_OUT]


def metrics_files():
    kinds = ["metrics", "comet"] if experiment.comet_model else ["metrics"]
    return [
        f"evaluation/{model}/{name}.{kind}.json"
        for name in test_names()
        for model in layout.scored_models
        for kind in kinds
    ]


def fetched_files():
    """All that needs the network."""
    given = [folder for model in layout.models for folder in given_folder(model)]
    given += [
        f"stats/download/given/{name}.json"
        for name in ("parallel", "backtranslated", "student")
        if continuation.corpus(name)
    ]
    given += VOCABS * bool(continuation.vocab) + ["models/scorer/bicleaner-ai.json"] * bool(
        USES_BICLEANER_AI and SCORED
    )
    given += ["toolchain/comet-model.txt"] * bool(experiment.comet_model)
    return given + [
        f"stats/download/{role}/{each.file_name}.json" for role in layout.roles for each in datasets.of(role)
    ]
