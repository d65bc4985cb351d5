# Link words for guided alignment, and pieces for the shortlist.


rule align_parallel:
    input:
        corpus="corpus/parallel.tsv.zst",
        after=ancient("toolchain/eflomal.json"),
    output:
        aligned="aligned/parallel.tsv.zst",
        new_priors="aligned/priors.txt",
        stats="stats/align/parallel.json",
    log:
        "logs/align/parallel.log",
    benchmark:
        "benchmarks/align/parallel.tsv"
    threads: cores_for_size
    resources:
        **asking("align"),
    params:
        **step("align"),
    shell:
        COMMAND


rule align_translated:
    input:
        corpus="corpus/{corpus}.tsv.zst",
        priors="aligned/priors.txt",
        after=ancient("toolchain/eflomal.json"),
    output:
        aligned="aligned/{corpus}.tsv.zst",
        stats="stats/align/{corpus}.json",
    log:
        "logs/align/{corpus}.log",
    benchmark:
        "benchmarks/align/{corpus}.tsv"
    wildcard_constraints:
        corpus="backtranslated|student",
    threads: cores_for_size
    resources:
        **asking("align"),
    params:
        **step("align"),
    shell:
        COMMAND


rule make_shortlist:
    input:
        corpora=[f"corpus/{corpus}.tsv.zst" for corpus in deriving.student_mix(resolved)],
        vocabs=VOCABS,
        after=ancient("toolchain/eflomal.json"),
    output:
        shortlist=SHORTLIST,
    log:
        "logs/shortlist/shortlist.log",
    benchmark:
        "benchmarks/shortlist/shortlist.tsv"
    threads: cores_for_size
    resources:
        **asking("shortlist"),
    params:
        **step("shortlist"),
    shell:
        COMMAND
