"""The files around the training loop. All four kinds of model are trained here."""

import logging
import os
from contextlib import closing
from pathlib import Path

import torch

from bergamill.config.settings import TrainSettings
from bergamill.errors import UserError
from bergamill.nmt import runtime
from bergamill.nmt.checkpoint import Checkpoint
from bergamill.nmt.feed import open_feed
from bergamill.nmt.learner import Learner
from bergamill.nmt.model import Model
from bergamill.nmt.npz import StoredModel
from bergamill.nmt.stream import BatchStream
from bergamill.nmt.team import Team
from bergamill.nmt.training import follow, lead
from bergamill.nmt.validation import Validator
from bergamill.nmt.weights import build_model, copy_matching, to_stored
from bergamill.text.atomic import write_json
from bergamill.text.hashing import digest, file_sha256
from bergamill.text.streams import read_rows
from bergamill.vocab.pieces import Vocabs

log = logging.getLogger(__name__)


def initial_model(settings: TrainSettings, vocabs: Vocabs, start_from: Path | None) -> Model:
    options = settings.options
    torch.manual_seed(settings.seed)
    model = build_model(options, vocabs, options.dropout_rnn if options.type == "s2s" else options.transformer_dropout)
    if start_from:
        fresh = copy_matching(StoredModel.read(start_from, vocabs), model)
        log.info("Starting from %s; %d tensors are new.", start_from, len(fresh))
    return model


def run(
    *,
    settings: TrainSettings,
    corpora: list[Path],
    dev: Path,
    vocabs: list[Path],
    model: Path,
    record: Path,
    start_from: Path | None = None,
    weights: Path | None = None,
    threads: int = 1,
    gpus: int = 0,
) -> None:
    """`corpora` come in the order in which the curriculum first names them."""
    device = runtime.prepare(threads, gpus, int(os.environ.get("LOCAL_RANK", 0)))
    team = Team.join(on_gpus=gpus > 0)
    vocabularies = Vocabs.load(vocabs, settings.backward)
    learner = Learner(initial_model(settings, vocabularies, start_from).to(device), settings, team)
    if not team.leads:
        follow(learner)
        team.leave()
        return

    log.info("Training %d parameters on %s.", sum(p.numel() for p in learner.model.parameters()), device)
    inputs = [*corpora, dev, *vocabs, *filter(None, [start_from, weights])]
    fingerprint = digest([settings.deciding(), *map(file_sha256, inputs)])
    checkpoint = Checkpoint(model.with_name("checkpoint.pt"), fingerprint)
    dev_pairs = [row[::-1] if settings.backward else row for row in read_rows(dev)]
    validator = Validator(dev_pairs, vocabularies, settings)
    # On a CPU the cores are busy with the model.
    workers = max(1, threads - gpus - 1) if gpus else 1
    with (
        open_feed(settings, dict(zip(settings.corpora, corpora, strict=True)), weights) as feed,
        closing(BatchStream(feed, vocabularies, settings, workers)) as stream,
    ):
        try:
            history = lead(learner, stream, validator, checkpoint)
        except torch.OutOfMemoryError as error:
            raise UserError(
                f"The GPU ran out of memory with mini-batch-words {settings.options.mini_batch_words}. In"
                " marian-args, halve it and double optimizer-delay."
            ) from error
    team.leave()

    to_stored(learner.smoothed, vocabularies).write(model, vocabularies)
    summary = {"updates": learner.updates, "best-update": history.best_update, "lines": stream.tally}
    write_json(record, summary | {"validations": history.validations})
    checkpoint.path.unlink(missing_ok=True)
