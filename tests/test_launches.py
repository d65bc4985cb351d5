"""An update on the paths that a GPU takes: how many operators it launches, and that the host never waits in it."""

import pytest
import torch

from bergamill.config.presets import read_preset
from bergamill.nmt import runtime
from bergamill.nmt.batches import Batch, Example
from bergamill.nmt.models import quantization
from bergamill.nmt.models.weights import build_model
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.trainer import Trainer
from bergamill.vocab.pieces import EOS
from operators import HostReads, Operators
from test_training import COPYING, settings

# The number of operators does not depend on the width.
TINY = {"enc_depth": 6, "dec_depth": 2, "transformer_decoder_autoreg": "rnn", "optimizer": "adam"}


def batches(count):
    lengths = [25, 20, 30, 12, 38, 17, 33, 25][:count]
    return [Batch.of([Example([5] * length + [EOS], [6] * length + [EOS], [(0, 0)])] * 3) for length in lengths]


def warm_trainer(vocabs, dtype, monkeypatch, eight_bit=False, **options):
    monkeypatch.setattr("bergamill.nmt.train.trainer.reduced_precision", lambda *_: dtype)
    monkeypatch.setattr("bergamill.nmt.models.kernels._suits_onednn", lambda _: False)
    chosen = settings(mini_batch_words=8000, **options).model_copy(update={"eight_bit": eight_bit})
    model = build_model(chosen.options, vocabs, chosen.options.transformer_dropout)
    trainer = Trainer(model, chosen, ProcessGroup(), vocabs, as_on_gpu=True)
    if eight_bit:
        trainer.alphas.update(quantization.calibrate(trainer.smoothed, [[5, EOS]]))
    trainer.update(batches(1))
    return trainer


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize(
    "options",
    [TINY, TINY | {"eight_bit": True}, COPYING | {"weight_decay": 0.1}, {"type": "s2s", "dim_rnn": 8}],
    ids=["student", "fine-tuning", "teacher", "rnn"],
)
def test_the_host_never_waits_inside_an_update(options, dtype, vocabs, monkeypatch):
    trainer = warm_trainer(vocabs, dtype, monkeypatch, **options)

    with HostReads() as reads, Operators() as operators:
        loss = trainer.update(batches(2))

    assert (reads.count, operators.waits) == (0, 0)
    assert loss > 0


def test_the_counters_notice_a_wait():
    x = torch.ones(3)

    with HostReads() as reads, Operators() as operators:
        x[x > 0].sum().item()

    assert (reads.count, operators.waits) == (2, 1)


@pytest.mark.parametrize(("preset", "most"), [("gpu", 320), ("production", 100)])
def test_tiny_launches_few_operators_for_each_batch(preset, most, vocabs, monkeypatch):
    count = read_preset(preset)["marian-args"]["training-student"]["optimizer-delay"]
    trainer = warm_trainer(vocabs, torch.bfloat16, monkeypatch, **TINY)

    with Operators() as operators:
        trainer.update(batches(count))

    assert operators.launches.total() / count <= most


def test_a_gpu_does_not_use_cudnns_attention(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    torch.backends.cuda.enable_cudnn_sdp(True)

    runtime.prepare(threads=1, gpus=1)

    assert not torch.backends.cuda.cudnn_sdp_enabled()
