# Parallel text in, an 8-bit Bergamot model out. Each step is a target; docs/steps.md describes them.


include: "rules/session.smk"
include: "rules/common.smk"
include: "rules/toolchain.smk"
include: "rules/data.smk"
include: "rules/score.smk"
include: "rules/merge.smk"
include: "rules/align.smk"
include: "rules/train.smk"
include: "rules/distil.smk"
include: "rules/release.smk"


rule all:
    default_target: True
    input:
        toolchain_records(),
        analysis_charts(),
        "evaluation/scores.tsv",
        EXPORT,


for target, files in {
    "toolchain": toolchain_records(),
    "download": dataset_files("imported", *ROLES),
    "analyze": analysis_charts(),
    "clean": dataset_files("cleaned", *CLEANED_ROLES),
    "bicleaner": [file for role in CLEANED_ROLES for file in kept_files(role)],
    "merge": [DEV, *overlap_checks()],
    "vocab": VOCABS,
    "backward": model_file("backward"),
    "backtranslate": ["corpus/backtranslated.tsv.zst"] if datasets.mono_trg else [],
    "align": teacher_corpora(),
    "teacher": TEACHER_FILES,
    "translate": "corpus/distilled.tsv.zst",
    "cefilter": "corpus/student.tsv.zst",
    "shortlist": SHORTLIST,
    "student": model_file("student"),
    "finetune": model_file("student-finetuned"),
    "quantize": QUANTIZED,
    "evaluate": "evaluation/scores.tsv",
    "export": [EXPORT, *overlap_checks()],
}.items():

    rule:
        name:
            target
        input:
            files,
