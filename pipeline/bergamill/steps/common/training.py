"""What the training steps share."""

import fnmatch
from dataclasses import replace

from bergamill.config.languages import language
from bergamill.config.layout import Layout
from bergamill.config.options import Training
from bergamill.config.schema import Augmentation, Config
from bergamill.config.settings import Languages, ModelOrigin, Stage, TrainSettings
from bergamill.steps.common.datasets import language_pair
from bergamill.steps.common.declaration import Key, Step, Target
from bergamill.steps.common.estimates import Work, training_work
from bergamill.steps.common.huggingface import teacher_size
from bergamill.steps.common.models import given_kind, has_own_vocab, model_kind
from bergamill.steps.common.resources import Amount, Resources, model_memory
from bergamill.steps.common.sizes import relative_length

_MINUTES = {"smoke": 20, "laptop": 360, "gpu": 2880, "production": 14400}
# For each piece and parameter. Our own models need 6, and get more of a processor's rate.
_TUNING_OPERATIONS = 8
# An update that samples translations takes about this many times as long as another.
_MINIMUM_RISK_COST = 4
_MB_PER_CORE = 1500
_STOPPING_SETTINGS = (
    "options.after-batches",
    "options.after-epochs",
    "options.early-stopping",
    "options.valid-freq",
    "options.minimum-risk-share",
    "stages.epochs",
    "budget-extensions",
    "augmentation",
    "keeps-last",
)


def training_options(config: Config, model: str) -> Training:
    """Return the `marian-args` of a model: backward, parent, teacher-N, student or student-finetuned."""
    arguments = config.marian_args
    options = {
        "backward": arguments.training_backward,
        "parent": arguments.training_parent or arguments.training_teacher,
        "student": arguments.training_student,
        "student-finetuned": arguments.training_student_finetuned,
    }
    return options.get(model, arguments.training_teacher)


def trained_models(config: Config) -> list[str]:
    """Return the models that the run trains, in order."""
    return [model for model in Layout(config).models if not config.continuation.is_used(model)]


def budget_paces(config: Config, model: str) -> bool:
    """Tell whether the run's clock ends a model's training. It does not once the user has set its after-batches."""
    plan = config.resolved.budget
    training = plan.training_of(model) if plan else None
    if not plan or not training:
        return False
    chosen = plan.preset_changes["marian-args"][f"training-{training.name}"]
    return training_options(config, model).after_batches == chosen["after-batches"]


def _augmentation(config: Config, model: str, *, is_shared: bool = False) -> Augmentation:
    """Return a model's augmentation, without the changes that make no sense in the source's script."""
    if model == "backward" or config.continuation.is_tuned(model):
        return Augmentation()
    shares = dict(config.experiment.augmentation)
    if model.startswith("student") and not is_shared:
        shares = {name: max(share, shares[name]) for name, share in config.experiment.student_augmentation}
    source = language(config.experiment.src)
    unsuitable = []
    if not source.has_case:
        unsuitable += ["upper_case", "title_case"]
    if not source.has_typos:
        unsuitable.append("typos")
    return Augmentation(**shares | dict.fromkeys(unsuitable, 0))


def _corpus_stages(config: Config, epochs: int | None) -> tuple[Stage, ...]:
    original = Stage(name="original", mix={"parallel": 1}, until="parallel", epochs=epochs)
    if not Layout(config).has_backtranslations:
        return (original,)
    if config.experiment.teacher_mode == "one-stage":
        return (Stage(name="mixed", mix={"parallel": 0.7, "backtranslated": 0.3}, until="parallel", epochs=epochs),)
    mixed = Stage(name="mixed", mix={"parallel": 0.6, "backtranslated": 0.4}, until="backtranslated", epochs=2)
    return mixed, original


def _stages(config: Config, model: str) -> tuple[Stage, ...]:
    epochs = training_options(config, model).after_epochs or None
    if model.startswith("teacher-") or model == Layout(config).first_learner:
        return _corpus_stages(config, epochs)
    if model == "parent":
        return (Stage(name="train", mix={"related": 1}, until="related", epochs=epochs),)
    mix = {Layout(config).first_pairs: 1.0} if model == "backward" else Layout(config).student_mix
    return (Stage(name="train", mix=mix, until=next(iter(mix)), epochs=epochs),)


def _seed_offset(model: str) -> int:
    if model.startswith("teacher-"):
        return int(model.removeprefix("teacher-"))
    return {"backward": 0, "student": 1000, "student-finetuned": 2000, "parent": 3000}[model]


def _pair_of_parent(config: Config) -> Languages | None:
    """Return the languages of the parent's datasets, unless they are of several pairs."""
    pairs = {config.languages_of("related", dataset) for dataset in config.datasets.of("related")}
    if len(pairs) != 1:
        return None
    src, trg = pairs.pop()
    return Languages(src=src, trg=trg)


