# Build the tools' environments, and try the machine.


rule build_environment:
    output:
        record="toolchain/{tool}.json",
    log:
        "logs/toolchain/{tool}.log",
    benchmark:
        "benchmarks/toolchain/{tool}.tsv"
    wildcard_constraints:
        tool=r"(?!machine)[\w-]+",
    localrule: True
    conda:
        CONDA
    threads: 1
    resources:
        **asking("build-environment"),
    params:
        **step("build-environment", "cuda" if GPUS else ""),
    shell:
        COMMAND


rule check_machine:
    output:
        record="toolchain/machine.json",
    log:
        "logs/toolchain/machine.log",
    benchmark:
        "benchmarks/toolchain/machine.tsv"
    threads: 1
    resources:
        **asking("check-machine", gpu=ONE_GPU),
    params:
        **step("check-machine"),
    shell:
        COMMAND
