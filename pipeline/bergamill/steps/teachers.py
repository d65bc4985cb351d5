"""The steps that convert and try a given model, and have a teacher write references."""

from dataclasses import replace

from bergamill.config.schema import Config
from bergamill.config.settings import ModelOrigin, TeacherReferenceSettings, TrialSettings
from bergamill.steps.common.datasets import language_pair
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.estimates import Work
from bergamill.steps.common.given_models import given_model_work
from bergamill.steps.common.huggingface import teacher_size
from bergamill.steps.common.keys import JobKey, ModelKey, RoleKey
from bergamill.steps.common.models import backward_decode_settings, given_kind, teacher_decode_settings
from bergamill.steps.common.resources import (
    Amount,
    Resources,
    decoding_resources,
    one_model_resources,
    translating_resources,
)
from bergamill.steps.common.sizes import teacher_reference_lines

TRIAL_SENTENCES = 32


def _try_model_settings(config: Config, key: ModelKey) -> TrialSettings:
    given = config.continuation.model(key.model)
    assert given
    is_backward = key.model == "backward"
    src, trg = config.languages("train")
    decode = backward_decode_settings(config) if is_backward else teacher_decode_settings(config)
    options = decode.options.model_copy(update={"max_length": 2000, "output_sampling": None})
    origin = ModelOrigin(kind=given_kind(config, key.model), has_own_vocab=True)
    return TrialSettings(
        key=config.continuation.key(key.model),
        languages=(trg, src) if is_backward else (src, trg),
        decode=decode.model_copy(update={"options": options, "origin": origin}),
        prefix=given.prefix,
        sentences=TRIAL_SENTENCES,
        checks_language="language" not in config.experiment.cleaning.skip,
        # A model that is trained further may well be of another pair.
        stops=given.on_failed_trial == "stop" and config.continuation.is_final_when_tried(key.model),
        is_tuned=given.is_tuned,
    )


def _try_model_resources(config: Config) -> Resources:
    if config.continuation.has_served_model:
        return one_model_resources(config)
    return replace(decoding_resources(config), runtime=one_model_resources(config).runtime)


TRY_MODEL = Step(
    name="try_model",
    target="teacher",
    key=ModelKey,
    function="bergamill.evaluation.trial:run",
    settings=_try_model_settings,
    resources=_try_model_resources,
)


def _convert_teacher_resources(config: Config) -> Resources:
    megabytes = round(1000 * teacher_size(config).converting_gb)
    return Resources(mem_mb=Amount(megabytes), disk_mb=Amount(megabytes), runtime=Amount(120))


CONVERT_TEACHER = Step(
    name="convert_teacher",
    target="teacher",
    key=JobKey,
    function="bergamill.pretrained.tuning.job:convert",
    resources=_convert_teacher_resources,
)


def _translate_held_out_settings(config: Config, _: RoleKey) -> TeacherReferenceSettings:
    decode = teacher_decode_settings(config)
    options = decode.options.model_copy(update={"output_sampling": None})
    return TeacherReferenceSettings(pair=language_pair(config), decode=decode.model_copy(update={"options": options}))


def _translate_held_out_work(config: Config) -> Work:
    lines = teacher_reference_lines(config)
    return given_model_work(config, "teacher", lines) if lines else Work()


TRANSLATE_HELD_OUT = Step(
    name="translate_held_out",
    target="translate",
    key=RoleKey,
    function="bergamill.evaluation.teacher_references:run",
    settings=_translate_held_out_settings,
    resources=lambda config: translating_resources(config, "teacher"),
    must_reproduce=True,
    work=_translate_held_out_work,
)
