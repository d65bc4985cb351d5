"""Read a training job's files, run the loop, and write the model."""

import logging
import os
from contextlib import closing
from functools import partial
from pathlib import Path

import torch

from bergamill import paths
from bergamill.config.settings import TimeAllowance, TrainSettings
from bergamill.errors import UserError
from bergamill.nmt import runtime
from bergamill.nmt.models import quantization
from bergamill.nmt.models.model import Model
from bergamill.nmt.models.npz import StoredModel
from bergamill.nmt.models.pretrained_folder import CHECKPOINT, RECORD, load_vocabs, weights_file
from bergamill.nmt.models.weights import build_model, copy_matching, load_model, to_stored
from bergamill.nmt.train.carrying_on import prepare_checkpoint
from bergamill.nmt.train.checkpoint import Checkpoint, read_checkpoint
from bergamill.nmt.train.core_group import useful_cores
from bergamill.nmt.train.curves import Curves
from bergamill.nmt.train.feed_choice import open_message_reader, open_stream
from bergamill.nmt.train.finetuning import finetuning_helped
from bergamill.nmt.train.history import History
from bergamill.nmt.train.loop import finish, run_worker, train
from bergamill.nmt.train.pacing import Pacer
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.shared_embeddings import initialize_families
from bergamill.nmt.train.stopping import StopMonitor
from bergamill.nmt.train.trainer import Trainer
from bergamill.nmt.train.validation import Validator
from bergamill.text.atomic import read_json, write_json
from bergamill.text.streams import read_rows
from bergamill.text.tally import progress
from bergamill.vocab.pieces import Vocabs

log = logging.getLogger(__name__)


def initial_model(
    settings: TrainSettings, vocabs: Vocabs, start_from: Path | None, parent: Path | None = None
) -> Model:
    """Return the model that training starts from: a loaded one, a new one, or a new one with borrowed weights.

    It has the shape of an adapted `parent`, with its own kind of decoder. The weights of `start_from` win over those.
    """
    options = settings.options
    torch.manual_seed(settings.seed)
    dropout = options.dropout_rnn if options.type == "s2s" else options.transformer_dropout
    if start_from and settings.takes_shape:
        return load_model(weights_file(start_from, settings.origin), vocabs, dropout)
    lenders = {path: StoredModel.read(path, vocabs) for path in (parent, start_from) if path}
    shape = options.shape()
    if parent:
        decoder = {"transformer_decoder_autoreg": options.transformer_decoder_autoreg}
        shape = lenders[parent].shape.model_copy(update=decoder)
    model = build_model(shape, vocabs, dropout)
    if options.embedding_sharing:
        initialize_families(model, vocabs)
    for path, lender in lenders.items():
        new_tensors = copy_matching(lender, model)
        log.info("Starting from %s, which lacks %d tensors.", path, len(new_tensors))
    return model


def _resume_pretrained(trainer: Trainer, folder: Path) -> None:
    """Continue a pretrained model's schedule, and its optimizer too if it came with a checkpoint of ours."""
    trainer.updates = read_json(folder / RECORD)["updates"]
    if (folder / CHECKPOINT).exists():
        try:
            trainer.load_state_dict(read_checkpoint(folder / CHECKPOINT, mapped=True)["learner"])
        except (ValueError, KeyError, RuntimeError) as error:
            raise UserError(
                "The given checkpoint was made with another optimizer or model. Set `mode: init`."
            ) from error
    budget = trainer.settings.options.after_batches
    if 0 < budget <= trainer.updates:
        raise UserError(f"The given model has had {trainer.updates} updates, and after-batches is {budget}. Raise it.")


def _take_weights(trainer: Trainer, validator: Validator, vocabs: Vocabs, model: Path) -> None:
    weights = load_model(model, vocabs).state_dict()
    trainer.model.load_state_dict(weights)
    trainer.load_kept_weights(weights)
    if trainer.settings.eight_bit:
        trainer.alphas.update(quantization.calibrate(trainer.smoothed, validator.sources))


