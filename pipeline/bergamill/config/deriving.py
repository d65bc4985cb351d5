"""Work out each step's settings from the config. A subject says which of a step's jobs is meant."""

from typing import Any, cast

from bergamill.config import settings
from bergamill.config.data_options import LimitChanges, Limits
from bergamill.config.datasets import HELD_OUT, Dataset
from bergamill.config.languages import language
from bergamill.config.layout import Layout
from bergamill.config.options import Decoding
from bergamill.config.overlap import OverlapRecord, corpus_path
from bergamill.config.schema import Augmentation, Config, MonoCaps, Role
from bergamill.config.settings import Stage
from bergamill.text.hashing import digest

HELD_OUT_ROLES: tuple[Role, ...] = ("devtest", "test")


def pair_of(config: Config) -> settings.Languages:
    return settings.Languages(src=config.experiment.src, trg=config.experiment.trg)


def _dataset(config: Config, subject: str) -> tuple[Role, Dataset]:
    """The subject is ROLE/FILE_NAME."""
    role, _, name = cast(tuple[Role, str, str], subject.partition("/"))
    return role, next(dataset for dataset in config.datasets.of(role) if dataset.file_name == name)


def _caps(config: Config, role: str) -> MonoCaps | None:
    experiment = config.experiment
    return {"mono-src": experiment.mono_max_sentences_src, "mono-trg": experiment.mono_max_sentences_trg}.get(role)


def importing(config: Config, subject: str) -> settings.ImportSettings:
    role, dataset = _dataset(config, subject)
    languages, caps = config.languages(role), _caps(config, role)
    scores = config.experiment.hplt_min_doc_score.model_dump()
    local = dataset.locations(languages) if dataset.importer == "file" else []
    return settings.ImportSettings(
        key=dataset.key,
        pair=pair_of(config),
        languages=languages,
        reading=config.options(dataset).reading(),
        for_scoring=role in HELD_OUT_ROLES
        and "language" not in config.options(dataset).cleaning.applied_to(config.experiment.cleaning).skip,
        min_document_score=scores[role] if dataset.importer == "hplt" else 0,
        max_sentences=caps.per_dataset if caps else None,
        content=content_of(config, *local),
    )


def text(config: Config, subject: str) -> settings.TextSettings:
    role, dataset = _dataset(config, subject)
    return settings.TextSettings(key=dataset.key, languages=config.languages(role))


def cleaning(config: Config, subject: str) -> settings.CleanSettings:
    (role, dataset), written = _dataset(config, subject), config.experiment.cleaning
    basic = Limits(**{name: getattr(written, name) for name in Limits.model_fields})
    if role != "train":
        # The recipe's limits for mono text, where the user has not changed the basic ones.
        basic = Limits.model_validate({"min-words": 2, "max-words": 200} | basic.model_dump(exclude_defaults=True))
    by_language = (written.languages.get(code, LimitChanges()).applied_to(basic) for code in config.languages(role))
    return settings.CleanSettings(
        **dict(text(config, subject)),
        limits=tuple(map(config.options(dataset).cleaning.applied_to, by_language)),
        has_source=role != "mono-trg",
        opuscleaner_filters=config.resolved.filters.get(dataset.key) if role == "train" else None,
        is_only_dataset=len(config.datasets.of(role)) == 1,
    )


def scorer(config: Config, _: str) -> settings.SampleSettings:
    return settings.SampleSettings(seed=config.experiment.seed)


def bicleaner_model(config: Config, _: str) -> settings.ScorerSettings:
    model = config.experiment.bicleaner.model
    return settings.ScorerSettings(pair=pair_of(config), model=model, content=content_of(config, model))


def content_of(config: Config, *locations: str | None) -> tuple[str, ...]:
    return tuple(config.resolved.content[each] for each in locations if each in config.resolved.content)


