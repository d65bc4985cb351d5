# Bring each dataset in, describe it, clean it and score it.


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


rule learn_scorer:
    input:
        corpora=dataset_files("cleaned", "train"),
    output:
        scorer="models/scorer/scorer.npz",
    log:
        "logs/bicleaner/scorer.log",
    benchmark:
        "benchmarks/bicleaner/scorer.tsv"
    threads: 1
    resources:
        **asking("learn-scorer"),
    params:
        **step("learn-scorer"),
    shell:
        COMMAND


rule score_dataset:
    input:
        pairs="datasets/train/{dataset}/cleaned.tsv.zst",
        scorer="models/scorer/scorer.npz",
    output:
        scores="datasets/train/{dataset}/scores.txt.zst",
    log:
        "logs/bicleaner/score/{dataset}.log",
    benchmark:
        "benchmarks/bicleaner/score/{dataset}.tsv"
    threads: cores_for_size
    resources:
        **asking("score"),
    params:
        **step("score"),
    shell:
        COMMAND


rule apply_threshold:
    input:
        pairs="datasets/train/{dataset}/cleaned.tsv.zst",
        scores=scores_if_wanted,
    output:
        kept="datasets/train/{dataset}/kept.tsv.zst",
        stats="stats/bicleaner/{dataset}.json",
    log:
        "logs/bicleaner/threshold/{dataset}.log",
    benchmark:
        "benchmarks/bicleaner/threshold/{dataset}.tsv"
    threads: 1
    resources:
        **asking("apply-threshold"),
    params:
        **step("apply-threshold", "{dataset}"),
    shell:
        COMMAND
