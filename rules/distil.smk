# Translate corpora in shards, a job each, and drop the teacher's worst translations.


rule split_for_backward:
    """Cut the target language's mono text into shards for back-translation."""
    input:
        corpora=paths.corpus("mono-trg"),
    output:
        shards=temp(files.shards("input", "backtranslation", "mono-trg")),
    shell:
        COMMAND


rule backtranslate_shard:
    """Translate a shard of the target language's mono text with the backward model."""
    input:
        shard=paths.shard("input", "mono-trg"),
        models=files.model("backward"),
        vocabs=files.vocabs_of("backward"),
        after=files.before_using("backward"),
    output:
        translated=temp(paths.shard("translated", "mono-trg")),
    localrule: wiring.config.continuation.is_served("backward")
    shell:
        COMMAND


rule join_backtranslations:
    """Join the back-translated shards into a corpus, without the faulty translations."""
    input:
        shards=files.shards("input", "backtranslation", "mono-trg"),
        translated=files.shards("translated", "backtranslation", "mono-trg"),
    output:
        corpus=paths.corpus("backtranslated"),
        stats=paths.BACKTRANSLATION_STATS,
    shell:
        COMMAND


rule split_for_teacher:
    """Cut a corpus into shards for the teachers to translate."""
    input:
        corpora=paths.corpus(),
    output:
        shards=temp(files.shards("input", "translation", "{corpus}")),
    wildcard_constraints:
        corpus="parallel|mono-src",
    shell:
        COMMAND


rule translate_shard:
    """Translate a shard of a corpus with the teachers."""
    input:
        shard=paths.shard("input"),
        models=files.teachers(),
        vocabs=files.vocabs_of(*files.layout.teachers),
        after=files.before_using("teacher"),
    output:
        translated=temp(paths.shard("translated")),
    wildcard_constraints:
        corpus="parallel|mono-src",
    localrule: wiring.config.continuation.is_served("teacher")
    shell:
        COMMAND


rule join_translations:
    """Join the teachers' translated shards into a corpus, without the faulty translations."""
    input:
        shards=files.teacher_shards("input"),
        translated=files.teacher_shards("translated"),
    output:
        corpus=paths.corpus("distilled"),
        stats=paths.TRANSLATION_STATS,
    shell:
        COMMAND


rule split_for_rescoring:
    """Cut the teachers' translations into shards for the backward model to score."""
    input:
        corpora=paths.corpus("distilled"),
    output:
        shards=temp(files.shards("input", "rescoring", "distilled")),
    shell:
        COMMAND


rule score_shard:
    """Score a shard of the teachers' translations with the backward model."""
    input:
        shard=paths.shard("input", "distilled"),
        model=files.model("backward"),
        vocabs=files.vocabs_of("backward"),
        after=files.before_using("backward"),
    output:
        scores=temp(paths.shard("scores", "distilled")),
    localrule: wiring.config.continuation.is_served("backward")
    shell:
        COMMAND


rule cut_worst:
    """Drop the teachers' translations that the backward model finds least likely."""
    input:
        shards=files.pairs_to_cut(),
        scores=files.scores_to_cut_by(),
        dictionaries=files.dictionaries(),
        parallel=files.corpus_with_entries(),
    output:
        corpus=paths.corpus("student"),
        stats=paths.CEFILTER_STATS,
    shell:
        COMMAND