def given_model(config: Config, model: str) -> settings.GivenModelSettings:
    given, pair = config.continuation.model(model), (config.experiment.src, config.experiment.trg)
    assert given
    url = given.urls[int(model.removeprefix("teacher-")) - 1 if model.startswith("teacher-") else 0]
    return settings.GivenModelSettings(
        given=given.model_copy(update={"urls": (url,)}),
        languages=pair[::-1] if model == "backward" else pair,
        is_student=model == "student",
        content=content_of(config, url, *given.vocabs),
    )


def given_files(config: Config, corpus: str) -> settings.GivenFilesSettings:
    """Of a corpus, or without one, of the vocabulary."""
    sides = config.continuation.corpus(corpus) if corpus else config.continuation.vocab
    locations = (sides.src, sides.trg) if sides else ()
    return settings.GivenFilesSettings(
        pair=pair_of(config), locations=locations, content=content_of(config, *locations)
    )


def threshold(config: Config, subject: str) -> settings.ThresholdSettings:
    role, dataset = _dataset(config, subject)
    return settings.ThresholdSettings(key=dataset.key, threshold=config.thresholds(role).threshold(dataset))


def fluency(config: Config, subject: str) -> settings.FluencySettings:
    column = int(subject.startswith("mono-trg"))
    return settings.FluencySettings(**dict(threshold(config, subject)), column=column, seed=config.experiment.seed)


def scored_datasets(config: Config, role: Role) -> list[Dataset]:
    return [dataset for dataset in config.datasets.of(role) if config.thresholds(role).threshold(dataset)]


def weighted_datasets(config: Config) -> list[Dataset]:
    return [dataset for dataset in config.datasets.of("train") if config.options(dataset).weight != 1]


def weighting(config: Config, _: str) -> settings.WeightSettings:
    return settings.WeightSettings(weights=tuple(config.options(each).weight for each in weighted_datasets(config)))


def holding_out(config: Config, role: Any) -> settings.HoldOutSettings:
    return settings.HoldOutSettings(role=role, held_out=config.experiment.held_out, src=config.experiment.src)


def reserving(config: Config, _: str) -> settings.ReserveSettings:
    sets = {role: config.datasets.of(role) for role in HELD_OUT_ROLES}
    return settings.ReserveSettings(
        listed=tuple(importing(config, f"{role}/{dataset.file_name}") for role in sets for dataset in sets[role]),
        held_out=tuple(holding_out(config, role) for role in sets if not sets[role]),
    )


def overlap(config: Config, _: str) -> settings.OverlapSettings:
    return settings.OverlapSettings(
        held_out=digest(reserving(config, "").model_dump(mode="json", exclude_defaults=True))
    )


def merging(config: Config, corpus: str) -> settings.MergeSettings:
    caps = _caps(config, corpus)
    record = OverlapRecord.read(config.run_folder / corpus_path(corpus))
    return settings.MergeSettings(
        max_sentences=caps.total if caps else config.experiment.corpus_max_sentences if corpus == "parallel" else None,
        seed=config.experiment.seed,
        column=int(corpus == "mono-trg"),
        overlaps=record.merges(overlap(config, corpus).held_out),
    )


def merging_dev(config: Config, _: str) -> settings.SampleSettings:
    return settings.SampleSettings(max_sentences=config.experiment.dev_max_sentences, seed=config.experiment.seed)


def vocab(config: Config, _: str) -> settings.VocabSettings:
    experiment = config.experiment
    return settings.VocabSettings(
        spm_vocab_size=experiment.spm_vocab_size or config.resolved.preset_vocab_size,
        may_shrink=experiment.spm_vocab_size is None,
        spm_sample_size=experiment.spm_sample_size,
        spm_norm_rule=experiment.spm_norm_rule,
        segmenter=experiment.segmenter,
        seed=experiment.seed,
    )


def aligning(config: Config, shard: str) -> settings.AlignSettings:
    experiment = config.experiment
    return settings.AlignSettings(
        shard=int(shard),
        alignment_shards=experiment.alignment_shards,
        alignment_chunk_lines=experiment.alignment_chunk_lines,
        alignment_effort=experiment.alignment_effort,
        seed=experiment.seed,
    )


