"""A DATASET on the command line, and the options that say how to read it."""

import argparse
import re
from pathlib import Path

from pydantic import ValidationError

from bergamill.cli.options import parse_language_pair
from bergamill.config.data_options import DatasetOptions, DocumentScores, Reading
from bergamill.config.datasets import IMPORTERS, Dataset, Places
from bergamill.config.error_messages import explain
from bergamill.config.loading import load_config
from bergamill.config.local_files import local_files
from bergamill.config.settings import ImportSettings
from bergamill.config.yaml_reader import parse_yaml
from bergamill.errors import UserError
from bergamill.steps.common.datasets import known_corpora


def add_dataset_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, help="take mirrors, dataset-options and the folder from this config")
    parser.add_argument(
        "--set", dest="settings", action="append", default=[], metavar="'KEY: VALUE'", help="as under dataset-options"
    )


def dataset_to_import(
    dataset: str, src: str, trg: str | None, config: Path | None, settings: list[str]
) -> tuple[ImportSettings, Places]:
    """Return what an import of the dataset needs. Without `trg` it is mono text."""
    # Some importers find mono text as one side of a pair, so it needs another language.
    other_language = "de" if src == "en" else "en"
    pair = parse_language_pair(src, trg or other_language)
    try:
        parsed = Dataset.parse(_dataset_key(dataset))
    except ValueError as error:
        raise UserError(str(error)) from error
    places = Places(Path.cwd(), {})
    options = DatasetOptions()
    known: tuple[ImportSettings, ...] = ()
    if config:
        loaded = load_config([config], as_written=True)
        places = loaded.places
        options = loaded.options(parsed)
        if parsed in loaded.datasets.of("train") and loaded.languages("train") == (pair.src, pair.trg):
            known = known_corpora(loaded, "train", parsed)
    importer = IMPORTERS[parsed.importer]
    if not trg and (parsed.modifier or not importer.mono):
        raise UserError(f"{parsed.key} is parallel text. Add --trg.")
    languages = (pair.src, pair.trg) if trg and importer.parallel else (pair.src,)
    local_files(parsed, languages, places)
    import_settings = ImportSettings(
        key=parsed.key,
        pair=pair,
        languages=languages,
        reading=reading_options(options, settings),
        min_document_score=DocumentScores().mono_src,
        known=known,
    )
    return import_settings, places


def _dataset_key(written: str) -> str:
    """Return the key of a dataset that may be written as a bare path, such as corpus.tsv or test.[LANG]."""
    importer, _, _ = written.partition("_")
    is_path = importer not in IMPORTERS and bool(re.search(r"[./\[]", written))
    return f"file_{written}" if is_path or Path(written).is_file() else written


def reading_options(options: DatasetOptions, settings: list[str]) -> Reading:
    """Return the config's options for the dataset, with those of --set laid over them."""
    written = options.reading().model_dump(exclude_defaults=True)
    for setting in settings:
        written |= parse_yaml(re.sub(r"^([\w-]+)=", r"\1: ", setting), "--set")
    try:
        return Reading.model_validate(written)
    except ValidationError as error:
        raise UserError("\n".join(f"--set {line}" for line in explain(error, Reading))) from error
