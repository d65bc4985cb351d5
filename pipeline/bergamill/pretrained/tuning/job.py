"""The jobs that fine-tune a Hugging Face teacher, and convert the result."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import torch

from bergamill import paths
from bergamill.config.huggingface import HuggingFaceRecord
from bergamill.config.settings import TimeAllowance, TrainSettings
from bergamill.errors import UserError
from bergamill.nmt import runtime
from bergamill.nmt.decode.huggingface_pieces import Pieces
from bergamill.nmt.models.pretrained_folder import ORIGINAL, RECORD, TOKENIZER
from bergamill.nmt.train.carrying_on import prepare_checkpoint
from bergamill.nmt.train.checkpoint import Checkpoint, read_checkpoint
from bergamill.nmt.train.curves import Curves
from bergamill.nmt.train.feed_choice import open_text_stream
from bergamill.nmt.train.loop import finish, train
from bergamill.nmt.train.pacing import Pacer
from bergamill.nmt.train.stopping import StopMonitor
from bergamill.pretrained import huggingface
from bergamill.pretrained.tuning import new_pieces
from bergamill.pretrained.tuning.learner import DevSet, HuggingFaceLearner
from bergamill.pretrained.tuning.model import (
    embedding_tables,
    has_adapters,
    load_model,
    read_tuned,
    set_weights,
    trained_parameters,
    write_tuned,
)
from bergamill.text.atomic import atomic_path, write_json
from bergamill.text.sampling import reservoir
from bergamill.text.streams import read_rows
from bergamill.text.tally import progress
from bergamill.toolchain.memory import main_memory_gb

# A CPU takes as long for these as for some twenty updates.
_CPU_DEV_PAIRS = 200


def _needs_adapters(record: HuggingFaceRecord, model: Path, device: torch.device) -> bool:
    """Tell whether the whole model is too large to train here. A training that has begun stays of its kind."""
    checkpoint = model.with_name(paths.CHECKPOINT_NAME)
    earlier = model.with_name(paths.EARLIER_TRAINING_NAME) / paths.MODEL_NAME
    if checkpoint.exists():
        return has_adapters(read_checkpoint(checkpoint, mapped=True)["learner"]["weights"])
    if earlier.exists():
        return has_adapters(read_tuned(earlier)[0])
    is_card = device.type == "cuda"
    available = torch.cuda.get_device_properties(device).total_memory / 1e9 if is_card else main_memory_gb()
    if record.tuning_gb(with_adapters=True) > available:
        raise UserError(
            f"Fine-tuning {record.source} needs {record.tuning_gb(with_adapters=True):.0f} GB even with LoRA, and this"
            f" job's {'card' if is_card else 'machine'} has {available:.0f}. Give it more, or take a smaller teacher."
        )
    return record.tuning_gb(with_adapters=False) > available


def tune(
    *,
    settings: TrainSettings,
    given: Path,
    corpora: list[Path],
    dev: Path,
    model: Path,
    record: Path,
    weights: Path | None = None,
    threads: int = 1,
    gpus: int = 0,
    deadline: float | None = None,
    allowance: TimeAllowance | None = None,
) -> None:
    """Fine-tune the model in the folder `given`, resuming from its checkpoint if there is one."""
    checkpoint = Checkpoint(model.with_name(paths.CHECKPOINT_NAME))
    if checkpoint.restore([model, record]):
        return
    device = runtime.prepare(threads, gpus)
    corpus_files = dict(zip(settings.corpora, corpora, strict=True))
    fitted = new_pieces.fitted_record(given, read_rows(corpus_files["parallel"]))
    pieces = Pieces(given, fitted)
    with_adapters = _needs_adapters(fitted, model, device)
    network = load_model(given, with_adapters, settings.options.transformer_dropout)
    for table in embedding_tables(network):
        new_pieces.initialize(table, pieces, fitted)
    trained = sum(weight.numel() for weight in trained_parameters(network).values())
    progress.info("Training %.0f million parameters%s.", trained / 1e6, ", with LoRA" if with_adapters else "")

    # The decoder's start takes a position too.
    positions = getattr(network.config, "max_position_embeddings", 10**6) - 2
    max_length = min(positions, round(settings.options.max_length * fitted.stretch))
    settings = settings.model_copy(update={"options": settings.options.model_copy(update={"max_length": max_length})})
    learner = HuggingFaceLearner(network, settings, device)
    dev_pairs = list(read_rows(dev)) if gpus else reservoir(read_rows(dev), _CPU_DEV_PAIRS, seed=0)
    dev_set = DevSet(dev_pairs, pieces, settings, fitted.length_ratio)
    prepare_checkpoint(checkpoint, learner, dev_set, lambda path: learner.load_kept_weights(read_tuned(path)[0]))
    stop_monitor = StopMonitor(deadline, model.with_name(paths.KEEP_BEST_REQUEST_NAME))
    pacer = Pacer(allowance, settings.options.after_batches) if allowance else None
    with (
        open_text_stream(settings, corpus_files, pieces.example, weights, workers=1) as stream,
        closing(Curves(model.parent)) as curves,
        stop_monitor.catch_signals(),
    ):
        history = train(learner, stream, dev_set, checkpoint, stop_monitor, curves, pacer)
    write_tuned(model, trained_parameters(network), fitted)
    finish(checkpoint, model, record, learner.updates, history, stream.tally)


def convert(*, given: Path, model: Path, converted: Path) -> None:
    """Write the fine-tuned teacher as a given one is written."""
    weights, record = read_tuned(model)
    network = load_model(given, has_adapters(weights))
    set_weights(network, weights)
    if has_adapters(weights):
        network = network.merge_and_unload()
    with atomic_path(converted) as output:
        shutil.copytree(given / TOKENIZER, output / TOKENIZER)
        # The system's scratch space may be too small for it.
        with tempfile.TemporaryDirectory(dir=output) as scratch:
            network.save_pretrained(scratch)
            del network, weights
            # As it is saved, an untied T5's says that it is tied, and its logits would then be scaled.
            shutil.copy(given / ORIGINAL / "config.json", scratch)
            shutil.copytree(given / TOKENIZER, scratch, dirs_exist_ok=True)
            huggingface.convert(Path(scratch), record.source, output)
        write_json(output / RECORD, record.model_dump())