def _model_languages(settings: TrainSettings) -> list[str]:
    """Return the language that the model reads and the one that it writes, or nothing if they are unknown."""
    if settings.pair is None:
        return []
    if settings.backward:
        return [settings.pair.trg, settings.pair.src]
    return [settings.pair.src, settings.pair.trg]


def run(
    *,
    settings: TrainSettings,
    corpora: list[Path],
    dev: Path,
    vocabs: list[Path],
    model: Path,
    record: Path,
    parent: Path | None = None,
    start_from: Path | None = None,
    weights: Path | None = None,
    threads: int = 1,
    gpus: int = 0,
    deadline: float | None = None,
    allowance: TimeAllowance | None = None,
) -> None:
    """Train one model, resuming from its checkpoint if there is one.

    `corpora` come in the order in which the curriculum first names them.
    """
    device = runtime.prepare(threads, gpus, int(os.environ.get("LOCAL_RANK", 0)))
    group = ProcessGroup.join(on_gpus=gpus > 0)
    checkpoint = Checkpoint(model.with_name(paths.CHECKPOINT_NAME))
    already_finished = group.is_main and checkpoint.restore([model, record])
    if group.broadcast(already_finished):
        progress.info("This model was trained to its end before, and is taken from the copy that was kept.")
        group.leave()
        return
    vocabularies = load_vocabs(vocabs, settings.origin, settings.backward)
    if settings.is_skipped:
        if group.is_main:
            kept = initial_model(settings, vocabularies, start_from)
            to_stored(kept, vocabularies, _model_languages(settings)).write(model, vocabularies)
            write_json(record, {"updates": 0, "best-update": 0, "lines": {}} | History().curves())
        group.leave()
        return
    keep_best_request = model.with_name(paths.KEEP_BEST_REQUEST_NAME)
    stop_monitor = StopMonitor(deadline, keep_best_request)
    options = settings.options
    cores = 1 if gpus or group.size > 1 else useful_cores(threads, options.mini_batch_words * options.optimizer_delay)
    start = initial_model(settings, vocabularies, start_from, parent).to(device)
    trainer = Trainer(start, settings, group, vocabularies, cores=cores)
    if start_from and settings.origin.kind != "trained" and not settings.eight_bit:
        _resume_pretrained(trainer, start_from)
    corpus_files = dict(zip(settings.corpora, corpora, strict=True))
    if not group.is_main:
        with stop_monitor.catch_signals(), open_message_reader(settings, corpus_files, vocabularies) as read_message:
            run_worker(trainer, checkpoint, read_message)
        group.leave()
        return

    log.info("Training %d parameters on %s.", sum(p.numel() for p in trainer.model.parameters()), device)
    dev_pairs = list(read_rows(dev))
    if settings.backward:
        dev_pairs = [[trg, src] for src, trg in dev_pairs]
    validator = Validator(dev_pairs, vocabularies, settings)
    prepare_checkpoint(checkpoint, trainer, validator, partial(_take_weights, trainer, validator, vocabularies))
    pacer = Pacer(allowance, settings.options.after_batches) if allowance else None
    # On a CPU they work in the gaps in which one core waits for another.
    workers = max(1, threads - gpus - 1) if gpus else cores
    with (
        open_stream(settings, corpus_files, vocabularies, weights, workers) as stream,
        closing(Curves(model.parent)) as curves,
        stop_monitor.catch_signals(),
    ):
        history = train(trainer, stream, validator, checkpoint, stop_monitor, curves, pacer)
    group.leave()

    best = trainer.smoothed
    if settings.must_beat_start and history.best_update > 0:
        student = initial_model(settings, vocabularies, start_from).to(device)
        if not finetuning_helped(best, student, validator):
            progress.info("Fine-tuning gained no more than noise, so the student stays as it was.")
            best = student
            history.best_update = 0
    to_stored(best, vocabularies, _model_languages(settings)).write(model, vocabularies)
    finish(checkpoint, model, record, trainer.updates, history, stream.tally)
