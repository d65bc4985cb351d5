"""Score pairs with Bicleaner AI, a program in an environment of its own."""

import logging
import os
import subprocess
import tempfile
from pathlib import Path

import yaml

from bergamill.config.datasets import Places
from bergamill.config.languages import closeness, language
from bergamill.config.settings import Languages, ScorerSettings
from bergamill.errors import UserError
from bergamill.text.atomic import read_json, write_json
from bergamill.text.streams import count_lines, read_lines, read_rows, write_lines, write_rows
from bergamill.toolchain.environments import BICLEANER_AI, BICLEANER_AI_CUDA
from bergamill.toolchain.model_hub import model_folder

log = logging.getLogger(__name__)
_MULTILINGUAL = "bitextor/bicleaner-ai-full-large-en-xx"
_SAME_MODEL = {"sr": "hbs", "hr": "hbs", "bs": "hbs", "no": "nb"}
_OTHER_WAY = "Name a folder in experiment.bicleaner.model, or set experiment.bicleaner.scorer to built-in."


def candidates(pair: Languages) -> list[str]:
    src, trg = (_SAME_MODEL.get(language(code).base, language(code).base) for code in (pair.src, pair.trg))
    own = [f"bitextor/bicleaner-ai-full-{first}-{second}" for first, second in ((src, trg), (trg, src))]
    return [*own, _MULTILINGUAL] if "en" in (src, trg) else own


def is_reversed(metadata: dict[str, str], pair: Languages) -> bool:
    def fits(key: str, code: str) -> bool:
        base = language(code).base
        # YAML reads Norwegian's code as false.
        return (metadata[key] or "no") in ("xx", "xxx", _SAME_MODEL.get(base)) or bool(
            closeness(metadata[key] or "no", base)
        )

    for src, trg in ((pair.src, pair.trg), (pair.trg, pair.src)):
        if fits("source_lang", src) and fits("target_lang", trg):
            return src != pair.src
    raise UserError(
        f"The Bicleaner AI model is for {metadata['source_lang']}-{metadata['target_lang']}, and the run for"
        f" {pair.src}-{pair.trg}. {_OTHER_WAY}"
    )


def find_model(*, settings: ScorerSettings, places: Places, scorer: Path) -> None:
    names, causes = [settings.model] if settings.model else candidates(settings.pair), []
    for name in names:
        try:
            folder = model_folder(name, places)
        except UserError as error:
            causes.append(str(error))
            continue
        if (metadata := folder / "metadata.yaml").exists():
            log.info("Scoring with %s.", name)
            reverse = is_reversed(yaml.safe_load(metadata.read_bytes()), settings.pair)
            return write_json(scorer, {"model": name, "reversed": reverse})
        causes.append(f"{folder} has no metadata.yaml.")
    raise UserError(f"No Bicleaner AI model could be had. {' '.join(causes)} {_OTHER_WAY}")


def score(*, places: Places, shard: Path, scorer: Path, scores: Path, threads: int = 1, gpus: int = 0) -> None:
    record = read_json(scorer)
    with tempfile.TemporaryDirectory() as scratch:
        given, made = Path(scratch) / "pairs.tsv", Path(scratch) / "scores.txt"
        made.touch()
        if lines := write_rows(given, (row[::-1] if record["reversed"] else row for row in read_rows(shard))):
            program = (BICLEANER_AI_CUDA if gpus else BICLEANER_AI).program("bicleaner-ai-classify")
            options = ["--scol", "1", "--tcol", "2", "--score_only", "--disable_hardrules", "--offline"]
            options += ["--require_gpu", "--fp16", "--batch_size", "512", "--block_size", "50000"] if gpus else []
            folder = model_folder(record["model"], places, offline=True)
            variables = os.environ | {"BICLEANER_AI_THREADS": str(threads), "PYTHONUTF8": "1"}
            status = subprocess.run([program, *options, given, made, folder], env=variables).returncode
            # It logs some failures and still ends with 0.
            if status or count_lines(made) != lines:
                cause = "TensorFlow may not see the GPU. " * bool(gpus)
                raise UserError(
                    f"Bicleaner AI scored {count_lines(made)} of {lines} pairs; see the log. {cause}{_OTHER_WAY}"
                )
        write_lines(scores, (f"{float(line):.4f}" for line in read_lines(made)))
