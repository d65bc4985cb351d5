"""The steps that translate corpora in shards, and filter the translations."""

from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.config.settings import CutSettings, DecodeSettings, JoinSettings, RescoreSettings
from bergamill.steps.common.datasets import language_pair
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.estimates import Work, count_parameters, decoding_work
from bergamill.steps.common.given_models import given_model_work, translates_as_tried
from bergamill.steps.common.keys import CorpusKey, CorpusShardKey, JobKey, ShardKey
from bergamill.steps.common.models import backward_decode_settings, model_origin, server_of, teacher_decode_settings
from bergamill.steps.common.resources import JOINING, SORTING, translating_resources
from bergamill.steps.common.sizes import estimate_lines, pieces_per_line, student_lines

SPLIT_FOR_BACKWARD = Step(
    name="split_for_backward",
    target="backtranslate",
    key=JobKey,
    function="bergamill.text.shards:split",
    shards_of="backtranslation",
)


def _backtranslate_shard_settings(config: Config, _: ShardKey) -> DecodeSettings:
    return backward_decode_settings(config)


def _backtranslate_shard_work(config: Config) -> Work:
    lines = estimate_lines(config, "mono-trg") if Layout(config).backtranslates else 0
    if config.continuation.is_served("backward"):
        return given_model_work(config, "backward", lines)
    return decoding_work(config, config.marian_args.training_backward, lines, config.marian_args.decoding_backward)


BACKTRANSLATE_SHARD = Step(
    name="backtranslate_shard",
    target="backtranslate",
    key=ShardKey,
    function="bergamill.nmt.decode.translation:run",
    settings=_backtranslate_shard_settings,
    resources=lambda config: translating_resources(config, "backward"),
    shards_of="backtranslation",
    work=_backtranslate_shard_work,
)


def _join_backtranslations_settings(config: Config, _: JobKey) -> JoinSettings:
    if not config.experiment.drop_faulty_translations:
        return JoinSettings()
    return JoinSettings(pair=language_pair(config), backward=True)


JOIN_BACKTRANSLATIONS = Step(
    name="join_backtranslations",
    target="backtranslate",
    key=JobKey,
    function="bergamill.data.distillation:join",
    settings=_join_backtranslations_settings,
    resources=JOINING,
)


SPLIT_FOR_TEACHER = Step(
    name="split_for_teacher",
    target="translate",
    key=CorpusKey,
    function="bergamill.text.shards:split",
    shards_of="translation",
)


def _translate_shard_settings(config: Config, _: CorpusShardKey) -> DecodeSettings:
    return teacher_decode_settings(config)


def _translate_shard_work(config: Config) -> Work:
    if translates_as_tried(config):
        return given_model_work(config, "teacher", student_lines(config))
    lines = student_lines(config) * config.experiment.teacher_ensemble if Layout(config).distils else 0
    return decoding_work(config, config.marian_args.training_teacher, lines, config.marian_args.decoding_teacher)


TRANSLATE_SHARD = Step(
    name="translate_shard",
    target="translate",
    key=CorpusShardKey,
    function="bergamill.nmt.decode.translation:run",
    settings=_translate_shard_settings,
    resources=lambda config: translating_resources(config, "teacher"),
    shards_of="translation",
    work=_translate_shard_work,
)


def _join_translations_settings(config: Config, _: JobKey) -> JoinSettings:
    if not config.experiment.drop_faulty_translations:
        return JoinSettings()
    checks_language = translates_as_tried(config) and "language" not in config.experiment.cleaning.skip
    return JoinSettings(pair=language_pair(config), checks_language=checks_language)


JOIN_TRANSLATIONS = Step(
    name="join_translations",
    target="translate",
    key=JobKey,
    function="bergamill.data.distillation:join",
    settings=_join_translations_settings,
    resources=JOINING,
)


SPLIT_FOR_RESCORING = Step(
    name="split_for_rescoring",
    target="cefilter",
    key=JobKey,
    function="bergamill.text.shards:split",
    shards_of="rescoring",
)


def _score_shard_settings(config: Config, _: ShardKey) -> RescoreSettings:
    return RescoreSettings(origin=model_origin(config, "backward"), server=server_of(config, "backward"))


def _score_shard_work(config: Config) -> Work:
    lines = student_lines(config) if Layout(config).filters else 0
    if config.continuation.is_served("backward"):
        return given_model_work(config, "backward", lines)
    parameters = count_parameters(config, config.marian_args.training_backward)
    return Work(lines * pieces_per_line(config), parameters, operations=2)


SCORE_SHARD = Step(
    name="score_shard",
    target="cefilter",
    key=ShardKey,
    function="bergamill.nmt.decode.rescoring:run",
    settings=_score_shard_settings,
    resources=lambda config: translating_resources(config, "backward"),
    shards_of="rescoring",
    work=_score_shard_work,
)


def _cut_worst_settings(config: Config, _: JobKey) -> CutSettings:
    return CutSettings(cefilter_drop=config.experiment.cefilter_drop)


CUT_WORST = Step(
    name="cut_worst",
    target="cefilter",
    key=JobKey,
    function="bergamill.data.distillation:cut",
    settings=_cut_worst_settings,
    resources=SORTING,
)
