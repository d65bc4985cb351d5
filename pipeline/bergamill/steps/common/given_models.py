"""The work of translating with a given model. Its size is not known, so its trial tells its speed."""

from dataclasses import replace

from bergamill.config.layout import Layout
from bergamill.config.options import Shape
from bergamill.config.schema import Config
from bergamill.config.snapshots import starting_folder
from bergamill.config.trial import Trial
from bergamill.steps.common.estimates import Work, decoding_work, speed_up_of
from bergamill.steps.common.huggingface import fetched_teacher
from bergamill.steps.common.sizes import words_per_line

# Until its trial, a model is taken to be Marian's transformer-base, and a server to need this long for a request.
_ASSUMED_SHAPE = Shape(dim_emb=512, transformer_dim_ffn=2048, transformer_heads=8, enc_depth=6, dec_depth=6)
_ASSUMED_REQUEST_SECONDS = 1


def _trial(config: Config, model: str) -> Trial | None:
    return Trial.read(config.run_folder, model) or Trial.read(starting_folder(config), model)


def translates_as_tried(config: Config) -> bool:
    """Tell whether the run has a given teacher that is trained no further after its trial."""
    return "teacher" in Layout(config).tried_models and config.continuation.is_final_when_tried("teacher")


def awaits_trial(config: Config) -> bool:
    """Tell whether a trial that needs no training is still to tell the teacher's speed."""
    return translates_as_tried(config) and not Layout(config).tunes_teacher and _trial(config, "teacher") is None


def given_model_work(config: Config, model: str, lines: float) -> Work:
    """Return the work of translating so many lines with the given `teacher` or `backward` model."""
    given = config.continuation.model(model)
    assert given
    trial = _trial(config, model)
    measured = trial.seconds_per_word * words_per_line(config) * lines if trial else 0
    if given.type == "openai":
        assumed = lines * _ASSUMED_REQUEST_SECONDS / given.concurrency
        at_rate = 60 * lines / given.requests_per_minute if given.requests_per_minute else 0
        return Work(waiting_seconds=max(measured or assumed, at_rate))
    arguments = config.marian_args
    options = arguments.decoding_backward if model == "backward" else arguments.decoding_teacher
    work = decoding_work(config, _ASSUMED_SHAPE, lines * len(given.urls), options)
    if model == "teacher" and (record := fetched_teacher(config)):
        work = replace(work, parameters=record.parameters)
    # A few sentences leave a GPU idle, and so tell nothing of its speed.
    if trial and not trial.gpus:
        return replace(work, measured_core_seconds=measured * speed_up_of(trial.threads))
    return work
