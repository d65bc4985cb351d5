"""The export's README: what the model is, what it learnt from, how well it does, and how it was made."""

import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.text.atomic import read_json
from bergamill.text.markdown import table
from bergamill.text.streams import Row, read_rows


def _public(text: str) -> str:
    """A card is published, so it has no folder of this machine, and no password or token from an address."""
    text = re.sub(r"(https?://)(?:[^/\s]*@)?([^?\s'\"]*)(?:\?[^\s'\"]*)?", r"\1\2", text)
    return re.sub(r"(^|file_(?:aug-[a-z-]+_)?)[/~].*/", r"\1", text)


def _published(value: Any) -> Any:
    if isinstance(value, dict):
        return {_public(key): _published(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_published, value))
    return _public(value) if isinstance(value, str) else value


def _data_rows(config: Config) -> Iterator[Row]:
    yield "role", "dataset", "lines read", "lines kept"
    for role in Layout(config).roles:
        for dataset in config.datasets.of(role):
            paths = (
                config.run_folder / f"stats/{stage}/{role}/{dataset.file_name}.json"
                for stage in ("download", "clean", "bicleaner")
            )
            stats = [read_json(path) for path in paths if path.exists()]
            yield (
                role,
                _public(dataset.key),
                *((f"{stats[0]['input']:,}", f"{stats[-1]['kept']:,}") if stats else ("", "")),
            )


def model_card(config: Config, about: dict[str, Any], scores: Path, checks: list[dict[str, Any]]) -> str:
    experiment = config.experiment
    settings = config.model_dump(
        mode="json", exclude_defaults=True, exclude={"resolved", "output_dir", "mirrors", "study"}
    )
    parts = [
        f"# {experiment.src}-{experiment.trg}: {experiment.name}",
        f"An 8-bit model for the Bergamot engine, of {about['modelStatistics']['parameters'] / 1e6:.1f} million"
        f" parameters and {about['byteSize'] / 1e6:.1f} MB, made with Bergamill {metadata.version('bergamill')}."
        " It knows text like its data, and can be wrong while it reads well. The data's licences may bind it.",
        "## Data",
        table(_data_rows(config)),
        "## Scores",
        "`quantized` is this model, in the real engine. `float/model.npz` is `student-finetuned`.",
        table(list(map(_public, row)) for row in read_rows(scores)),
        "## Release checks, on the dev set",
        table([("result", "check"), *(("passed" if check["passed"] else "MISSED", check["text"]) for check in checks)]),
        "## Config",
        "".join(
            f"    {line}\n"
            for line in yaml.safe_dump(_published(settings), allow_unicode=True, sort_keys=False).splitlines()
        ),
    ]
    return "\n\n".join(parts)
