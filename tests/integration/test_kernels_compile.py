"""Triton compiles the kernels for each generation of cards. That needs no card, and runs none of them."""

import os
import subprocess
import sys

import pytest

from harness import ROOT

COMPILES = """
import sys
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget

from benchmarks.gpu.small_models import batches, small_settings, small_vocabs
from bergamill.nmt.models.loss import TrainingLoss
from bergamill.nmt.models.triton_layout import TritonLayout
from bergamill.nmt.train.training_job import initial_model

target = GPUTarget("cuda", int(sys.argv[1]), 32)
card = SimpleNamespace(get_current_target=lambda: target, get_current_device=int, get_current_stream=int)
triton.runtime.driver.set_active(card)


def compile_only(kernel, grid):
    def launch(*arguments, **sizes):
        print(kernel.__name__, kernel.warmup(*arguments, grid=grid, **sizes).metadata.shared)

    return launch


triton.JITFunction.__getitem__ = compile_only
settings = small_settings("student", dim_emb=256, transformer_dropout=0.1)
model = initial_model(settings, small_vocabs(), None)
loss = TrainingLoss(model, settings.options, TritonLayout, getattr(torch, sys.argv[2]))
loss(loss.prepare(batches())).backward()
"""


@pytest.mark.parametrize(
    ("capability", "dtype"), [(70, "float16"), (75, "float16"), (86, "bfloat16"), (90, "bfloat16"), (120, "bfloat16")]
)
def test_the_kernels_compile_and_fit_with_the_widest_heads(capability, dtype, tmp_path):
    variables = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", COMPILES, str(capability), dtype]

    result = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    shared_bytes = [line.split() for line in result.stdout.splitlines()]
    assert len({name for name, _ in shared_bytes}) == 9
    # A T4 has the least.
    assert max(int(size) for _, size in shared_bytes) <= 64 * 1024
