# Make one corpus of each kind, free of dev and test sentences, and learn the vocabulary.


rule hold_out:
    """Take a dev or test set from the training pairs or the mono text, where the config lists none."""
    input:
        corpora=files.parts_to_hold_out_of(),
    output:
        pairs=paths.imported(dataset="held-out"),
    shell:
        COMMAND


rule reserve_sentences:
    """List the dev and test sentences that a merge leaves out."""
    input:
        corpora=files.parts_to_hold_out_of(),
    output:
        reserved=temp(paths.reserved()),
    localrule: True
    shell:
        COMMAND


rule merge_parallel:
    """Merge the parallel datasets, without duplicates and without dev or test sentences."""
    input:
        parts=files.parallel_parts(),
        dictionaries=files.dictionaries(),
        reserved=paths.reserved("parallel"),
    output:
        merged=paths.corpus("parallel"),
        stats=paths.merge_stats("parallel"),
    shell:
        COMMAND


rule merge_mono:
    """Merge one language's mono text, without duplicates and without dev or test sentences."""
    input:
        parts=files.mono_parts,
        parallel=files.parallel_if_any(),
        reserved=paths.reserved(),
    output:
        merged=paths.corpus(),
        stats=paths.merge_stats(),
    wildcard_constraints:
        corpus="mono-src|mono-trg",
    shell:
        COMMAND


rule merge_related:
    """Merge the datasets of other language pairs, and hold out a dev set for their parent."""
    input:
        parts=files.kept("related"),
        reserved=paths.reserved("related"),
    output:
        merged=paths.corpus("related"),
        dev=paths.PARENT_DEV,
        stats=paths.merge_stats("related"),
    shell:
        COMMAND


rule merge_dev:
    """Merge the dev sets into one."""
    input:
        parts=files.held_out_sets("devtest"),
    output:
        merged=paths.DEV,
        stats=paths.merge_stats("devtest"),
    shell:
        COMMAND


rule check_overlap:
    """Check that a merged corpus holds no dev or test sentence."""
    input:
        corpus=paths.corpus(),
        sets=files.held_out_text("devtest") + files.held_out_text("test"),
    output:
        passed=paths.overlap_checked(),
    priority: 10
    shell:
        COMMAND


rule weigh_sources:
    """Tabulate how often each source sentence of the weighted datasets is trained on."""
    input:
        corpora=files.weighted_parts(),
    output:
        weights=paths.WEIGHTS,
    shell:
        COMMAND


rule make_vocab:
    """Learn the vocabulary, or take the one that the run is given."""
    input:
        corpus=files.vocab_corpus(),
        student=files.given_model("student"),
    output:
        vocabs=files.vocabs(),
    localrule: files.layout.has_given_vocab
    shell:
        COMMAND


rule make_parent_vocab:
    """Learn the vocabulary of the parent that other language pairs train."""
    input:
        corpus=paths.corpus("related"),
    output:
        vocabs=paths.PARENT_VOCAB,
    shell:
        COMMAND
