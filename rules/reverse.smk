# The reverse direction is a module with the run's own rules, under a config whose languages are exchanged. Its paths
# are written as the run's own are, and `paths.in_reverse` says where they lie.

from bergamill.workflow.controller import open_run

open_run(workflow).begin_reverse_module()


include: "common.smk"
include: "merge.smk"
include: "align.smk"
include: "train.smk"
include: "distil.smk"
include: "release.smk"
