"""The settings that several steps derive for a dataset, a merged corpus or a model that the run is given."""

from typing import Literal

from bergamill import paths
from bergamill.config import settings
from bergamill.config.datasets import DOCUMENT_SUFFIXES, Dataset, content_suffix
from bergamill.config.layout import Layout
from bergamill.config.overlap import OverlapRecord
from bergamill.config.schema import MONO_ROLES, Config, MonoCaps, Role
from bergamill.config.snapshots import starting_folder
from bergamill.steps.common.keys import DatasetKey, JobKey
from bergamill.text.hashing import digest

HELD_OUT_ROLES: tuple[Literal["devtest", "test"], ...] = ("devtest", "test")


def language_pair(config: Config) -> settings.Languages:
    return settings.Languages(src=config.experiment.src, trg=config.experiment.trg)


def pair_settings(config: Config, _: JobKey) -> settings.PairSettings:
    return settings.PairSettings(pair=language_pair(config))


def content_hashes(config: Config, *locations: str | None) -> tuple[str, ...]:
    """Return the hashes of those locations that are local files."""
    hashes = config.resolved.content
    return tuple(hashes[location] for location in locations if location and location in hashes)


def find_dataset(config: Config, role: Role, file_name: str) -> Dataset:
    return next(dataset for dataset in config.datasets.of(role) if dataset.file_name == file_name)


def mono_caps(config: Config, role: str) -> MonoCaps | None:
    experiment = config.experiment
    return {"mono-src": experiment.mono_max_sentences_src, "mono-trg": experiment.mono_max_sentences_trg}.get(role)


def _import_cap(config: Config, role: Role) -> int | None:
    """Return the most lines that a mono dataset gives. With both directions it is distilled and back-translated."""
    if role not in MONO_ROLES:
        return None
    uses = MONO_ROLES if config.resolved.began_with_both else (role,)
    return max(caps.per_dataset for use in uses if (caps := mono_caps(config, use)))


def side_of(role: str) -> int:
    """Return the column of a parallel corpus that has the language of this role's text."""
    return 1 if role == "mono-trg" else 0


def _when_missing(config: Config, role: Role) -> Literal["fail", "ask", "skip"]:
    if role in (*HELD_OUT_ROLES, "corrections"):
        return "fail"
    return "skip" if config.skip_missing_datasets else "ask"


def _is_documents(config: Config, dataset: Dataset) -> bool:
    """Return whether a train dataset's options or names say that its sentences will be aligned."""
    options = config.options(dataset)
    if options.join == "align" or options.encoder or options.format in ("html", "markdown", "wrapped"):
        return True
    if dataset.importer != "file":
        return dataset.importer == "url" and content_suffix(dataset.name) in DOCUMENT_SUFFIXES
    files = config.places.files(dataset, config.languages("train")).values()
    return any(content_suffix(file.name) in DOCUMENT_SUFFIXES or file.is_dir() for file in files)


def known_corpora(config: Config, role: Role, dataset: Dataset) -> tuple[settings.ImportSettings, ...]:
    """Return how to read the corpora from which the aligner of a train dataset's documents learns words."""
    if role != "train" or not _is_documents(config, dataset):
        return ()
    others = [other for other in config.datasets.of("train") if not _is_documents(config, other)]
    return tuple(import_settings(config, DatasetKey(role=role, dataset=other.file_name)) for other in others)


def import_settings(config: Config, key: DatasetKey) -> settings.ImportSettings:
    dataset = find_dataset(config, key.role, key.dataset)
    options = config.options(dataset)
    languages = config.languages_of(key.role, dataset)
    pair = settings.Languages(src=languages[0], trg=languages[1]) if key.role == "related" else language_pair(config)
    limits = [_import_cap(config, key.role), options.max_sentences]
    checks_language = "language" not in options.cleaning.applied_to(config.experiment.cleaning).skip
    document_scores = config.experiment.hplt_min_doc_score.model_dump()
    local_files = dataset.locations(languages) if dataset.importer == "file" else []
    return settings.ImportSettings(
        key=dataset.key,
        pair=pair,
        languages=languages,
        reading=options.reading(),
        for_scoring=key.role in (*HELD_OUT_ROLES, "corrections") and checks_language,
        min_document_score=document_scores[key.role] if dataset.importer == "hplt" else 0,
        max_sentences=min(filter(None, limits), default=None),
        when_missing=_when_missing(config, key.role),
        content=content_hashes(config, *local_files, options.encoder),
        mends_drift=key.role in ("train", "related"),
        known=known_corpora(config, key.role, dataset),
    )


def text_settings(config: Config, key: DatasetKey) -> settings.TextSettings:
    dataset = find_dataset(config, key.role, key.dataset)
    return settings.TextSettings(key=dataset.key, languages=config.languages_of(key.role, dataset))


def threshold_settings(config: Config, role: Role, file_name: str) -> settings.ThresholdSettings:
    dataset = find_dataset(config, role, file_name)
    return settings.ThresholdSettings(key=dataset.key, threshold=config.threshold(role, dataset))


def hold_out_settings(config: Config, role: Literal["devtest", "test"]) -> settings.HoldOutSettings:
    return settings.HoldOutSettings(
        role=role, held_out=config.experiment.held_out, src=config.experiment.src, is_mono=Layout(config).is_mono_only
    )


def reserve_settings(config: Config) -> settings.ReserveSettings:
    """Return how to make every dev and test set: those that the config lists, and those that are held out."""
    listed = []
    held_out = []
    for role in HELD_OUT_ROLES:
        datasets = config.datasets.of(role)
        listed += [import_settings(config, DatasetKey(role=role, dataset=dataset.file_name)) for dataset in datasets]
        if not datasets:
            held_out.append(hold_out_settings(config, role))
    languages = config.languages("train")
    return settings.ReserveSettings(listed=tuple(listed), held_out=tuple(held_out), languages=languages)


def held_out_digest(config: Config) -> str:
    """Return a digest that stands for the config's dev and test sets."""
    return digest(reserve_settings(config).recorded())


def merge_settings(config: Config, corpus: str, max_sentences: int | None) -> settings.MergeSettings:
    overlaps = OverlapRecord.read(starting_folder(config) / config.locate(paths.corpus(corpus)))
    return settings.MergeSettings(
        max_sentences=max_sentences,
        seed=config.experiment.seed,
        column=side_of(corpus),
        overlaps=overlaps.merges(held_out_digest(config)),
    )


def given_files_settings(config: Config, *locations: str) -> settings.GivenFilesSettings:
    return settings.GivenFilesSettings(
        pair=language_pair(config), locations=locations, content=content_hashes(config, *locations)
    )
