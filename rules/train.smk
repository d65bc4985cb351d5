# Train the models. A checkpoint stands beside a model and is no output, so it outlives a failure.
# The rules that encode are in the graph only under `feed: shards`.


rule encode_for_backward:
    """Shuffle, augment and encode one of the backward model's corpora into shards."""
    input:
        corpus=files.corpus_to_encode,
        weights=files.weights_to_encode,
        vocabs=files.vocabs_to_encode_with,
        after=files.tools("opustrainer"),
    output:
        shards=paths.encoded(),
    wildcard_constraints:
        model="backward",
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule train_backward:
    """Train the model that translates from the target language to the source."""
    input:
        corpora=files.training_corpora("backward"),
        weights=files.training_weights(),
        dev=paths.DEV,
        vocabs=files.vocabs_of("backward"),
        start_from=files.given_model("backward"),
        after=files.tools("machine", "opustrainer"),
    output:
        model=paths.model("backward"),
        record=paths.training_record("backward"),
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule encode_for_parent:
    """Shuffle, augment and encode the corpus of other language pairs into shards."""
    input:
        corpus=files.corpus_to_encode,
        vocabs=paths.PARENT_VOCAB,
        after=files.tools("opustrainer"),
    output:
        shards=paths.encoded(),
    wildcard_constraints:
        model="parent",
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule train_parent:
    """Train a model on other language pairs, for the teachers or else the student to start from."""
    input:
        corpora=files.training_corpora("parent"),
        dev=paths.PARENT_DEV,
        vocabs=paths.PARENT_VOCAB,
        after=files.before_training_parent(),
    output:
        model=paths.model("parent"),
        record=paths.training_record("parent"),
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule adapt_parent:
    """Give the parent embeddings for the run's vocabulary."""
    input:
        parent=files.parent(),
        parent_vocab=files.parent_vocab(),
        vocabs=files.vocabs(),
        aligned=paths.aligned(files.first_aligned()),
    output:
        adapted=paths.ADAPTED_PARENT,
    shell:
        COMMAND


rule encode_for_teacher:
    """Shuffle, augment and encode one of the teachers' corpora into shards."""
    input:
        corpus=files.corpus_to_encode,
        weights=files.weights_to_encode,
        vocabs=files.vocabs_to_encode_with,
        after=files.tools("opustrainer"),
    output:
        shards=paths.encoded(),
    wildcard_constraints:
        model=r"teacher-\d+",
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule train_teacher:
    """Train one teacher."""
    input:
        corpora=files.teacher_corpora,
        weights=files.training_weights(),
        dev=paths.DEV,
        vocabs=files.teacher_vocabs,
        parent=files.adapted_parent("teacher-1"),
        start_from=files.teacher_start,
        after=files.before_paced_training() + files.trials("teacher"),
    output:
        model=paths.model("teacher-{number}"),
        record=paths.training_record("teacher-{number}"),
    wildcard_constraints:
        number="(?!)" if files.layout.tunes_teacher else r"\d+",
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule tune_teacher:
    """Fine-tune a Hugging Face teacher. Its model's file has the weights that were trained."""
    input:
        given=paths.given_model("teacher-{number}"),
        corpora=files.tuning_corpora(),
        weights=files.weights(),
        dev=paths.DEV,
        after=files.before_paced_training(),
    output:
        model=paths.model("teacher-{number}"),
        record=paths.training_record("teacher-{number}"),
    wildcard_constraints:
        number="1" if files.layout.tunes_teacher else "(?!)",
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule encode_for_student:
    """Shuffle, augment and encode one of the student's corpora into shards."""
    input:
        corpus=files.corpus_to_encode,
        weights=files.weights_to_encode,
        vocabs=files.vocabs_to_encode_with,
        after=files.tools("opustrainer"),
    output:
        shards=paths.encoded(),
    wildcard_constraints:
        model="student|student-finetuned",
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule train_student:
    """Train the student on the teachers' translations."""
    input:
        corpora=files.training_corpora("student"),
        weights=files.training_weights(),
        dev=paths.DEV,
        vocabs=files.vocabs(),
        parent=files.adapted_parent("student"),
        start_from=files.student_start(),
        after=files.before_paced_training(),
    output:
        model=paths.model("student"),
        record=paths.training_record("student"),
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule finetune_student:
    """Train the student further, with emulated 8-bit products."""
    input:
        corpora=files.training_corpora("student-finetuned"),
        weights=files.training_weights(),
        dev=paths.DEV,
        vocabs=files.vocabs(),
        start_from=files.model("student"),
        after=files.tools("machine", "opustrainer") + files.corrections(),
    output:
        model=paths.model("student-finetuned"),
        record=paths.training_record("student-finetuned"),
    conda:
        CONDA_ENVIRONMENT
    params:
        corrections=files.corrections(),
    shell:
        COMMAND