def train_settings(config: Config, model: str) -> TrainSettings:
    is_backward = model == "backward"
    is_finetuned = model == "student-finetuned"
    start_kind = model_kind(config, "student") if is_finetuned else given_kind(config, model)
    options = training_options(config, model)
    if config.continuation.model("student" if is_finetuned else model):
        # These shape a model that starts from nothing. They would undo what a pretrained one has learnt.
        options = options.model_copy(update={"guided_neighbour_weight": 0, "embedding_sharing": 0})
    if not budget_paces(config, model):
        # The clock counts all updates at their mean pace, so only there is a share of them a share of the time.
        options = options.model_copy(update={"minimum_risk_share": options.minimum_risk_share / _MINIMUM_RISK_COST})
    augmentation = _augmentation(config, model)
    shared_augmentation = _augmentation(config, model, is_shared=True)
    return TrainSettings(
        options=options,
        stages=_stages(config, model),
        augmentation=augmentation,
        shared_augmentation=shared_augmentation,
        best_model=config.experiment.best_model,
        seed=config.experiment.seed + _seed_offset(model),
        pair=_pair_of_parent(config) if model == "parent" else language_pair(config),
        backward=is_backward,
        takes_shape=is_finetuned or config.continuation.model(model) is not None,
        eight_bit=is_finetuned,
        must_beat_start=is_finetuned,
        is_skipped=is_finetuned and not config.experiment.finetune,
        keeps_last=model == "student" and (Layout(config).is_update or augmentation != shared_augmentation),
        budget_extensions=config.resolved.budget.extensions_of(model) if config.resolved.budget else 0,
        origin=ModelOrigin(kind=start_kind, has_own_vocab=has_own_vocab(config, model)),
    )


def model_training_work(config: Config, model: str, pieces: float) -> Work:
    if config.continuation.is_tuned(model):
        return Work(pieces, teacher_size(config).parameters, _TUNING_OPERATIONS)
    return training_work(config, training_options(config, model), pieces)


def _resources(config: Config, options: Training) -> Resources:
    memory = model_memory(config)
    budget_minutes = round((config.experiment.budget_seconds or 0) / 60)
    return Resources(
        # OpusTrainer holds a corpus in memory to shuffle it. A CPU trains with a process on each core.
        mem_mb=replace(memory, per_gb=6000, per_thread=_MB_PER_CORE),
        disk_mb=Amount(2 * memory.fixed, per_gb=10000),
        runtime=Amount(max(_MINUTES[config.experiment.preset], budget_minutes)),
        cores="training",
        # Each GPU needs a batch of its own in every update.
        gpus=options.optimizer_delay,
    )


def _tuning_resources(config: Config) -> Resources:
    usual = _resources(config, config.marian_args.training_teacher)
    megabytes = round(1000 * teacher_size(config).tuning_gb(with_adapters=False))
    return replace(
        usual, mem_mb=replace(usual.mem_mb, fixed=megabytes), disk_mb=replace(usual.disk_mb, fixed=megabytes), gpus=1
    )


def training_step(
    *, name: str, target: Target, key: type[Key], model: str, typical_updates: int, tunes: bool = False
) -> Step[Key]:
    """Declare a step that trains `model`, a name that may hold the key's wildcards.

    `typical_updates` is how long such a model trains where early stopping alone ends it. A step that `tunes` is for a
    Hugging Face model.
    """

    def settings(config: Config, job: Key) -> TrainSettings:
        return train_settings(config, model.format(**dict(job)))

    def work(config: Config) -> Work:
        options = training_options(config, model)
        count = len(fnmatch.filter(trained_models(config), model.format(number="*")))
        if config.continuation.is_tuned(model) != tunes:
            return Work()
        plan = config.resolved.budget
        paced = plan.for_carrying_on(model).training_of(model) if plan and budget_paces(config, model) else None
        updates = paced.updates if paced else options.after_batches or typical_updates
        work = model_training_work(config, model, count * updates * options.mini_batch_words * options.optimizer_delay)
        if model != "student-finetuned":
            return work
        if not config.experiment.finetune:
            return Work()
        # Each validation calibrates the scales on the dev set.
        return replace(work, core_seconds=0.03 * config.experiment.dev_max_sentences * relative_length(config))

    return Step(
        name=name,
        target=target,
        key=key,
        function="bergamill.pretrained.tuning.job:tune" if tunes else "bergamill.nmt.train.training_job:run",
        settings=settings,
        stopping_settings=_STOPPING_SETTINGS,
        resources=_tuning_resources if tunes else lambda config: _resources(config, training_options(config, model)),
        saves_checkpoints=True,
        trains_model=True,
        work=work,
    )
