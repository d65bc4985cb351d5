# Link words, for guided alignment and for the shortlist. A shard is every n-th line of its corpus, so the
# first one is a fair sample, and the priors that it learns serve all others.


rule align_first_shard:
    """Link the words of the first shard of the first corpus, and learn priors for all others."""
    input:
        corpora=files.corpus_to_align,
        after=files.tools("eflomal"),
    output:
        links=paths.links(number=1),
        new_priors=paths.priors(),
    wildcard_constraints:
        corpus=files.first_aligned(),
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule align_shard:
    """Link the words of a shard of a corpus."""
    input:
        corpora=files.corpus_to_align,
        priors=paths.priors(files.first_aligned()),
        after=files.tools("eflomal"),
    output:
        links=paths.links(),
    wildcard_constraints:
        corpus="parallel|related|backtranslated|student|update",
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


ruleorder: align_first_shard > align_shard


rule join_links:
    """Add the links of all shards to their corpus."""
    input:
        corpus=files.corpus_to_align,
        links=files.links("{corpus}"),
    output:
        aligned=paths.aligned(),
        stats=paths.alignment_stats(),
    wildcard_constraints:
        corpus="parallel|related|backtranslated|student",
    shell:
        COMMAND


rule make_shortlist:
    """List the target pieces that each source piece can turn into."""
    input:
        corpora=files.shortlist_corpora(),
        corrections=files.corrections(),
        vocabs=files.vocabs(),
        student=files.given_model("student"),
    output:
        shortlist=paths.SHORTLIST,
    shell:
        COMMAND
