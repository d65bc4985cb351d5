"""A process that multiplies matrices of ever new shapes, as a search does, stays within its memory."""

import subprocess
import sys

import pytest
import torch

GROWTH_IN_MB = """
import psutil, torch
from bergamill.nmt import runtime
from bergamill.toolchain.processor import onednn_linear

def multiply(row_counts):
    for rows in row_counts:
        onednn_linear(torch.ones(rows, 64), torch.ones(64, 64))
    return psutil.Process().memory_info().rss / 1e6

runtime.prepare(1, 0)
before = multiply(range(1, 1000))
print(multiply(range(1000, 3000)) - before)
"""


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_compiled_products_do_not_pile_up():
    assert float(subprocess.check_output([sys.executable, "-c", GROWTH_IN_MB])) < 300
