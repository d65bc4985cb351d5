# Bring in the models, vocabulary and corpora that the run is given.


rule take_model:
    output:
        folder=directory("given/{model}"),
    log:
        "logs/download/given/{model}.log",
    benchmark:
        "benchmarks/download/given/{model}.tsv"
    wildcard_constraints:
        model=r"backward|student|teacher-\d+",
    localrule: True
    threads: 1
    resources:
        **asking("take-model"),
    params:
        **step("take-model", "{model}"),
    shell:
        COMMAND


rule take_corpus:
    output:
        text="given/{corpus}.tsv.zst",
        stats="stats/download/given/{corpus}.json",
    log:
        "logs/download/given/{corpus}-corpus.log",
    benchmark:
        "benchmarks/download/given/{corpus}-corpus.tsv"
    localrule: True
    threads: 1
    resources:
        **asking("take-corpus"),
    params:
        **step("take-corpus", "{corpus}"),
    shell:
        COMMAND


rule merge_given:
    input:
        parts="given/{corpus}.tsv.zst",
        reserved="corpus/given-{corpus}.reserved.zst",
    output:
        merged="corpus/given-{corpus}.tsv.zst",
        stats="stats/merge/given-{corpus}.json",
    log:
        "logs/merge/given-{corpus}.log",
    benchmark:
        "benchmarks/merge/given-{corpus}.tsv"
    threads: 1
    resources:
        **asking("merge-given"),
    params:
        **step("merge-given", "given-{corpus}"),
    shell:
        COMMAND
