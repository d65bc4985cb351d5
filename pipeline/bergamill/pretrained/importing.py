"""Bring what a run is given into its folder, checked and in our own formats."""

import json
import logging
import shutil
from pathlib import Path

import yaml

from bergamill.bergamot.registry import NamedContent
from bergamill.bergamot.shortlist_file import read_shortlist
from bergamill.config.datasets import Places
from bergamill.config.languages import closeness
from bergamill.config.settings import GivenFilesSettings, GivenModelSettings
from bergamill.data.cleaning.identification import sample_file, wrong_language
from bergamill.data.downloads import source_at
from bergamill.data.formats.query import Query
from bergamill.data.formats.reading import read
from bergamill.data.formats.source import Source
from bergamill.data.importing import sound_rows
from bergamill.errors import UserError
from bergamill.nmt.models.marian_options import is_marians_rnn, unexportable_kind
from bergamill.nmt.models.npz import StoredModel
from bergamill.nmt.models.pretrained_folder import CHECKPOINT, RECORD, SHORTLIST, own_vocabs, write_with_vocabs
from bergamill.pretrained import marian
from bergamill.pretrained.model_folder import Folder, content, folder_at
from bergamill.pretrained.vocabularies import are_own_vocabs, read_vocab, with_vocabs
from bergamill.text.atomic import atomic_path, write_bytes, write_json
from bergamill.text.streams import write_rows
from bergamill.text.tally import Tally
from bergamill.vocab.pieces import Vocabs

log = logging.getLogger(__name__)


def _check_fit(model: StoredModel, vocabs: Vocabs, source: Source, settings: GivenModelSettings) -> None:
    """Raise unless the model goes with its vocabularies, and with the languages and the role that it is given for."""
    if not are_own_vocabs(model, vocabs):
        raise UserError(
            f"{source.name} was trained with another vocabulary, or translates the other way; it would give nonsense."
            f" Give a {'-'.join(settings.languages)} model with its own vocabulary."
        )
    if model.languages and not all(map(closeness, model.languages, settings.languages)):
        log.warning(
            "%s translates %s, and is given for %s.",
            source.name,
            "-".join(model.languages),
            "-".join(settings.languages),
        )
        if settings.given.mode == "use":
            raise UserError(
                f"{source.name} translates {'-'.join(model.languages)}. Give a {'-'.join(settings.languages)} model."
            )
    has_ssru_decoder = model.shape.type == "transformer" and model.shape.transformer_decoder_autoreg == "rnn"
    if settings.is_student and not has_ssru_decoder:
        raise UserError(f"{source.name} has no SSRU decoder, so the engine cannot run it. Give it as the teacher.")


def _check_kind(model: StoredModel, source: Source, settings: GivenModelSettings) -> None:
    """Raise if a model of a kind that no run makes is given for more than it can do, or lacks a weight."""
    kind = unexportable_kind(model)
    if kind is None:
        return
    if settings.is_student:
        raise UserError(f"{source.name} is {kind}, which Bergamill cannot export. Give it as the teacher.")
    if is_marians_rnn(model) and settings.given.mode != "use":
        raise UserError(
            f"{source.name} is {kind}. Bergamill translates and scores with it, but cannot train it further."
            " Set `mode: use`."
        )
    # Imported here, because torch takes seconds to start.
    from bergamill.nmt.models.weights import from_stored

    from_stored(model, source.name)


def _updates_so_far(folder: Folder) -> int:
    if record := folder.find(["training.json"]):
        return json.loads(content(record))["updates"]
    if record := folder.find(["model.npz.progress.yml"]):
        return int(yaml.safe_load(content(record))["batches"])
    raise UserError(f"{folder.name} has no training.json or model.npz.progress.yml to continue from. Set `mode: init`.")


def _import_progress(folder: Folder, output: Path) -> int:
    """Copy the model's checkpoint and return 0, or if it has none, return how many updates it has had."""
    checkpoint = folder.find([CHECKPOINT])
    if not checkpoint:
        return _updates_so_far(folder)
    with checkpoint.open() as stream, (output / CHECKPOINT).open("wb") as file:
        shutil.copyfileobj(stream, file)
    return 0


