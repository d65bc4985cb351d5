# Quantize the student, score every model, check, export and report.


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
        table=report("evaluation/scores.tsv", caption="captions/scores.rst", category="Results"),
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


rule fetch_comet:
    input:
        after=tools("comet"),
    output:
        record="toolchain/comet-model.txt",
    log:
        "logs/toolchain/comet-model.log",
    benchmark:
        "benchmarks/toolchain/comet-model.tsv"
    localrule: True
    conda:
        CONDA
    threads: 1
    resources:
        **asking("fetch-comet"),
    params:
        **step("fetch-comet"),
    shell:
        COMMAND


rule score_with_comet:
    input:
        translations="evaluation/{model}/{dataset}.tsv",
        others="evaluation/{model}/{dataset}.metrics.json",
        after="toolchain/comet-model.txt",
    output:
        metrics="evaluation/{model}/{dataset}.comet.json",
    log:
        "logs/evaluate/{model}/{dataset}-comet.log",
    benchmark:
        "benchmarks/evaluate/{model}/{dataset}-comet.tsv"
    conda:
        CONDA
    threads: DECODING_CORES
    resources:
        **asking("comet", gpu=ONE_GPU),
    params:
        **step("comet"),
    shell:
        COMMAND


rule check_release:
    input:
        model=QUANTIZED,
        shortlist=SHORTLIST,
        vocabs=VOCABS,
        student=model_file("student-finetuned"),
        dev=DEV,
    output:
        checks="evaluation/release-checks.json",
    log:
        "logs/export/checks.log",
    benchmark:
        "benchmarks/export/checks.tsv"
    threads: 1
    resources:
        **asking("check-release"),
    params:
        **step("check-release"),
    shell:
        COMMAND


rule export_model:
    input:
        model=QUANTIZED,
        shortlist=SHORTLIST,
        vocabs=VOCABS,
        student=model_file("student-finetuned"),
        checks="evaluation/release-checks.json",
        scores="evaluation/scores.tsv",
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


rule test_significance:
    input:
        translations=expand("evaluation/{model}/{{dataset}}.tsv", model=layout.lineage),
    output:
        significance="evaluation/{dataset}.significance.json",
    log:
        "logs/report/significance/{dataset}.log",
    benchmark:
        "benchmarks/report/significance/{dataset}.tsv"
    threads: 1
    resources:
        **asking("significance"),
    params:
        **step("significance"),
    shell:
        COMMAND


rule probe_robustness:
    input:
        model=QUANTIZED,
        shortlist=SHORTLIST,
        vocabs=VOCABS,
        test=held_out_sets("test")[:1],
        after=tools("opustrainer"),
    output:
        robustness="evaluation/robustness.json",
    log:
        "logs/report/robustness.log",
    benchmark:
        "benchmarks/report/robustness.tsv"
    conda:
        CONDA
    threads: 1
    resources:
        **asking("robustness"),
    params:
        **step("robustness"),
    shell:
        COMMAND


rule write_report:
    input:
        after=[EXPORT, "evaluation/robustness.json", *expand("evaluation/{name}.significance.json", name=test_names())],
    output:
        page=report(REPORT, caption="captions/report.rst", category="Results"),
        curves=report("report/curves.png", caption="captions/curves.rst", category="Training"),
    log:
        "logs/report/report.log",
    benchmark:
        "benchmarks/report/report.tsv"
    localrule: True
    threads: 1
    resources:
        **asking("report"),
    params:
        **step("report"),
    shell:
        COMMAND
