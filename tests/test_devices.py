"""Handing out GPUs, with a stand-in for nvidia-smi."""

import os

import pytest

from bergamill.errors import UserError
from bergamill.toolchain.devices import claimed_gpus


@pytest.fixture(autouse=True)
def six_cards(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\nseq 0 5\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")


def test_two_jobs_get_different_cards_of_those_allowed(tmp_path, monkeypatch):
    with claimed_gpus(1, tmp_path):
        first = os.environ["CUDA_VISIBLE_DEVICES"]
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
        with claimed_gpus(1, tmp_path):
            assert (first, os.environ["CUDA_VISIBLE_DEVICES"]) == ("2", "5")


def test_a_job_without_a_gpu_sees_none(tmp_path):
    with claimed_gpus(0, tmp_path):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == ""


def test_a_job_that_sees_too_few_fails(tmp_path):
    with pytest.raises(UserError, match="given 3 GPU.*sees 2"), claimed_gpus(3, tmp_path):
        pass