def _import_marian_model(settings: GivenModelSettings, places: Places, output: Path) -> None:
    given = settings.given
    with folder_at(given.urls[0], places) as folder:
        # Marian's count of updates belongs to its last checkpoint.
        prefers_last = given.mode == "continue"
        model, source = marian.read_model(folder, "".join(settings.languages), prefers_last)
        _check_kind(model, source, settings)
        model, vocabs = with_vocabs(model, folder, settings.languages, given.vocabs, settings.run_vocabs)
        _check_fit(model, vocabs, source, settings)
        shortlist = _find_shortlist(folder, settings) if settings.is_student else None
        marian.check_sums(folder, source, vocabs, shortlist)
        write_with_vocabs(output, model, vocabs)
        updates = _import_progress(folder, output) if given.mode == "continue" else 0
        write_json(output / RECORD, {"source": source.name, "prefix": given.prefix, "updates": updates})
        if shortlist:
            _import_shortlist(shortlist, vocabs, output)


def _find_shortlist(folder: Folder, settings: GivenModelSettings) -> NamedContent | None:
    source = folder.find([f"lex.50.50.{''.join(settings.languages)}.s2t.bin", "lex.*.bin"])
    if not source:
        log.warning("%s has no lex.*.bin, so the new shortlist will know only this run's text.", folder.name)
        return None
    return NamedContent(source.name, content(source))


def _import_shortlist(shortlist: NamedContent, vocabs: Vocabs, output: Path) -> None:
    try:
        read_shortlist(shortlist.content, len(vocabs.src), len(vocabs.trg))
    except ValueError as error:
        raise UserError(f"{shortlist.name} is not this model's shortlist ({error}). Copy it again.") from error
    write_bytes(output / SHORTLIST, shortlist.content)


def model(*, settings: GivenModelSettings, places: Places, folder: Path) -> None:
    """Import a pretrained model, with its vocabularies, into `folder`."""
    with atomic_path(folder) as output:
        if settings.given.type == "huggingface":
            from bergamill.pretrained.huggingface import take

            take(settings.given, places, output)
        elif settings.given.type == "openai":
            from bergamill.pretrained.language_model import make_prompt

            make_prompt(settings.given, settings.languages, places, settings.checks_language).write(output)
        else:
            _import_marian_model(settings, places, output)


def vocab(*, settings: GivenFilesSettings, places: Places, vocabs: list[Path], student: Path | None = None) -> None:
    """Write the run's vocabulary: a pretrained student's own, or else the one that the config names."""
    named = [read_vocab(source_at(location, places)) for location in settings.locations]
    own = list(own_vocabs(student)) if student else named
    if named and [side.sha256 for side in named] != [side.sha256 for side in own]:
        raise UserError("continuation.vocab is not the given student's own vocabulary. Remove it.")
    if len(vocabs) == 1 and not Vocabs.of(own).joint:
        raise UserError("The given student has a vocabulary for each language. Set experiment.spm-vocab-split to true.")
    for path, side in zip(vocabs, own, strict=False):
        size = len(side)
        if size % 8:
            raise UserError(
                f"The given vocabulary has {size} pieces, but 8-bit matrices need a multiple of 8. Give one of"
                f" {size - size % 8} or {size + 8 - size % 8}."
            )
        write_bytes(path, side.proto)


def corpus(*, settings: GivenFilesSettings, places: Places, text: Path, stats: Path) -> None:
    """Import a ready-made parallel corpus, and check its languages."""
    tally = Tally()
    languages = (settings.pair.src, settings.pair.trg)
    rows = read([source_at(location, places) for location in settings.locations], Query(languages, tally=tally))
    write_rows(text, sound_rows(rows, settings.locations[0], tally))
    if fault := wrong_language(sample_file(text), languages):
        raise UserError(f"{settings.locations[0]}: {fault.description}")
    tally.write(stats, dataset=settings.locations[0])
