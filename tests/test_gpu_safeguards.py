"""What keeps a GPU run from failing late or from idling, as far as a CPU can show it."""

import math
import os
import signal
import sys
import time
from contextlib import nullcontext
from datetime import timedelta
from types import SimpleNamespace

import ctranslate2
import pytest
import torch

from bergamill.config.options import Decoding, Shape
from bergamill.config.settings import DecodeSettings
from bergamill.errors import UserError
from bergamill.nmt import machine_check, runtime
from bergamill.nmt.batches import Batch
from bergamill.nmt.decode import translation
from bergamill.nmt.decode.search import search_batch
from bergamill.nmt.models import quantization
from bergamill.nmt.models.layout_choice import training_layout
from bergamill.nmt.models.plain_layout import PlainLayout
from bergamill.nmt.models.tight_layout import TightLayout
from bergamill.nmt.models.triton_layout import TritonLayout
from bergamill.nmt.models.weights import to_stored
from bergamill.nmt.train import validation
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.trainer import Trainer
from bergamill.toolchain import worker_processes
from operators import HostReads
from test_models import examples, random_model
from test_training import settings as train_settings


@pytest.fixture
def card_without_cublas(monkeypatch):
    """Stands in for CTranslate2 on a card where only PyTorch's CUDA is installed."""

    class Translator:
        def __init__(self, *_, **__):
            pass

        def translate_batch(self, *_, **__):
            raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda _: {"float16"})
    monkeypatch.setattr(ctranslate2, "Translator", Translator)


def test_the_machine_check_trains_and_translates():
    assert machine_check.try_pytorch(gpus=0) == torch.device("cpu")
    assert machine_check.try_ctranslate2(gpus=0, is_required=True)


def test_the_machine_check_names_a_kernel_that_is_missing(monkeypatch):
    def update(*_):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with TORCH_USE_CUDA_DSA")

    monkeypatch.setattr(Trainer, "update", update)

    with pytest.raises(UserError, match=r"cannot train a teacher.*no kernel image is available\)\. Install"):
        machine_check.try_pytorch(gpus=0)


def test_the_machine_check_names_a_driver_that_is_too_old(monkeypatch):
    def set_device(_):
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 12040).")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "set_device", set_device)

    with pytest.raises(UserError, match=r"cannot start on the card.*too old.*Install a build"):
        machine_check.try_pytorch(gpus=1)


def test_the_machine_check_refuses_kernels_that_give_wrong_gradients(monkeypatch):
    monkeypatch.setattr(TightLayout, "attend_within_source", lambda _, projected: projected.chunk(3, dim=1)[0])

    with pytest.raises(UserError, match=r"gradients are off by \d+%"):
        machine_check.try_pytorch(gpus=0)


def test_a_card_on_which_tritons_kernels_fail_trains_without_them(tmp_path, monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("operation not permitted when stream is capturing\nSearch for it")

    card = torch.device("cuda", 0)
    monkeypatch.setenv("BERGAMILL_CACHE", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (8, 6))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "new card")
    monkeypatch.setattr(machine_check, "_update_and_translate", fail)
    assert training_layout(card, Shape()) is TritonLayout

    machine_check._try_triton(card)

    assert training_layout(card, Shape()) is PlainLayout
    assert "when stream is capturing; to try again, delete" in caplog.text
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "another card")
    assert training_layout(card, Shape()) is TritonLayout


def test_the_machine_check_trains_in_all_of_a_jobs_processes(tmp_path):
    script = f"""
import os, pathlib
from bergamill.nmt.machine_check import try_pytorch
pathlib.Path({str(tmp_path)!r}, os.environ["RANK"]).write_text(str(try_pytorch(gpus=0)))
"""

    assert worker_processes.run_workers([sys.executable, "-c", script], 2)
    assert [(tmp_path / rank).read_text() for rank in "01"] == ["cpu", "None"]


def test_the_machine_check_gives_up_on_a_card_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(machine_check, "_GROUP_TIMEOUT", timedelta(seconds=1))
    monkeypatch.setattr(os, "environ", worker_processes._variables(0, 2, worker_processes._free_port()))

    with pytest.raises(UserError, match="cannot sum their gradients.*gpus_per_training"):
        machine_check.try_pytorch(gpus=0)


def test_the_machine_check_stops_a_run_without_cublas_only_if_nothing_else_can_translate(card_without_cublas, caplog):
    assert not machine_check.try_ctranslate2(gpus=1, is_required=False)
    assert "pip install nvidia-cublas-cu12" in caplog.text
    with pytest.raises(UserError, match="libcublas.so.12.*Hugging Face"):
        machine_check.try_ctranslate2(gpus=1, is_required=True)


def test_without_cublas_our_own_search_translates(card_without_cublas, vocabs, vocab_file, tmp_path, monkeypatch):
    model = tmp_path / "model.npz"
    to_stored(random_model("teacher", vocabs), vocabs).write(model, vocabs)
    monkeypatch.setattr("bergamill.nmt.runtime.prepare", lambda *_: torch.device("cpu"))

    def translate(decoder, gpus):
        settings = DecodeSettings(options=Decoding(), decoder=decoder)
        return translation.TextTranslator([model], [vocab_file], settings, gpus=gpus)(["bolu stan dafi"])

    assert translate("ctranslate2", gpus=1) == translate("marian", gpus=0)


