# Parallel text in, an 8-bit Bergamot model out. docs/steps.md describes the targets.

from bergamill.workflow.controller import open_run
from bergamill.workflow.targets import target_files


workdir: open_run(workflow).working_directory


include: "rules/common.smk"
include: "rules/toolchain.smk"
include: "rules/data.smk"
include: "rules/pretrained.smk"
include: "rules/score.smk"
include: "rules/merge.smk"
include: "rules/align.smk"
include: "rules/train.smk"
include: "rules/distil.smk"
include: "rules/release.smk"
include: "rules/update.smk"
include: "rules/teachers.smk"
include: "rules/directions.smk"
include: "rules/study.smk"


for target, wanted in target_files(files).items():

    rule:
        name:
            target
        default_target: target == "all"
        input:
            wanted,
