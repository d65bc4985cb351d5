# Make one corpus of each kind, free of dev and test sentences, and learn the vocabulary.

PARALLEL_PARTS = kept_files("train") + ["given/parallel.tsv.zst"] * bool(continuation.corpora.parallel)
HAS_GIVEN_VOCAB = bool(continuation.vocab or continuation.models.student)
VOCAB_STEP = "take-vocab" if HAS_GIVEN_VOCAB else "vocab"


rule hold_out:
    input:
        corpora=PARALLEL_PARTS,
    output:
        pairs="datasets/{role}/held-out/imported.tsv.zst",
    log:
        "logs/merge/held-out-{role}.log",
    benchmark:
        "benchmarks/merge/held-out-{role}.tsv"
    threads: 1
    resources:
        **asking("hold-out"),
    params:
        **step("hold-out", "{role}"),
    shell:
        COMMAND


rule reserve_sentences:
    """Runs whenever its corpus is merged, and never makes that happen."""
    input:
        corpora=PARALLEL_PARTS,
    output:
        reserved=temp("corpus/{corpus}.reserved.zst"),
    log:
        "logs/merge/reserve-{corpus}.log",
    benchmark:
        "benchmarks/merge/reserve-{corpus}.tsv"
    localrule: True
    threads: 1
    resources:
        **asking("reserve"),
    params:
        **step("reserve"),
    shell:
        COMMAND


rule merge_parallel:
    input:
        parts=PARALLEL_PARTS,
        reserved="corpus/parallel.reserved.zst",
    output:
        merged="corpus/parallel.tsv.zst",
        stats="stats/merge/parallel.json",
    log:
        "logs/merge/parallel.log",
    benchmark:
        "benchmarks/merge/parallel.tsv"
    threads: 1
    resources:
        **asking("merge-parallel"),
    params:
        **step("merge-parallel", "parallel"),
    shell:
        COMMAND


rule merge_mono:
    input:
        parts=lambda wildcards: kept_files(wildcards.corpus),
        parallel=["corpus/parallel.tsv.zst"] * layout.has_parallel,
        reserved="corpus/{corpus}.reserved.zst",
    output:
        merged="corpus/{corpus}.tsv.zst",
        stats="stats/merge/{corpus}.json",
    log:
        "logs/merge/{corpus}.log",
    benchmark:
        "benchmarks/merge/{corpus}.tsv"
    wildcard_constraints:
        corpus="mono-src|mono-trg",
    threads: 1
    resources:
        **asking("merge-mono"),
    params:
        **step("merge-mono", "{corpus}"),
    shell:
        COMMAND


rule merge_dev:
    input:
        parts=held_out_sets("devtest"),
    output:
        merged=DEV,
        stats="stats/merge/devtest.json",
    log:
        "logs/merge/devtest.log",
    benchmark:
        "benchmarks/merge/devtest.tsv"
    threads: 1
    resources:
        **asking("merge-dev"),
    params:
        **step("merge-dev"),
    shell:
        COMMAND


rule check_overlap:
    input:
        corpus="corpus/{corpus}.tsv.zst",
        sets=held_out_sets("devtest") + held_out_sets("test"),
    output:
        passed="corpus/{corpus}.checked",
    log:
        "logs/merge/overlap-{corpus}.log",
    benchmark:
        "benchmarks/merge/overlap-{corpus}.tsv"
    priority: 10
    threads: 1
    resources:
        **asking("check-overlap"),
    params:
        **step("check-overlap"),
    shell:
        COMMAND


rule weigh_sources:
    input:
        corpora=WEIGHTED,
    output:
        weights="corpus/weights.npy",
    log:
        "logs/merge/weights.log",
    benchmark:
        "benchmarks/merge/weights.tsv"
    threads: 1
    resources:
        **asking("weigh"),
    params:
        **step("weigh"),
    shell:
        COMMAND


rule make_vocab:
    input:
        corpus=[] if HAS_GIVEN_VOCAB else "corpus/parallel.tsv.zst",
        student=given_folder("student"),
    output:
        vocabs=VOCABS,
    log:
        "logs/vocab/vocab.log",
    benchmark:
        "benchmarks/vocab/vocab.tsv"
    localrule: HAS_GIVEN_VOCAB
    threads: lambda wildcards, input: min(8, cores_for_size(wildcards, input))
    resources:
        **asking(VOCAB_STEP),
    params:
        **step(VOCAB_STEP),
    shell:
        COMMAND
