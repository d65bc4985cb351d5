# Translate corpora in shards, a job each, and drop the teacher's worst translations.


rule split_for_backward:
    input:
        corpora="corpus/mono-trg.tsv.zst",
    output:
        shards=temp(shard_files(["mono-trg"], "input")),
    log:
        "logs/backtranslate/split.log",
    benchmark:
        "benchmarks/backtranslate/split.tsv"
    threads: 1
    resources:
        **asking("split"),
    params:
        **step("split"),
    shell:
        COMMAND


rule backtranslate_shard:
    input:
        shard="shards/mono-trg/{shard}.input.zst",
        models=model_file("backward"),
        vocabs=vocabs_of("backward"),
        after=tools("machine"),
    output:
        translated=temp("shards/mono-trg/{shard}.translated.zst"),
    log:
        "logs/backtranslate/{shard}.log",
    benchmark:
        "benchmarks/backtranslate/{shard}.tsv"
    threads: DECODING_CORES
    resources:
        **asking("translate", gpu=ONE_GPU),
    params:
        **step("translate", "mono-trg"),
    shell:
        COMMAND


rule join_backtranslations:
    input:
        shards=shard_files(["mono-trg"], "input"),
        translated=shard_files(["mono-trg"], "translated"),
    output:
        corpus="corpus/backtranslated.tsv.zst",
        stats="stats/backtranslate.json",
    log:
        "logs/backtranslate/join.log",
    benchmark:
        "benchmarks/backtranslate/join.tsv"
    threads: 1
    resources:
        **asking("join"),
    params:
        **step("join"),
    shell:
        COMMAND


rule split_for_teacher:
    input:
        corpora="corpus/{corpus}.tsv.zst",
    output:
        shards=temp(shard_files(["{corpus}"], "input")),
    log:
        "logs/translate/{corpus}/split.log",
    benchmark:
        "benchmarks/translate/{corpus}/split.tsv"
    wildcard_constraints:
        corpus="parallel|mono-src",
    threads: 1
    resources:
        **asking("split"),
    params:
        **step("split"),
    shell:
        COMMAND


rule translate_shard:
    input:
        shard="shards/{corpus}/{shard}.input.zst",
        models=TEACHER_FILES,
        vocabs=vocabs_of(*TEACHERS),
        after=tools("machine"),
    output:
        translated=temp("shards/{corpus}/{shard}.translated.zst"),
    log:
        "logs/translate/{corpus}/{shard}.log",
    benchmark:
        "benchmarks/translate/{corpus}/{shard}.tsv"
    wildcard_constraints:
        corpus="parallel|mono-src",
    threads: DECODING_CORES
    resources:
        **asking("translate", gpu=ONE_GPU),
    params:
        **step("translate", "{corpus}"),
    shell:
        COMMAND


rule join_translations:
    input:
        shards=shard_files(layout.teacher_inputs, "input"),
        translated=shard_files(layout.teacher_inputs, "translated"),
    output:
        corpus="corpus/distilled.tsv.zst",
        stats="stats/translate.json",
    log:
        "logs/translate/join.log",
    benchmark:
        "benchmarks/translate/join.tsv"
    threads: 1
    resources:
        **asking("join"),
    params:
        **step("join"),
    shell:
        COMMAND


rule split_for_rescoring:
    input:
        corpora="corpus/distilled.tsv.zst",
    output:
        shards=temp(shard_files(["distilled"], "input")),
    log:
        "logs/cefilter/split.log",
    benchmark:
        "benchmarks/cefilter/split.tsv"
    threads: 1
    resources:
        **asking("split"),
    params:
        **step("split"),
    shell:
        COMMAND


rule score_shard:
    input:
        shard="shards/distilled/{shard}.input.zst",
        model=model_file("backward"),
        vocabs=vocabs_of("backward"),
        after=tools("machine"),
    output:
        scores=temp("shards/distilled/{shard}.scores.zst"),
    log:
        "logs/cefilter/{shard}.log",
    benchmark:
        "benchmarks/cefilter/{shard}.tsv"
    threads: DECODING_CORES
    resources:
        **asking("rescore", gpu=ONE_GPU),
    params:
        **step("rescore"),
    shell:
        COMMAND


rule cut_worst:
    input:
        shards=shard_files(["distilled"], "input") if layout.filters else "corpus/distilled.tsv.zst",
        scores=shard_files(["distilled"], "scores") if layout.filters else [],
    output:
        corpus="corpus/student.tsv.zst",
        stats="stats/cefilter.json",
    log:
        "logs/cefilter/cut.log",
    benchmark:
        "benchmarks/cefilter/cut.tsv"
    threads: 1
    resources:
        **asking("cut"),
    params:
        **step("cut"),
    shell:
        COMMAND
