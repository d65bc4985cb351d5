"""A peer for training: Eole, the successor of OpenNMT-py, in an environment of its own."""

import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from benchmarks.eole_model import model_config
from benchmarks.processes import Program, cpu_seconds
from bergamill.config.options import Training
from bergamill.locations import cache_folder
from bergamill.text.streams import read_rows, write_rows
from bergamill.vocab.pieces import Vocabs

# Torch is installed first and by itself, as `make install` does, so that both sides train on the same build.
_TORCH = "torch==2.13.0"
_EOLE = "eole==0.6.4"
# Its command imports this, and does not ask for it.
_UNDECLARED = "aiohttp"


def _install(folder: Path) -> None:
    print(f"Installing Eole in {folder}.", flush=True)
    subprocess.run([sys.executable, "-m", "venv", "--clear", "--without-pip", folder], check=True)
    install = [sys.executable, "-m", "pip", "--python", str(folder / "bin/python"), "install", "--quiet"]
    subprocess.run([*install, _TORCH], check=True)
    subprocess.run([*install, _TORCH, _EOLE, _UNDECLARED], check=True)
    subprocess.run([folder / "bin/eole", "--help"], check=True, stdout=subprocess.DEVNULL)


def _program() -> Path:
    """Return Eole's command, which is installed if it is missing."""
    folder = cache_folder() / "envs" / f"{_EOLE}-{_TORCH}".replace("==", "-")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "complete").exists():
            _install(folder)
            (folder / "complete").touch()
    return folder / "bin/eole"


def _config(data: Path, options: Training) -> dict[str, Any]:
    """Return a config with these options' shape, batches and length, and a schedule that suits Adam in a short run."""
    updates = options.after_batches
    subwords = {f"{side}_subword_model": str(data / "vocab.spm") for side in ("src", "tgt")}
    training = {
        "model_path": "model",
        "self_attn_backend": "pytorch",
        "num_workers": 0,
        "bucket_size": 8192,
        "batch_type": "tokens",
        "normalization": "tokens",
        "batch_size": options.mini_batch_words,
        "valid_batch_size": options.mini_batch_words,
        "train_steps": updates,
        "valid_steps": updates,
        "save_checkpoint_steps": updates,
        "optim": "adam",
        "adam_beta2": 0.98,
        "learning_rate": 0.003,
        "decay_method": "cosine",
        "warmup_steps": updates // 2,
        "max_grad_norm": options.clip_norm,
        "label_smoothing": options.label_smoothing,
        "dropout": [options.transformer_dropout],
        "attention_dropout": [0],
        "param_init_method": "xavier_uniform",
        "log_attention_entropy": False,
    }
    return {
        "data": {
            name: {"path_src": f"{part}.src", "path_tgt": f"{part}.trg"}
            for name, part in (("corpus", "train"), ("valid", "dev"))
        },
        "src_vocab": "vocab.txt",
        "share_vocab": True,
        "transforms": ["sentencepiece"],
        "transforms_configs": {"sentencepiece": subwords},
        "valid_metrics": ["BLEU"],
        "seed": 1,
        "model": model_config(options),
        "training": training,
    }


def train(data: Path, options: Training) -> float:
    """Train a model in the data's folder, with one validation, and return the CPU seconds of the whole command."""
    folder = data / "eole"
    folder.mkdir()
    for part in ("train", "dev"):
        rows = list(read_rows(data / f"{part}.tsv"))
        if part == "train":
            # Eole reads its corpus in the file's order, where our feed shuffles.
            random.Random(1).shuffle(rows)
        write_rows(folder / f"{part}.src", (row[:1] for row in rows))
        write_rows(folder / f"{part}.trg", (row[1:] for row in rows))
    write_rows(folder / "vocab.txt", ([piece, "1"] for piece in Vocabs.load([data / "vocab.spm"]).src.pieces()))
    (folder / "train.yml").write_text(yaml.safe_dump(_config(data, options)))
    (seconds,) = cpu_seconds(Program([_program(), "train", "-config", "train.yml"], folder / "train.log"))
    return seconds


def translate(data: Path, sources: list[str]) -> list[str]:
    """Return the greedy translations of the model that `train` made."""
    folder = data / "eole"
    write_rows(folder / "sources", ([source] for source in sources))
    config = {"model_path": "model", "src": "sources", "output": "found", "beam_size": 1, "batch_size": 100}
    (folder / "predict.yml").write_text(yaml.safe_dump(config | {"self_attn_backend": "pytorch"}))
    cpu_seconds(Program([_program(), "predict", "-config", "predict.yml"], folder / "predict.log"))
    return (folder / "found").read_bytes().decode().split("\n")[:-1]
