# Compare segmenters: a job for each task, segmenter and seed.


rule study_vocab:
    """Learn the vocabulary of one segmenter under study."""
    input:
        corpus=paths.corpus("parallel"),
    output:
        folder=directory(paths.study_vocab()),
    wildcard_constraints:
        segmenter=r"[\w-]+",
    shell:
        COMMAND


rule study_files:
    """Read the user's files for one of the study's downstream tasks."""
    output:
        train=paths.study_file("train"),
        test=paths.study_file("test"),
    localrule: True
    shell:
        COMMAND


rule study_language_model:
    """Train and measure a GPT-style or BERT-style model with one segmenter."""
    input:
        vocab=paths.study_vocab(),
        train=paths.corpus("parallel"),
        dev=paths.DEV,
        test=files.held_out_sets("test"),
        after=files.tools("machine"),
    output:
        result=paths.study_result(),
        weights=paths.study_weights(),
    wildcard_constraints:
        task="gpt|gpt-larger|bert",
    shell:
        COMMAND


rule study_translation:
    """Train and measure a translation model with one segmenter."""
    input:
        vocab=paths.study_vocab(),
        other_vocab=paths.study_vocab("other-side"),
        train=paths.corpus("parallel"),
        dev=paths.DEV,
        test=files.held_out_sets("test"),
        after=files.tools("machine"),
    output:
        result=paths.study_result(),
    wildcard_constraints:
        task="translation",
    shell:
        COMMAND


rule study_fine_tuning:
    """Fine-tune and measure a segmenter's language model on a downstream task."""
    input:
        vocab=paths.study_vocab(),
        start_from=files.study_start,
        train=paths.study_file("train"),
        test=paths.study_file("test"),
    output:
        result=paths.study_result(),
    wildcard_constraints:
        task="classification|tagging|generation",
    shell:
        COMMAND


rule study_summary:
    """Write the study's table, curves and recommendation."""
    input:
        results=files.study_results(),
        vocabs=files.study_vocabs(),
        dev=paths.DEV,
        after=paths.overlap_checked("parallel"),
    output:
        table=paths.STUDY_TABLE,
        curves=report(paths.STUDY_CURVES, caption="captions/study.rst", category="Study"),
        text=paths.STUDY_TEXT,
    shell:
        COMMAND
