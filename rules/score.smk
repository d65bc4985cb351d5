# Score the datasets' pairs in shards, and mono text for fluency, and apply each dataset's threshold. Datasets that
# joined the run together are a group, with a scorer and shards of its own.


rule learn_scorer:
    """Learn the built-in scorer of pairs, from the datasets that the run had when a group of them joined it."""
    input:
        corpora=files.scorer_corpora,
    output:
        scorer=paths.scorer(),
    shell:
        COMMAND


rule find_bicleaner_ai:
    """Choose and download the Bicleaner AI model of the language pair."""
    output:
        scorer=paths.BICLEANER_AI_MODEL,
    localrule: True
    shell:
        COMMAND


rule find_encoder:
    """Download the sentence encoder that scores pairs."""
    output:
        scorer=paths.ENCODER_MODEL,
    localrule: True
    shell:
        COMMAND


rule split_for_scoring:
    """Cut the cleaned pairs of a group of datasets into shards for scoring."""
    input:
        corpora=files.scored_corpora,
    output:
        shards=temp(files.shards("input", "scoring", paths.scoring_shards())),
    shell:
        COMMAND


rule score_pairs:
    """Score how likely each pair of a shard is to be a translation."""
    input:
        shard=paths.shard("input", paths.scoring_shards()),
        scorer=files.scorer(),
        after=files.scoring_tools(),
    output:
        scores=temp(paths.shard("scores", paths.scoring_shards())),
    conda:
        CONDA_ENVIRONMENT
    shell:
        COMMAND


rule share_out_scores:
    """Give a dataset its own lines of the scores of its group's shards."""
    input:
        corpora=files.scored_corpora,
        shards=files.group_inputs,
        scored=files.group_scores,
    output:
        scores=paths.pair_scores(),
    shell:
        COMMAND


rule apply_threshold:
    """Keep the pairs of a dataset that score above its threshold."""
    input:
        pairs=paths.cleaned("train"),
        scores=files.pair_scores,
    output:
        kept=paths.kept("train"),
        stats=paths.dataset_stats("bicleaner", "train"),
    shell:
        COMMAND


rule keep_fluent:
    """Keep the lines of mono text whose fluency is above its threshold."""
    input:
        text=paths.cleaned(),
        corpora=files.fluency_corpora,
    output:
        kept=paths.kept(),
        stats=paths.dataset_stats("bicleaner"),
    wildcard_constraints:
        role="mono-src|mono-trg",
    shell:
        COMMAND
