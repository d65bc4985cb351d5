# Link words for guided alignment, and pieces for the shortlist. A shard is every n-th line of its corpus, so the
# first one is a fair sample, and the priors that it learns serve all others.

ALIGNED_SHARDS = range(1, experiment.alignment_shards + 1)
FIRST_ALIGNED = "parallel" if layout.has_parallel else "student"


STUDENT_CORPORA = [layout.corpus_file(name) for name in layout.student_mix]


def corpus_to_align(wildcards):
    return layout.corpus_file(wildcards.corpus)


def link_files(corpus):
    return [f"aligned/{corpus}/{shard}.links.zst" for shard in ALIGNED_SHARDS]


rule align_first_shard:
    input:
        corpora=corpus_to_align,
        after=tools("eflomal"),
    output:
        links="aligned/{corpus}/1.links.zst",
        new_priors="aligned/{corpus}/priors.txt",
    log:
        "logs/align/{corpus}/1.log",
    benchmark:
        "benchmarks/align/{corpus}/1.tsv"
    wildcard_constraints:
        corpus=FIRST_ALIGNED,
    conda:
        CONDA
    threads: cores_for_size
    resources:
        **asking("align"),
    params:
        **step("align", "1"),
    shell:
        COMMAND


rule align_shard:
    input:
        corpora=corpus_to_align,
        priors=f"aligned/{FIRST_ALIGNED}/priors.txt",
        after=tools("eflomal"),
    output:
        links="aligned/{corpus}/{shard}.links.zst",
    log:
        "logs/align/{corpus}/{shard}.log",
    benchmark:
        "benchmarks/align/{corpus}/{shard}.tsv"
    wildcard_constraints:
        corpus="parallel|backtranslated|student",
    conda:
        CONDA
    threads: cores_for_size
    resources:
        **asking("align"),
    params:
        **step("align", "{shard}"),
    shell:
        COMMAND


ruleorder: align_first_shard > align_shard


rule join_links:
    input:
        corpus=corpus_to_align,
        links=link_files("{corpus}"),
    output:
        aligned="aligned/{corpus}.tsv.zst",
        stats="stats/align/{corpus}.json",
    log:
        "logs/align/{corpus}/join.log",
    benchmark:
        "benchmarks/align/{corpus}/join.tsv"
    wildcard_constraints:
        corpus="parallel|backtranslated|student",
    threads: 1
    resources:
        **asking("join-links"),
    params:
        **step("join-links"),
    shell:
        COMMAND


rule align_first_pieces:
    input:
        corpora=STUDENT_CORPORA,
        vocabs=VOCABS,
        after=tools("eflomal"),
    output:
        links="aligned/pieces/1.links.zst",
        new_priors="aligned/pieces/priors.txt",
    log:
        "logs/shortlist/1.log",
    benchmark:
        "benchmarks/shortlist/1.tsv"
    conda:
        CONDA
    threads: cores_for_size
    resources:
        **asking("align"),
    params:
        **step("align", "1"),
    shell:
        COMMAND


rule align_pieces:
    input:
        corpora=STUDENT_CORPORA,
        vocabs=VOCABS,
        priors="aligned/pieces/priors.txt",
        after=tools("eflomal"),
    output:
        links="aligned/pieces/{shard}.links.zst",
    log:
        "logs/shortlist/{shard}.log",
    benchmark:
        "benchmarks/shortlist/{shard}.tsv"
    conda:
        CONDA
    threads: cores_for_size
    resources:
        **asking("align"),
    params:
        **step("align", "{shard}"),
    shell:
        COMMAND


ruleorder: align_first_pieces > align_pieces


rule make_shortlist:
    input:
        corpora=STUDENT_CORPORA,
        links=link_files("pieces"),
        vocabs=VOCABS,
        student=given_folder("student"),
    output:
        shortlist=SHORTLIST,
    log:
        "logs/shortlist/shortlist.log",
    benchmark:
        "benchmarks/shortlist/shortlist.tsv"
    threads: 1
    resources:
        **asking("shortlist"),
    params:
        **step("shortlist"),
    shell:
        COMMAND
