# Bring each dataset in, describe it and clean it.


rule import_dataset:
    output:
        text="datasets/{role}/{dataset}/imported.tsv.zst",
        stats="stats/download/{role}/{dataset}.json",
    log:
        "logs/download/{role}/{dataset}.log",
    benchmark:
        "benchmarks/download/{role}/{dataset}.tsv"
    wildcard_constraints:
        dataset=r"[a-z-]+_[\w-]+",
    localrule: True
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
        chart="analysis/{role}/{dataset}.png",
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
        after=tools("opuscleaner"),
    output:
        cleaned="datasets/{role}/{dataset}/cleaned.tsv.zst",
        stats="stats/clean/{role}/{dataset}.json",
    log:
        "logs/clean/{role}/{dataset}.log",
    benchmark:
        "benchmarks/clean/{role}/{dataset}.tsv"
    threads: cores_for_size
    resources:
        **asking("clean"),
    params:
        **step("clean", "{role}/{dataset}"),
    shell:
        COMMAND
