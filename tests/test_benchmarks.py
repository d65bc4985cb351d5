"""How the speed benchmark counts CPU time, and talks to a peer."""

import importlib
import sys

import pytest

from harness import ROOT

LEAVES_A_BUSY_CHILD = """
import os, time
if os.fork() == 0:
    while time.process_time() < 0.3:
        pass
"""


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: importlib.import_module(f"benchmarks.{name}")


def test_a_programs_time_includes_children_that_it_did_not_wait_for(benchmark_module, tmp_path, monkeypatch):
    processes = benchmark_module("processes")
    monkeypatch.setattr(processes, "_TURN_SECONDS", 0.02)
    busy = processes.Program([sys.executable, "-S", "-c", LEAVES_A_BUSY_CHILD], tmp_path / "busy.log")

    busy_seconds, idle_seconds = processes.cpu_seconds(busy, processes.Program(["true"], tmp_path / "idle.log"))

    assert idle_seconds < 0.3 <= busy_seconds


def test_marian_gets_a_newline_after_the_last_source(benchmark_module, tmp_path):
    # Like Marian's decoder, this stand-in ignores a last line without one.
    decoder = tmp_path / "marian-decoder"
    decoder.write_text('#!/bin/sh\nwhile read -r line; do echo "$line!"; done\n')
    decoder.chmod(0o755)

    assert benchmark_module("marian").translate(tmp_path / "marian", tmp_path, ["a", "", "b"]) == ["a!", "!", "b!"]
