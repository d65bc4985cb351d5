"""Read a model of another language pair, which a run's models start from."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bergamill import paths
from bergamill.bergamot.model_file import width_problem
from bergamill.config.datasets import Places
from bergamill.config.parent import ParentRecord
from bergamill.config.settings import ParentSettings
from bergamill.errors import UserError
from bergamill.nmt.models.marian_options import unexportable_kind
from bergamill.nmt.models.npz import StoredModel
from bergamill.nmt.models.pretrained_folder import write_with_vocabs
from bergamill.pretrained import marian
from bergamill.pretrained.card import name_and_license
from bergamill.pretrained.model_folder import Folder, content, folder_at
from bergamill.pretrained.vocabularies import are_own_vocabs, with_vocabs
from bergamill.text.atomic import atomic_path, write_json
from bergamill.vocab.pieces import Vocabs


class LoadedParent(NamedTuple):
    model: StoredModel
    vocabs: Vocabs
    record: ParentRecord


def _check_kind(model: StoredModel, name: str) -> None:
    kind = "an RNN" if model.shape.type == "s2s" else unexportable_kind(model)
    if kind:
        raise UserError(f"{name} is {kind}, whose layers no student can take. Give an export as the parent.")
    if problem := width_problem(model.config):
        raise UserError(f"{name} cannot be a parent, since the student takes its shape. {problem}")


def _text_of(folder: Folder, name: str) -> str:
    """Return a file that tells of the model. A server is not asked for it."""
    source = (folder.files or {}).get(name)
    return content(source).decode("utf-8-sig", errors="replace") if source else ""


def _languages_in_metadata(folder: Folder) -> tuple[str, ...]:
    with suppress(ValueError, LookupError, TypeError):
        metadata = json.loads(_text_of(folder, "metadata.json"))
        return str(metadata["sourceLanguage"]), str(metadata["targetLanguage"])
    return ()


def load_parent(settings: ParentSettings, places: Places) -> LoadedParent:
    """Return the parent, having checked that a student can start from it."""
    with folder_at(settings.url, places) as folder:
        model, source = marian.read_model(folder)
        _check_kind(model, source.name)
        languages = tuple(model.languages) or _languages_in_metadata(folder)
        model, vocabs = with_vocabs(model, folder, languages or ("src", "trg"), settings.vocabs)
        if not are_own_vocabs(model, vocabs):
            raise UserError(f"{source.name} was trained with another vocabulary. Name its own with `vocabs`.")
        marian.check_sums(folder, source, vocabs)
        name, stated_license = name_and_license(_text_of(folder, "README.md"))
    record = ParentRecord(url=settings.url, shape=model.shape, languages=languages, name=name, license=stated_license)
    return LoadedParent(model, vocabs, record)


def take(*, settings: ParentSettings, places: Places, folder: Path) -> None:
    """Import the parent, with its vocabularies and its record, into `folder`."""
    # Imported here, because torch takes seconds to start.
    from bergamill.nmt.models.weights import from_stored

    model, vocabs, record = load_parent(settings, places)
    # A weight that it lacks would otherwise start from nothing, unnoticed.
    from_stored(model, settings.url)
    with atomic_path(folder) as output:
        write_with_vocabs(output, model, vocabs)
        write_json(output / paths.PARENT_RECORD_NAME, record.model_dump(mode="json"))
