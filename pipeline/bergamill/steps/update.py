"""The steps that teach an exported model corrections."""

from pathlib import Path

from bergamill import paths
from bergamill.config.schema import Config
from bergamill.config.settings import AssessSettings, MixSettings, ReplaySettings, Settings
from bergamill.steps.common.datasets import content_hashes, language_pair, merge_settings
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.keys import JobKey
from bergamill.steps.common.resources import Amount, Resources, one_model_resources


class OrderSettings(Settings):
    # A record lists a job's inputs in sorted order, and here their own order decides.
    datasets: tuple[str, ...]


def _merge_corrections_settings(config: Config, _: JobKey) -> OrderSettings:
    return OrderSettings(datasets=config.datasets.corrections)


MERGE_CORRECTIONS = Step(
    name="merge_corrections",
    target="merge",
    key=JobKey,
    function="bergamill.data.corrections:merge",
    settings=_merge_corrections_settings,
    must_reproduce=True,
)


def _replay_old_text_settings(config: Config, _: JobKey) -> ReplaySettings:
    replay = config.continuation.replay
    assert replay
    merge = merge_settings(config, paths.UPDATE, max_sentences=None)
    return ReplaySettings(
        pair=language_pair(config),
        corpora=replay.corpora,
        content=content_hashes(config, *replay.corpora),
        sample_sizes=replay.sample_sizes,
        seed=merge.seed,
        overlaps=merge.overlaps,
    )


REPLAY_OLD_TEXT = Step(
    name="replay_old_text",
    target="merge",
    key=JobKey,
    function="bergamill.data.corrections:replay",
    settings=_replay_old_text_settings,
    location_settings=("corpora",),
    # It reads the old corpora to their end, and they are no inputs whose size would tell.
    resources=Resources(runtime=Amount(240)),
    must_reproduce=True,
)


def _mix_corrections(
    *, settings: MixSettings, corpus: Path, links: list[Path], corrections: Path, aligned: Path, stats: Path
) -> None:
    from bergamill.align.corpus import with_links
    from bergamill.data.corrections import write_mix

    write_mix(settings, with_links([corpus], links), corrections, aligned, stats)


def _mix_corrections_settings(config: Config, _: JobKey) -> MixSettings:
    replay = config.continuation.replay
    assert replay
    return MixSettings(pair=language_pair(config), corrections_share=replay.corrections_share)


MIX_CORRECTIONS = Step(
    name="mix_corrections", target="align", key=JobKey, function=_mix_corrections, settings=_mix_corrections_settings
)


def _assess_update_settings(config: Config, _: JobKey) -> AssessSettings:
    student = config.continuation.models.student
    assert student
    (export,) = student.urls
    return AssessSettings(
        pair=language_pair(config),
        export=export,
        content=content_hashes(config, export),
        test_sets=config.datasets.test,
    )


ASSESS_UPDATE = Step(
    name="assess_update",
    target="evaluate",
    key=JobKey,
    function="bergamill.evaluation.update_outcome:run",
    settings=_assess_update_settings,
    location_settings=("export",),
    resources=one_model_resources,
)
