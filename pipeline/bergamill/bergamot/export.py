"""The export step: Bergamot's files, gzipped, and metadata.json."""

import gzip
import hashlib
import math
from pathlib import Path
from typing import Any

import yaml

from bergamill.bergamot.engine import Engine
from bergamill.bergamot.model_file import FLOAT32, Item, read_items
from bergamill.bergamot.shortlist_file import BEST, FIRST
from bergamill.config.presets import SHAPE_KEYS, STUDENT_SHAPES
from bergamill.config.settings import ExportSettings
from bergamill.nmt.npz import MARIAN_CONFIG
from bergamill.text.atomic import atomic_path, write_json
from bergamill.vocab.pieces import Vocabs


def statistics(items: list[Item]) -> dict[str, int]:
    def total(prefix: str, in_bytes: bool = False) -> int:
        return sum(
            math.prod(item.shape) * (4 if in_bytes and item.type == FLOAT32 else 1)
            for item in items
            if item.name.startswith(prefix) and item.name != MARIAN_CONFIG
        )

    return {
        "parameters": total(""),
        "encoder_parameters": total("encoder_"),
        "decoder_parameters": total("decoder_"),
        "encoder_bytes": total("encoder_", in_bytes=True),
        "decoder_bytes": total("decoder_", in_bytes=True),
        "embeddings_bytes": total("Wemb", in_bytes=True),
    }


def metadata(model: bytes, settings: ExportSettings) -> dict[str, Any]:
    items = read_items(model)
    (config,) = (item.data for item in items if item.name == MARIAN_CONFIG)
    options = yaml.safe_load(config.rstrip(b"\0"))
    shape = tuple(options[key] for key in SHAPE_KEYS)
    return {
        "sourceLanguage": settings.pair.src,
        "targetLanguage": settings.pair.trg,
        "architecture": next((name for name, sizes in STUDENT_SHAPES.items() if sizes == shape), "custom"),
        "byteSize": len(model),
        "hash": hashlib.sha256(model).hexdigest(),
        "modelConfig": options,
        "modelStatistics": statistics(items),
    }


def run(*, settings: ExportSettings, model: Path, shortlist: Path, vocabs: list[Path], folder: Path) -> None:
    pair = settings.pair.src + settings.pair.trg
    sides = [""] if Vocabs.load(vocabs).joint else ["src", "trg"]
    files = {
        f"model.{pair}.intgemm.alphas.bin": model,
        f"lex.{FIRST}.{BEST}.{pair}.s2t.bin": shortlist,
        **{f"{side}vocab.{pair}.spm": vocab for side, vocab in zip(sides, vocabs, strict=False)},
    }
    with atomic_path(folder) as partial:
        write_json(partial / "metadata.json", metadata(model.read_bytes(), settings))
        for name, path in files.items():
            (partial / f"{name}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        Engine.from_export(partial).translate("Test.")
