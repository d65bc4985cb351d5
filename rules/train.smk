# Train the four kinds of model. A checkpoint stands beside a model and is no output, so it outlives a failure.


TRAINING_TOOLS = tools("machine", "opustrainer")


rule train_backward:
    input:
        corpora="corpus/parallel.tsv.zst",
        weights=WEIGHTS,
        dev=DEV,
        vocabs=vocabs_of("backward"),
        start_from=given_folder("backward"),
        after=TRAINING_TOOLS,
    output:
        model="models/backward/model.npz",
        record="models/backward/training.json",
    log:
        "logs/backward/backward.log",
    benchmark:
        "benchmarks/backward/backward.tsv"
    conda:
        CONDA
    threads: training_cores(marian_args.training_backward)
    resources:
        **asking("train", gpu=training_gpus(marian_args.training_backward)),
    params:
        **step("train", "backward"),
    shell:
        COMMAND


rule train_teacher:
    input:
        corpora=teacher_corpora(),
        weights=WEIGHTS,
        dev=DEV,
        vocabs=lambda wildcards: vocabs_of(f"teacher-{wildcards.number}"),
        start_from=lambda wildcards: given_folder(f"teacher-{wildcards.number}"),
        after=TRAINING_TOOLS,
    output:
        model="models/teacher-{number}/model.npz",
        record="models/teacher-{number}/training.json",
    log:
        "logs/teacher/teacher-{number}.log",
    benchmark:
        "benchmarks/teacher/teacher-{number}.tsv"
    conda:
        CONDA
    threads: training_cores(marian_args.training_teacher)
    resources:
        **asking("train", gpu=training_gpus(marian_args.training_teacher)),
    params:
        **step("train", "teacher-{number}"),
    shell:
        COMMAND


rule train_student:
    input:
        corpora=aligned_corpora("student"),
        weights=WEIGHTS,
        dev=DEV,
        vocabs=VOCABS,
        start_from=TEACHER_FILES[:1] if layout.student_from_teacher else given_folder("student"),
        after=TRAINING_TOOLS,
    output:
        model="models/student/model.npz",
        record="models/student/training.json",
    log:
        "logs/student/student.log",
    benchmark:
        "benchmarks/student/student.tsv"
    conda:
        CONDA
    threads: training_cores(marian_args.training_student)
    resources:
        **asking("train", gpu=training_gpus(marian_args.training_student)),
    params:
        **step("train", "student"),
    shell:
        COMMAND


rule finetune_student:
    input:
        corpora=aligned_corpora("student-finetuned"),
        weights=WEIGHTS,
        dev=DEV,
        vocabs=VOCABS,
        start_from=model_file("student"),
        after=TRAINING_TOOLS,
    output:
        model="models/student-finetuned/model.npz",
        record="models/student-finetuned/training.json",
    log:
        "logs/finetune/student-finetuned.log",
    benchmark:
        "benchmarks/finetune/student-finetuned.tsv"
    conda:
        CONDA
    threads: training_cores(marian_args.training_student_finetuned)
    resources:
        **asking("train", gpu=training_gpus(marian_args.training_student_finetuned)),
    params:
        **step("train", "student-finetuned"),
    shell:
        COMMAND