def _augmentation(config: Config) -> Augmentation:
    source = language(config.experiment.src)
    unsuitable = [*([] if source.has_case else ["upper_case", "title_case"]), *([] if source.has_typos else ["typos"])]
    return config.experiment.augmentation.model_copy(update=dict.fromkeys(unsuitable, 0))


def _teacher_stages(config: Config, epochs: int | None) -> tuple[Stage, ...]:
    original = Stage(name="original", mix={"parallel": 1}, until="parallel", epochs=epochs)
    if not Layout(config).has_backtranslations:
        return (original,)
    if config.experiment.teacher_mode == "one-stage":
        return (Stage(name="mixed", mix={"parallel": 0.7, "backtranslated": 0.3}, until="parallel", epochs=epochs),)
    return Stage(name="mixed", mix={"parallel": 0.6, "backtranslated": 0.4}, until="backtranslated", epochs=2), original


def training(config: Config, model: str) -> settings.TrainSettings:
    """The model is backward, teacher-N, student or student-finetuned."""
    kind, number = ("teacher", int(model.removeprefix("teacher-"))) if model.startswith("teacher-") else (model, 0)
    options = getattr(config.marian_args, f"training_{kind}".replace("-", "_"))
    epochs = options.after_epochs or None
    if kind == "teacher":
        stages = _teacher_stages(config, epochs)
    else:
        mix = {"parallel": 1.0} if kind == "backward" else Layout(config).student_mix
        stages = (Stage(name="train", mix=mix, until=next(iter(mix)), epochs=epochs),)
    return settings.TrainSettings(
        options=options,
        stages=stages,
        augmentation=Augmentation() if kind == "backward" else _augmentation(config),
        best_model=config.experiment.best_model,
        seed=config.experiment.seed + {"student": 1000, "student-finetuned": 2000}.get(kind, number),
        pair=pair_of(config),
        backward=kind == "backward",
        takes_shape=kind == "student-finetuned" or config.continuation.model(model) is not None,
        eight_bit=kind == "student-finetuned",
    )


def decoding(config: Config, subject: str) -> settings.DecodeSettings:
    """The subject starts with the corpus to translate."""
    backward = subject.startswith("mono-trg")
    options = config.marian_args.decoding_backward if backward else config.marian_args.decoding_teacher
    return settings.DecodeSettings(
        options=options, decoder="ctranslate2" if backward else config.experiment.teacher_decoder, backward=backward
    )


def cutting(config: Config, _: str) -> settings.CutSettings:
    return settings.CutSettings(cefilter_drop=config.experiment.cefilter_drop)


def evaluating(config: Config, subject: str) -> settings.EvaluateSettings:
    """The subject is MODEL/FILE_NAME. Students are decoded greedily, as the engine decodes them."""
    model, _, name = subject.partition("/")
    decode = decoding(config, "mono-trg" if model == "backward" else "parallel")
    # A test sentence is translated however long it is.
    options = (Decoding() if model.startswith("student") else decode.options).model_copy(
        update={"max_length": 2000, "output_sampling": None}
    )
    return settings.EvaluateSettings(
        model=model,
        dataset=name if name == HELD_OUT else _dataset(config, f"test/{name}")[1].key,
        pair=pair_of(config),
        decode=None if model == "quantized" else decode.model_copy(update={"options": options}),
    )


def only_pair(config: Config, _: str) -> settings.PairSettings:
    return settings.PairSettings(pair=pair_of(config))


def comet(config: Config, _: str) -> settings.CometSettings:
    return settings.CometSettings(model=config.experiment.comet_model or "")


def releasing(config: Config, _: str) -> settings.ReleaseSettings:
    return settings.ReleaseSettings(limits=config.experiment.release_checks.model_copy(update={"on_miss": "warn"}))


def exporting(config: Config, _: str) -> settings.ExportSettings:
    return settings.ExportSettings(pair=pair_of(config), on_miss=config.experiment.release_checks.on_miss)
