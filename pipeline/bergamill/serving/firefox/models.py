"""Add exports to the translation models of a running Firefox."""

import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, TypedDict

from marionette_driver.errors import MarionetteException
from marionette_driver.marionette import Marionette

from bergamill.bergamot.engine import ExportFiles, content
from bergamill.errors import UserError
from bergamill.serving.export_folder import Export
from bergamill.serving.firefox.pairs import firefox_tag, pair_problem
from bergamill.text.compression import zstd

_TESTED_VERSION = "153"
_SCRIPT_MILLISECONDS = 120_000


class StagedFile(TypedDict):
    """A file that is compressed as Firefox expects, and lies where Firefox can read it."""

    name: str
    fileType: str
    path: str
    hash: str
    size: int


class StagedModel(TypedDict):
    """What add_models.js needs to know of one export."""

    sourceLanguage: str
    targetLanguage: str
    # Tells the model apart in the panel, if Firefox has another for its pair.
    label: str
    files: list[StagedFile]


class PanelChoice(NamedTuple):
    """The entries to choose in the panel's two menus."""

    source: str
    target: str


def check_export(export: Export) -> None:
    """Raise a UserError if Firefox could not translate with an export."""
    problem = pair_problem(export.source, export.target)
    if problem:
        raise UserError(f"{export.folder}: {problem}")
    export.check_runs_in_bergamot()


def _files_by_type(export: Export) -> dict[str, Path]:
    """Return an export's files under the names that Firefox's records have for their kinds."""
    source_vocab, target_vocab = export.files.vocabs
    paths = {"model": export.files.model}
    if source_vocab == target_vocab:
        paths["vocab"] = source_vocab
    else:
        paths["srcvocab"] = source_vocab
        paths["trgvocab"] = target_vocab
    # Firefox reads the shortlist only if browser.translations.useLexicalShortlist is set.
    if any(export.folder.glob("lex.*.bin*")):
        shortlist = ExportFiles.find(export.folder).shortlist
        assert shortlist
        paths["lex"] = shortlist
    return paths


def _stage_file(path: Path, file_type: str, folder: Path) -> StagedFile:
    compressed = zstd.compress(content(path), level=1)
    digest = hashlib.sha256(compressed).hexdigest()
    staged = folder.absolute() / f"{digest}.zst"
    staged.write_bytes(compressed)
    name = path.name.removesuffix(".gz")
    return StagedFile(name=name, fileType=file_type, path=str(staged), hash=digest, size=len(compressed))


def stage_models(exports: Sequence[Export], folder: Path) -> list[StagedModel]:
    """Write the exports' files into `folder`, and describe them."""
    models = []
    for number, export in enumerate(exports, 1):
        # Firefox splits a menu's value at commas.
        label = export.name.replace(",", " ")
        if [other.name for other in exports].count(export.name) > 1:
            label += f" {number}"
        staged = [_stage_file(path, file_type, folder) for file_type, path in _files_by_type(export).items()]
        source = firefox_tag(export.source)
        target = firefox_tag(export.target)
        models.append(StagedModel(sourceLanguage=source, targetLanguage=target, label=label, files=staged))
    return models


def add_models(client: Marionette, models: list[StagedModel]) -> list[PanelChoice]:
    """Add the models until Firefox exits, and return how the panel lists each."""
    script = files(__package__).joinpath("add_models.js").read_text()
    version = client.session["browserVersion"]
    try:
        client.set_context("chrome")
        # The system sandbox is not tied to a window, so what the script sets up outlives the first one.
        choices = client.execute_script(script, [models], sandbox="system", script_timeout=_SCRIPT_MILLISECONDS)
    except MarionetteException as error:
        raise UserError(
            f"Firefox {version} did not take the models ({error.message}). Its translation internals are no public"
            f" interface, and may differ from those of Firefox {_TESTED_VERSION}, which is known to work. Name such a"
            " version with --firefox PATH, or use `bergamill try`."
        ) from error
    return [PanelChoice(choice["source"], choice["target"]) for choice in choices]
