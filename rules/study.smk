# Compare segmenters: a job for each task, segmenter and seed.

STUDY = ["study/results.tsv", "study/curves.png", "study/README.md"]


def pretrained_weights(wildcards):
    return (
        f"study/{'gpt' if wildcards.task == 'generation' else 'bert'}/{wildcards.segmenter}/{wildcards.seed}/weights.pt"
    )


rule study_vocab:
    input:
        corpus="corpus/parallel.tsv.zst",
    output:
        folder=directory("study/vocab/{segmenter}"),
    log:
        "logs/study/vocab/{segmenter}.log",
    benchmark:
        "benchmarks/study/vocab/{segmenter}.tsv"
    wildcard_constraints:
        segmenter=r"[\w-]+",
    threads: 1
    resources:
        **asking("study-vocab"),
    params:
        **step("study-vocab", "{segmenter}"),
    shell:
        COMMAND


rule study_files:
    output:
        train="study/files/{task}/train.tsv",
        test="study/files/{task}/test.tsv",
    log:
        "logs/study/files/{task}.log",
    benchmark:
        "benchmarks/study/files/{task}.tsv"
    localrule: True
    threads: 1
    resources:
        **asking("study-files"),
    params:
        **step("study-files", "{task}"),
    shell:
        COMMAND


rule study_language_model:
    input:
        vocab="study/vocab/{segmenter}",
        train="corpus/parallel.tsv.zst",
        dev=DEV,
        test=held_out_sets("test"),
        after=tools("machine"),
    output:
        result="study/{task}/{segmenter}/{seed}/result.json",
        weights="study/{task}/{segmenter}/{seed}/weights.pt",
    log:
        "logs/study/{task}/{segmenter}/{seed}.log",
    benchmark:
        "benchmarks/study/{task}/{segmenter}/{seed}.tsv"
    wildcard_constraints:
        task="gpt|gpt-larger|bert",
    threads: 1
    resources:
        **asking("study-experiment", gpu=ONE_GPU),
    params:
        **step("study-experiment", "{task}/{segmenter}/{seed}"),
    shell:
        COMMAND


rule study_translation:
    input:
        vocab="study/vocab/{segmenter}",
        other_vocab="study/vocab/other-side",
        train="corpus/parallel.tsv.zst",
        dev=DEV,
        test=held_out_sets("test"),
        after=tools("machine"),
    output:
        result="study/{task}/{segmenter}/{seed}/result.json",
    log:
        "logs/study/{task}/{segmenter}/{seed}.log",
    benchmark:
        "benchmarks/study/{task}/{segmenter}/{seed}.tsv"
    wildcard_constraints:
        task="translation",
    threads: 1
    resources:
        **asking("study-experiment", gpu=ONE_GPU),
    params:
        **step("study-experiment", "{task}/{segmenter}/{seed}"),
    shell:
        COMMAND


rule study_fine_tuning:
    input:
        vocab="study/vocab/{segmenter}",
        start_from=pretrained_weights,
        train="study/files/{task}/train.tsv",
        test="study/files/{task}/test.tsv",
    output:
        result="study/{task}/{segmenter}/{seed}/result.json",
    log:
        "logs/study/{task}/{segmenter}/{seed}.log",
    benchmark:
        "benchmarks/study/{task}/{segmenter}/{seed}.tsv"
    wildcard_constraints:
        task="classification|tagging|generation",
    threads: 1
    resources:
        **asking("study-experiment", gpu=ONE_GPU),
    params:
        **step("study-experiment", "{task}/{segmenter}/{seed}"),
    shell:
        COMMAND


rule study_summary:
    input:
        results=["study/{}/{}/{}/result.json".format(*each) for each in resolved.study.experiments()],
        vocabs=[f"study/vocab/{name}" for name in resolved.study.segmenters],
        dev=DEV,
        after=["corpus/parallel.checked"],
    output:
        table=STUDY[0],
        curves=report(STUDY[1], caption="captions/study.rst", category="Study"),
        text=STUDY[2],
    log:
        "logs/study/summary.log",
    benchmark:
        "benchmarks/study/summary.tsv"
    threads: 1
    resources:
        **asking("study-summary"),
    params:
        **step("study-summary"),
    shell:
        COMMAND
