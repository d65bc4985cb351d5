"""The steps that compare segmenters."""

from bergamill.config.datasets import Dataset
from bergamill.config.schema import Config
from bergamill.config.settings import StudyVocabSettings, SummarySettings, TaskFileSettings
from bergamill.steps.common.datasets import content_hashes, language_pair
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.keys import JobKey, SegmenterKey, TaskKey
from bergamill.steps.common.models import vocab_settings
from bergamill.steps.common.resources import Amount, Resources
from bergamill.steps.common.study import OTHER_SIDE, experiment_step, studied_column


def _study_vocab_settings(config: Config, key: SegmenterKey) -> StudyVocabSettings:
    is_other_side = key.segmenter == OTHER_SIDE
    is_byte_bpe = key.segmenter == "byte-bpe"
    changes = {
        "segmenter": "unigram" if is_other_side or is_byte_bpe else key.segmenter,
        "spm_vocab_size": config.study.vocab_size,
        "may_shrink": is_other_side,
    }
    column = studied_column(config)
    return StudyVocabSettings(
        vocab=vocab_settings(config).model_copy(update=changes),
        is_byte_bpe=is_byte_bpe,
        column=1 - column if is_other_side else column,
    )


STUDY_VOCAB = Step(
    name="study_vocab",
    target="study",
    key=SegmenterKey,
    function="bergamill.study.vocabularies:run",
    settings=_study_vocab_settings,
    resources=Resources(mem_mb=Amount(4000), runtime=Amount(120)),
)


def _study_files_settings(config: Config, key: TaskKey) -> TaskFileSettings:
    files = config.study.tasks[key.task]
    languages = config.languages("train")
    locations = Dataset.parse(files.train).locations(languages) + Dataset.parse(files.test).locations(languages)
    return TaskFileSettings(
        task=key.task,
        train=files.train,
        test=files.test,
        pivot=getattr(files, "pivot", False),
        pair=language_pair(config),
        column=studied_column(config),
        content=content_hashes(config, *locations),
    )


STUDY_FILES = Step(
    name="study_files",
    target="study",
    key=TaskKey,
    function="bergamill.study.task_files:run",
    settings=_study_files_settings,
)


STUDY_LANGUAGE_MODEL = experiment_step("study_language_model")


STUDY_TRANSLATION = experiment_step("study_translation")


STUDY_FINE_TUNING = experiment_step("study_fine_tuning")


def _study_summary_settings(config: Config, _: JobKey) -> SummarySettings:
    return SummarySettings(baseline=config.study.baseline, column=studied_column(config))


STUDY_SUMMARY = Step(
    name="study_summary",
    target="study",
    key=JobKey,
    function="bergamill.study.summary:run",
    settings=_study_summary_settings,
)
