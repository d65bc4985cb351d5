# Build the tools' environments, and try the machine.


rule build_environment:
    """Build a tool's own environment, and record its versions."""
    output:
        record=paths.tool(),
    wildcard_constraints:
        tool=r"(?!machine)[\w-]+",
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    params:
        variant=wiring.tool_variant,
    shell:
        COMMAND


rule check_machine:
    """Try the machine's GPU, and record the versions of its software."""
    output:
        record=paths.tool("machine"),
    shell:
        COMMAND


rule fetch_comet:
    """Download the COMET model, and try it on one line."""
    input:
        after=files.tools("comet"),
    output:
        record=paths.COMET_MODEL,
    localrule: True
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND
