"""Time Eole, the successor of OpenNMT-py, on the text and the shapes of `speed`."""

import importlib.util
import os
import re
import statistics
import subprocess
import sys
from typing import Any

import yaml

from benchmarks.eole_model import model_config
from benchmarks.gpu.made_up_text import Languages
from benchmarks.gpu.runner import SkippedError, Trial, require
from benchmarks.gpu.speed import FULL_SIZE, PRESET, preset_settings
from bergamill.config.options import Training
from bergamill.text.streams import write_rows
from bergamill.vocab.pieces import Vocab

_UPDATES_A_REPORT = 10
_REPORTS = 6
# Few and large passes are its fastest.
_MAX_PASS_PIECES = 32_000


def _config(options: Training) -> dict[str, Any]:
    pieces = options.mini_batch_words * options.optimizer_delay
    passes = max(1, pieces // _MAX_PASS_PIECES)
    training = {
        "model_path": "model",
        "world_size": 1,
        "gpu_ranks": [0],
        "compute_dtype": "bf16",
        "self_attn_backend": "pytorch",
        "num_workers": min(6, os.cpu_count() or 1),
        "bucket_size": 32_768,
        "batch_type": "tokens",
        "normalization": "tokens",
        "batch_size": pieces // passes,
        "accum_count": [passes],
        "train_steps": _UPDATES_A_REPORT * _REPORTS,
        "save_checkpoint_steps": 0,
        "optim": "adamw",
        "learning_rate": 1e-4,
        "max_grad_norm": options.clip_norm,
        "label_smoothing": options.label_smoothing,
        "dropout": [options.transformer_dropout],
        "attention_dropout": [0],
        "param_init_method": "xavier_uniform",
        "log_attention_entropy": False,
    }
    return {
        "data": {"corpus": {"path_src": "train.src", "path_tgt": "train.trg"}},
        "src_vocab": "vocab.txt",
        "src_vocab_size": PRESET["vocab-size"],
        "share_vocab": True,
        "report_every": _UPDATES_A_REPORT,
        "seed": 1,
        "model": model_config(options),
        "training": training,
    }


def eole_speed(trial: Trial, model: str) -> str:
    if trial.is_rehearsal or not importlib.util.find_spec("eole"):
        raise SkippedError("it needs Eole, and a real card")
    languages = Languages(PRESET["vocab-size"])
    pairs = languages.web_pairs(FULL_SIZE.train_lines, seed=1)
    # Each word is a piece, so Eole has nothing to encode while it trains.
    write_rows(trial.folder / "train.src", (pair[:1] for pair in pairs))
    write_rows(trial.folder / "train.trg", (pair[1:2] for pair in pairs))
    words = [piece[1:] for piece in Vocab(languages.vocab()).pieces() if len(piece) > 1 and piece.startswith("▁")]
    write_rows(trial.folder / "vocab.txt", ([word, "1"] for word in words))
    (trial.folder / "train.yml").write_text(yaml.safe_dump(_config(preset_settings(model, {}).options)))
    command = [sys.executable, "-m", "eole.bin.main", "train", "-config", "train.yml"]
    log = subprocess.run(command, cwd=trial.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    rates = [int(rate) for rate in re.findall(r"/ *(\d+) tok/s", log)]
    require(len(rates) == _REPORTS, log[-1000:])
    # The first report includes its start.
    return f"{statistics.median(rates[1:]):,.0f} target pieces/s, with no validation or saving"
