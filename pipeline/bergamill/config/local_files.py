"""The user's own files that a config names: that they can be read, and what they hold."""

import json
from contextlib import suppress
from pathlib import Path

from bergamill.config.datasets import Dataset, Places, file_safe, is_address
from bergamill.config.schema import ROLES, Config
from bergamill.errors import UserError
from bergamill.locations import cache_folder
from bergamill.text.atomic import write_text
from bergamill.text.hashing import digest, file_sha256


def local_files(dataset: Dataset, languages: tuple[str, ...], places: Places) -> dict[str, Path]:
    """By their paths as written."""
    files = {name: places.path(name) for name in dataset.locations(languages) if dataset.importer == "file"}
    for file in files.values():
        if file.exists() and not file.is_file() and not file.is_dir():
            raise UserError(f"{file} is a pipe or a device, and is read more than once. Save it as a file.")
        try:
            file.open("rb").close()
        except OSError as error:
            raise UserError(
                f"{file} cannot be read ({error.strerror}). Check the path; a relative one starts at {places.folder}."
            ) from error
    return files


def remembered_sha256(path: Path) -> str:
    """Of a file, or of the files that stand directly in a folder."""
    if path.is_dir():
        return digest([remembered_sha256(file) for file in sorted(path.iterdir()) if file.is_file()])
    status = path.stat()
    note = (
        cache_folder()
        / "hashes"
        / digest([str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    )
    if note.exists():
        return note.read_text()
    value = file_sha256(path)
    with suppress(OSError):
        write_text(note, value)
    return value


def local_content(config: Config) -> dict[str, str]:
    files: dict[str, Path] = {}
    for role in ROLES:
        for dataset in config.datasets.of(role):
            try:
                files |= local_files(dataset, config.languages(role), config.places)
            except UserError as error:
                raise UserError(f"datasets.{role}: {error}") from error
    for task, named in config.study.tasks.items():
        for key in (named.train, named.test):
            try:
                files |= local_files(Dataset.parse(key), config.languages("train"), config.places)
            except UserError as error:
                raise UserError(f"study.{task}: {error}") from error
    on_the_hub = [
        url for _, model in config.continuation.models if model and model.type == "huggingface" for url in model.urls
    ]
    on_the_hub += filter(None, [config.experiment.bicleaner.model, config.experiment.comet_model])
    for location in [*config.continuation.locations(), *on_the_hub]:
        if not is_address(location) and (path := config.places.path(location)).exists():
            files[location] = path
        elif not is_address(location) and location not in on_the_hub:
            raise UserError(
                f"continuation: {path} is not there. Check the path; a relative one starts at {config.places.folder}."
            )
    return {location: remembered_sha256(file) for location, file in files.items()}


def _filter_file(config: Config, folder: Path, dataset: Dataset) -> Path:
    experiment = config.experiment
    own = [file_safe(dataset.key), f"{dataset.importer}_{dataset.name.replace('/', '-')}", dataset.file_name]
    names = [f"{name}.filters.json" for name in [*own, "default"]]
    looked = [each / name for each in (folder / f"{experiment.src}-{experiment.trg}", folder) for name in names]
    for path in [folder, *(looked if experiment.opuscleaner_mode == "custom" else looked[-1:])]:
        with suppress(OSError):
            if path.is_file():
                return path
    raise UserError(f"experiment.opuscleaner-filters: {folder} has no {names[0]} and no {names[-1]}. Add one.")


def opuscleaner_filters(config: Config) -> dict[str, str]:
    """Each train dataset's list, as JSON. The first file found wins: pair and dataset, pair, dataset, default."""
    experiment, found = config.experiment, {}
    for dataset in config.datasets.of("train") if experiment.opuscleaner_filters else ():
        path = _filter_file(config, config.places.path(str(experiment.opuscleaner_filters)), dataset)
        try:
            filters = json.loads(path.read_bytes())["filters"]
            languages = {each["filter"] and each.get("language") for each in filters}
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{path} is not an OpusCleaner filter file ({error!r}). Save it from OpusCleaner again."
            ) from error
        if strangers := languages - {None, "<src>", "<trg>", experiment.src, experiment.trg}:
            raise UserError(
                f"{path} has a filter for {strangers.pop()}. Write {experiment.src}, {experiment.trg}, <src> or <trg>."
            )
        text = json.dumps(filters, sort_keys=True)
        found[dataset.key] = text.replace("<src>", experiment.src).replace("<trg>", experiment.trg)
    return found
