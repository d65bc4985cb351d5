# Score all datasets' pairs in shards, and mono text for fluency, and apply each dataset's threshold.

SCORING = "bicleaner-ai" if USES_BICLEANER_AI else "score"
SCORED_PAIRS = [f"{folder}/cleaned.tsv.zst" for folder in SCORED]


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


rule find_bicleaner_ai:
    output:
        scorer="models/scorer/bicleaner-ai.json",
    log:
        "logs/bicleaner/model.log",
    benchmark:
        "benchmarks/bicleaner/model.tsv"
    localrule: True
    threads: 1
    resources:
        **asking("find-bicleaner-ai"),
    params:
        **step("find-bicleaner-ai"),
    shell:
        COMMAND


rule split_for_scoring:
    input:
        corpora=SCORED_PAIRS,
    output:
        shards=temp(shard_files(["cleaned"], "input")),
    log:
        "logs/bicleaner/split.log",
    benchmark:
        "benchmarks/bicleaner/split.tsv"
    threads: 1
    resources:
        **asking("split"),
    params:
        **step("split"),
    shell:
        COMMAND


rule score_pairs:
    input:
        shard="shards/cleaned/{shard}.input.zst",
        scorer="models/scorer/bicleaner-ai.json" if USES_BICLEANER_AI else "models/scorer/scorer.npz",
        after=tools("bicleaner-ai", "machine") if USES_BICLEANER_AI else [],
    output:
        scores=temp("shards/cleaned/{shard}.scores.zst"),
    log:
        "logs/bicleaner/{shard}.log",
    benchmark:
        "benchmarks/bicleaner/{shard}.tsv"
    conda:
        CONDA
    threads: DECODING_CORES if USES_BICLEANER_AI else cores_for_size
    resources:
        **asking(SCORING, gpu=ONE_GPU if USES_BICLEANER_AI else 0),
    params:
        **step(SCORING),
    shell:
        COMMAND


rule share_out_scores:
    input:
        corpora=SCORED_PAIRS,
        shards=shard_files(["cleaned"], "input"),
        scored=shard_files(["cleaned"], "scores"),
    output:
        scores=[f"{folder}/scores.txt.zst" for folder in SCORED],
    log:
        "logs/bicleaner/join.log",
    benchmark:
        "benchmarks/bicleaner/join.tsv"
    threads: 1
    resources:
        **asking("share-out"),
    params:
        **step("share-out"),
    shell:
        COMMAND


rule apply_threshold:
    input:
        pairs="datasets/train/{dataset}/cleaned.tsv.zst",
        scores=scores_if_wanted,
    output:
        kept="datasets/train/{dataset}/kept.tsv.zst",
        stats="stats/bicleaner/train/{dataset}.json",
    log:
        "logs/bicleaner/train/{dataset}.log",
    benchmark:
        "benchmarks/bicleaner/train/{dataset}.tsv"
    threads: 1
    resources:
        **asking("apply-threshold"),
    params:
        **step("apply-threshold", "train/{dataset}"),
    shell:
        COMMAND


rule keep_fluent:
    input:
        text="datasets/{role}/{dataset}/cleaned.tsv.zst",
        corpora=kept_files("train"),
    output:
        kept="datasets/{role}/{dataset}/kept.tsv.zst",
        stats="stats/bicleaner/{role}/{dataset}.json",
    log:
        "logs/bicleaner/{role}/{dataset}.log",
    benchmark:
        "benchmarks/bicleaner/{role}/{dataset}.tsv"
    wildcard_constraints:
        role="mono-src|mono-trg",
    threads: cores_for_size
    resources:
        **asking("keep-fluent"),
    params:
        **step("keep-fluent", "{role}/{dataset}"),
    shell:
        COMMAND