def test_the_next_window_is_translated_while_the_last_is_picked_from(tmp_path, monkeypatch):
    def translate(texts):
        (tmp_path / texts[0]).touch()
        return [["far", "near"]]

    def pick_once_all_is_translated(candidates, reference):
        deadline = time.monotonic() + 20
        while not (tmp_path / "second").exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return reference

    monkeypatch.setattr(translation, "closest_by_chrf", pick_once_all_is_translated)
    rows = [("first", "near"), ("second", "far")]

    assert list(translation.translate_rows(rows, translate, window_lines=1, pickers=2)) == rows


@pytest.mark.parametrize("kind", ["teacher", "student"])
def test_a_step_of_search_or_calibration_reads_only_the_best_candidates(kind, vocabs):
    model = random_model(kind, vocabs)
    sources = [example.src for example in examples(vocabs)][:8]
    most_steps = Decoding().output_limit(max(map(len, sources))) + 1

    with HostReads() as searching:
        search_batch([model], sources, Decoding(beam_size=3))
    with HostReads() as calibrating:
        quantization.calibrate(model, sources)

    # Their scores and their pieces, one right after the other.
    assert 0 < searching.count <= 2 * most_steps
    assert 0 < calibrating.count <= 2 * most_steps + 1


def test_validation_searches_in_batches_that_grow_with_the_cards_memory(vocabs, monkeypatch):
    validator = validation.Validator([("bolu stan", "dafi")], vocabs, train_settings(beam_size=8))
    model = SimpleNamespace(output=SimpleNamespace(bias=SimpleNamespace(device=torch.device("cuda"))))
    batch_pieces = []

    def search(models, sources, options):
        batch_pieces.append(options.mini_batch_words)
        return [[source] for source in sources]

    monkeypatch.setattr(validation, "search", search)
    monkeypatch.setattr(validation, "autocast", lambda *_: nullcontext())
    for gigabytes in (16, 80):
        card = SimpleNamespace(total_memory=gigabytes * 10**9)
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _, card=card: card)
        validator.translate(model)

    assert batch_pieces == [4000, 20_000]


def test_float16_outlasts_an_overflow_but_stops_on_a_loss_that_stays_not_a_number(vocabs, monkeypatch):
    monkeypatch.setattr("bergamill.nmt.train.loss_scale._FIRST_SCALE", 4.0)
    monkeypatch.setattr("bergamill.nmt.train.trainer.reduced_precision", lambda *_: torch.float16)
    trainer = Trainer(random_model("teacher", vocabs), train_settings(), ProcessGroup(), layout=PlainLayout)
    trainer.model.output.bias.detach().fill_(math.nan)
    batches = [Batch.of(examples(vocabs))]

    trainer.update(batches)
    trainer.check_divergence()
    with pytest.raises(UserError, match="float16 overflows in update after update"):
        for _ in range(6):
            trainer.update(batches)


def test_a_gpu_does_not_use_cudnns_attention(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    torch.backends.cuda.enable_cudnn_sdp(True)

    runtime.prepare(threads=1, gpus=1)

    assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_the_rnns_encoder_stays_in_float32_under_autocast(vocabs, monkeypatch):
    gru = torch.gru
    seen = []

    def watched(x, *arguments):
        seen.append((x.dtype, torch.is_autocast_enabled("cpu")))
        return gru(x, *arguments)

    monkeypatch.setattr(torch, "gru", watched)
    src = torch.tensor([[5, 6, 0]])

    with torch.autocast("cpu", torch.float16):
        random_model("s2s", vocabs).start(src, src >= 0)

    assert seen == [(torch.float32, False)] * 2


SAVES_SLOWLY = """
import os, pathlib, signal, sys, time
folder = pathlib.Path(sys.argv[1])
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
(folder / f"started-{os.environ['RANK']}").touch()
if os.environ["RANK"] == "0":
    while not (folder / "started-1").exists():
        time.sleep(0.01)
    os.kill(os.getppid(), signal.SIGTERM)
signal.sigwait([signal.SIGTERM])
time.sleep(0.5)
(folder / f"saved-{os.environ['RANK']}-of-{os.environ['WORLD_SIZE']}").touch()
"""


def test_workers_that_are_told_to_stop_get_all_the_time_they_need(tmp_path, monkeypatch):
    monkeypatch.setattr(worker_processes, "_SECONDS_AFTER_A_FAILURE", 0)
    handler = signal.getsignal(signal.SIGTERM)

    assert worker_processes.run_workers([sys.executable, "-c", SAVES_SLOWLY, str(tmp_path)], 2)
    assert sorted(file.name for file in tmp_path.glob("saved-*")) == ["saved-0-of-2", "saved-1-of-2"]
    assert signal.getsignal(signal.SIGTERM) == handler


def test_no_worker_is_left_waiting_for_one_that_failed(monkeypatch):
    monkeypatch.setattr(worker_processes, "_SECONDS_AFTER_A_FAILURE", 0)
    script = "import os, signal, sys; sys.exit(1) if os.environ['RANK'] == '1' else signal.pause()"

    assert not worker_processes.run_workers([sys.executable, "-c", script], 2)
