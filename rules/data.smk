# Bring each dataset in, describe it and clean it.


rule import_dataset:
    output:
        text=intermediate("datasets/{role}/{dataset}/imported.tsv.zst"),
        stats="stats/download/{role}/{dataset}.json",
    log:
        "logs/download/{role}/{dataset}.log",
    benchmark:
        "benchmarks/download/{role}/{dataset}.tsv"
    wildcard_constraints:
        role="|".join(CLEANED_ROLES),
    localrule: True
    threads: 1
    resources:
        **asking("import"),
    params:
        **step("import", "{role}/{dataset}"),
    shell:
        COMMAND


rule import_test_set:
    output:
        text="datasets/{role}/{dataset}/imported.tsv.zst",
        stats="stats/download/{role}/{dataset}.json",
    log:
        "logs/download/{role}/{dataset}.log",
    benchmark:
        "benchmarks/download/{role}/{dataset}.tsv"
    wildcard_constraints:
        role="devtest|test",
        dataset=r"[a-z-]+_[\w-]+",
    localrule: True
    conda:
        CONDA
    threads: 1
    resources:
        **asking("import"),
    params:
        **step("import", "{role}/{dataset}"),
    shell:
        COMMAND


rule analyze_dataset:
    input:
        text="datasets/{role}/{dataset}/imported.tsv.zst",
    output:
        table="analysis/{role}/{dataset}.tsv",
        chart=report(
            "analysis/{role}/{dataset}.png",
            caption="captions/analysis.rst",
            category="Data",
            labels={"role": "{role}", "dataset": "{dataset}"},
        ),
        summary="analysis/{role}/{dataset}.json",
    log:
        "logs/analyze/{role}/{dataset}.log",
    benchmark:
        "benchmarks/analyze/{role}/{dataset}.tsv"
    threads: 1
    resources:
        **asking("analyze"),
    params:
        **step("analyze", "{role}/{dataset}"),
    shell:
        COMMAND


rule clean_dataset:
    input:
        text="datasets/{role}/{dataset}/imported.tsv.zst",
        # The imported text goes once it is cleaned, so it must have been analysed by then.
        after=["analysis/{role}/{dataset}.json", *tools("opuscleaner")],
    output:
        cleaned="datasets/{role}/{dataset}/cleaned.tsv.zst",
        stats="stats/clean/{role}/{dataset}.json",
    log:
        "logs/clean/{role}/{dataset}.log",
    benchmark:
        "benchmarks/clean/{role}/{dataset}.tsv"
    conda:
        CONDA
    threads: cores_for_size
    resources:
        **asking("clean"),
    params:
        **step("clean", "{role}/{dataset}"),
    shell:
        COMMAND
