# What all files of rules share. A rule names its step's files. Its log, benchmark, threads and resources follow from the
# step's declaration, in pipeline/bergamill/steps/, and its `params` are further arguments of the step's function.

from bergamill import paths
from bergamill.workflow.controller import open_run
from bergamill.workflow.wiring import COMMAND, CONDA_ENVIRONMENT

wiring = open_run(workflow).wiring
files = wiring.files


wildcard_constraints:
    role="train|devtest|test|mono-src|mono-trg|related|corrections",
    dataset=r"[\w-]+",
    group=r"(-\d+)?",
    shard=r"\d+",
    number=r"\d+",
