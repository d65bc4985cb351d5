# An update: an exported model learns corrections, mixed with a sample of its old text.


rule merge_corrections:
    """Merge an update's corrections. Of two translations of one source, the later stays."""
    input:
        parts=files.correction_parts(),
    output:
        merged=paths.CORRECTIONS,
        stats=paths.merge_stats("corrections"),
    shell:
        COMMAND


rule replay_old_text:
    """Add to an update's corrections a sample of the text that the model learnt from before."""
    input:
        corrections=paths.CORRECTIONS,
        reserved=paths.reserved(paths.UPDATE),
    output:
        merged=paths.corpus(paths.UPDATE),
        stats=paths.merge_stats(paths.UPDATE),
    shell:
        COMMAND


rule mix_corrections:
    """Add the links to an update's corpus, and repeat its corrections until they have their share."""
    input:
        corpus=paths.corpus(paths.UPDATE),
        links=files.links(paths.UPDATE),
        corrections=paths.CORRECTIONS,
    output:
        aligned=paths.aligned(paths.UPDATE),
        stats=paths.alignment_stats(paths.UPDATE),
    shell:
        COMMAND


rule assess_update:
    """Measure what an update has learnt and forgotten, against the export that it started from."""
    input:
        model=paths.QUANTIZED,
        vocabs=files.vocabs(),
        corrections=paths.CORRECTIONS,
        translations=files.test_translations("quantized"),
    output:
        outcome=paths.UPDATE_OUTCOME,
        table=paths.CORRECTIONS_TABLE,
    shell:
        COMMAND
