# Parallel text in, an 8-bit Bergamot model out. Each step is a target; docs/steps.md describes them.


include: "rules/config.smk"
include: "rules/graph.smk"
include: "rules/start.smk"
include: "rules/resources.smk"
include: "rules/common.smk"
include: "rules/toolchain.smk"
include: "rules/data.smk"
include: "rules/given.smk"
include: "rules/score.smk"
include: "rules/merge.smk"
include: "rules/align.smk"
include: "rules/train.smk"
include: "rules/distil.smk"
include: "rules/release.smk"
include: "rules/study.smk"


rule all:
    default_target: True
    input:
        toolchain_records(),
        analysis_charts(),
        EXPORT,
        REPORT,


for target, files in {
    "toolchain": toolchain_records(),
    "download": fetched_files(),
    "fetch": [*fetched_files(), *toolchain_records()[1:]],
    "analyze": analysis_charts(),
    "clean": dataset_files("cleaned", *(role for role in CLEANED_ROLES if role in layout.roles)),
    "bicleaner": [file for role in CLEANED_ROLES if role in layout.roles for file in kept_files(role)],
    "merge": [DEV, *overlap_checks()],
    "vocab": VOCABS,
    "backward": [model_file("backward")] * ("backward" in layout.models),
    "backtranslate": ["corpus/backtranslated.tsv.zst"] * layout.backtranslates,
    "align": teacher_corpora() if layout.trains_teachers else aligned_corpora("student") * (not layout.distils),
    "teacher": TEACHER_FILES * layout.distils,
    "translate": ["corpus/distilled.tsv.zst"] * layout.distils,
    "cefilter": ["corpus/student.tsv.zst"] * layout.distils,
    "shortlist": SHORTLIST,
    "student": model_file("student"),
    "finetune": model_file("student-finetuned"),
    "quantize": QUANTIZED,
    "evaluate": "evaluation/scores.tsv",
    "export": EXPORT,
    "report": REPORT,
    "study": STUDY,
}.items():

    rule:
        name:
            target
        input:
            files,
