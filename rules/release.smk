# Quantize the student, score every model, and export.


rule quantize_student:
    input:
        model=model_file("student-finetuned"),
        vocabs=VOCABS,
        dev=DEV,
    output:
        quantized=QUANTIZED,
    log:
        "logs/quantize/quantize.log",
    benchmark:
        "benchmarks/quantize/quantize.tsv"
    threads: 1
    resources:
        **asking("quantize"),
    params:
        **step("quantize"),
    shell:
        COMMAND


rule evaluate_model:
    input:
        models=evaluated_files,
        vocabs=lambda wildcards: vocabs_of(*evaluated_models(wildcards)),
        test="datasets/test/{dataset}/imported.tsv.zst",
    output:
        translations="evaluation/{model}/{dataset}.tsv",
        metrics="evaluation/{model}/{dataset}.metrics.json",
    log:
        "logs/evaluate/{model}/{dataset}.log",
    benchmark:
        "benchmarks/evaluate/{model}/{dataset}.tsv"
    wildcard_constraints:
        model=r"(?!quantized)[\w-]+",
    threads: 1
    resources:
        **asking("evaluate", gpu=ONE_GPU),
    params:
        **step("evaluate", "{model}/{dataset}"),
    shell:
        COMMAND


rule evaluate_quantized:
    input:
        models=QUANTIZED,
        vocabs=VOCABS,
        test="datasets/test/{dataset}/imported.tsv.zst",
        shortlist=SHORTLIST,
    output:
        translations="evaluation/quantized/{dataset}.tsv",
        metrics="evaluation/quantized/{dataset}.metrics.json",
    log:
        "logs/evaluate/quantized/{dataset}.log",
    benchmark:
        "benchmarks/evaluate/quantized/{dataset}.tsv"
    threads: 1
    resources:
        **asking("evaluate"),
    params:
        **step("evaluate", "quantized/{dataset}"),
    shell:
        COMMAND


rule tabulate_scores:
    input:
        metrics=metrics_files(),
        after=overlap_checks(),
    output:
        table="evaluation/scores.tsv",
    log:
        "logs/evaluate/scores.log",
    benchmark:
        "benchmarks/evaluate/scores.tsv"
    localrule: True
    threads: 1
    resources:
        **asking("tabulate"),
    params:
        **step("tabulate"),
    shell:
        COMMAND


rule export_model:
    input:
        model=QUANTIZED,
        shortlist=SHORTLIST,
        vocabs=VOCABS,
    output:
        folder=directory(EXPORT),
    log:
        "logs/export/export.log",
    benchmark:
        "benchmarks/export/export.tsv"
    threads: 1
    resources:
        **asking("export"),
    params:
        **step("export"),
    shell:
        COMMAND
