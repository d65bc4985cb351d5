"""The steps that score pairs and mono text, and apply the thresholds."""

from itertools import islice
from pathlib import Path

from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.config.settings import FluencySettings, SampleSettings, ScorerSettings, ThresholdSettings
from bergamill.steps.common.datasets import content_hashes, language_pair, side_of, threshold_settings
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.estimates import Work
from bergamill.steps.common.keys import DatasetKey, DatasetNameKey, JobKey, ScoringGroupKey, ScoringShardKey
from bergamill.steps.common.resources import Amount, Resources
from bergamill.steps.common.sizes import imported_lines, pieces_per_line, relative_length
from bergamill.text.shards import check_line_for_line
from bergamill.text.streams import count_lines, read_rows, write_rows

# The layers of Bicleaner AI's XLM-R, or of LaBSE, without the embeddings.
_NEURAL_SCORER_PARAMETERS = 86_000_000


def _learn_scorer_settings(config: Config, _: ScoringGroupKey) -> SampleSettings:
    return SampleSettings(seed=config.experiment.seed)


def _learn_scorer_work(config: Config) -> Work:
    # It learns from a sample.
    return Work(core_seconds=4e-4 * min(imported_lines(config, "train"), 100_000) * relative_length(config))


LEARN_SCORER = Step(
    name="learn_scorer",
    target="bicleaner",
    key=ScoringGroupKey,
    function="bergamill.data.scoring.step:learn",
    settings=_learn_scorer_settings,
    resources=Resources(mem_mb=Amount(1000, per_gb=100000, limit=2500), runtime=Amount(30, per_gb=10)),
    work=_learn_scorer_work,
)


def _scorer_model_settings(config: Config, _: JobKey) -> ScorerSettings:
    model = config.experiment.bicleaner.model
    return ScorerSettings(pair=language_pair(config), model=model, content=content_hashes(config, model))


FIND_BICLEANER_AI = Step(
    name="find_bicleaner_ai",
    target="bicleaner",
    key=JobKey,
    function="bergamill.data.scoring.bicleaner_ai:find_model",
    settings=_scorer_model_settings,
)


FIND_ENCODER = Step(
    name="find_encoder",
    target="bicleaner",
    key=JobKey,
    function="bergamill.data.scoring.encoder:find_model",
    settings=_scorer_model_settings,
)


SPLIT_FOR_SCORING = Step(
    name="split_for_scoring",
    target="bicleaner",
    key=ScoringGroupKey,
    function="bergamill.text.shards:split",
    shards_of="scoring",
)


def _score_pairs(*, config: Config, shard: Path, scorer: Path, scores: Path, threads: int, gpus: int) -> None:
    if Layout(config).uses_bicleaner_ai:
        from bergamill.data.scoring import bicleaner_ai

        bicleaner_ai.score(places=config.places, shard=shard, scorer=scorer, scores=scores, threads=threads, gpus=gpus)
    elif Layout(config).scores_by_encoder:
        from bergamill.data.scoring import encoder

        encoder.score(places=config.places, shard=shard, scorer=scorer, scores=scores, threads=threads, gpus=gpus)
    else:
        from bergamill.data.scoring import step

        step.score(shard=shard, scorer=scorer, scores=scores, threads=threads)


def _score_pairs_resources(config: Config) -> Resources:
    if Layout(config).uses_bicleaner_ai:
        return Resources(mem_mb=Amount(16000), runtime=Amount(30, per_gb=1500), cores="decoding", gpus=1)
    if Layout(config).scores_by_encoder:
        return Resources(mem_mb=Amount(4000), runtime=Amount(30, per_gb=1500), cores="decoding", gpus=1)
    return Resources(mem_mb=Amount(1000, per_thread=300), runtime=Amount(20, per_gb=240), cores="by-size")


def _score_pairs_work(config: Config) -> Work:
    layout = Layout(config)
    lines = imported_lines(config, "train") if layout.scored_datasets("train") else 0
    if layout.uses_bicleaner_ai or layout.scores_by_encoder:
        return Work(2 * lines * pieces_per_line(config), _NEURAL_SCORER_PARAMETERS, operations=2, is_decoding=True)
    return Work(core_seconds=1.8e-4 * lines * relative_length(config))


SCORE_PAIRS = Step(
    name="score_pairs",
    target="bicleaner",
    key=ScoringShardKey,
    function=_score_pairs,
    shards_of="scoring",
    resources=_score_pairs_resources,
    work=_score_pairs_work,
)


def _share_out_scores(*, corpora: list[Path], shards: list[Path], scored: list[Path], scores: list[Path]) -> None:
    """Write each of `scores` for the one of `corpora` in whose folder it lies."""
    check_line_for_line(shards, scored)
    folders = [corpus.parent for corpus in corpora]
    for path in scores:
        index = folders.index(path.parent)
        start = count_lines(*corpora[:index])
        end = start + count_lines(corpora[index])
        write_rows(path, islice(read_rows(*scored), start, end))


SHARE_OUT_SCORES = Step(name="share_out_scores", target="bicleaner", key=DatasetNameKey, function=_share_out_scores)


def _apply_threshold_settings(config: Config, key: DatasetNameKey) -> ThresholdSettings:
    return threshold_settings(config, "train", key.dataset)


APPLY_THRESHOLD = Step(
    name="apply_threshold",
    target="bicleaner",
    key=DatasetNameKey,
    function="bergamill.data.scoring.step:apply_threshold",
    settings=_apply_threshold_settings,
)


def _keep_fluent_settings(config: Config, key: DatasetKey) -> FluencySettings:
    threshold = threshold_settings(config, key.role, key.dataset)
    return FluencySettings(**dict(threshold), column=side_of(key.role), seed=config.experiment.seed)


KEEP_FLUENT = Step(
    name="keep_fluent",
    target="bicleaner",
    key=DatasetKey,
    function="bergamill.data.scoring.step:keep_fluent",
    settings=_keep_fluent_settings,
    resources=Resources(mem_mb=Amount(2000, per_thread=350), runtime=Amount(20, per_gb=120), cores="by-size"),
)
