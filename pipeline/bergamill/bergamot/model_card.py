"""The export's README: what the model is, what it learnt from, how well it does, and how it was made."""

import textwrap
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any, TypedDict

import yaml

from bergamill import paths
from bergamill.bergamot.front_matter import front_matter
from bergamill.config.huggingface import HuggingFaceRecord
from bergamill.config.languages import bcp47
from bergamill.config.layout import Layout
from bergamill.config.parent import ParentRecord
from bergamill.config.public_names import PublicNames, public_license
from bergamill.config.schema import Config
from bergamill.text.atomic import read_json
from bergamill.text.markdown import escape, table
from bergamill.text.streams import Row, read_rows

# It also marks a card that may be published as it is.
NAMES_NOTE = "Local folders are left out, and so are addresses that are not known to be public."
_UPDATE_NOTE = (
    "This is an update of the model under `continuation` in the config below. It also rests on that model's data,"
    " which that model's card lists."
)
_USAGE = """\
With Bergamill installed, in this folder:

    bergamill translate . < text.txt
    bergamill firefox .
    bergamill serve ."""


class CheckResult(TypedDict):
    """What the export reads of one record in release-checks.json."""

    key: str
    # None if the check could not be measured.
    value: float | None
    limit: float
    passed: bool | None
    text: str


def check_status(check: CheckResult) -> str:
    """Return "passed", "MISSED" or "not measured"."""
    if check["value"] is None:
        return "not measured"
    return "passed" if check["passed"] else "MISSED"


def _data_rows(config: Config, names: PublicNames, dataset_stats: list[Path]) -> Iterator[Row]:
    """Yield a header, then the lines that were read and kept of each dataset."""
    yield "role", "dataset", "lines read", "lines kept"
    for role in Layout(config).roles:
        for dataset in config.datasets.of(role):
            stages = ("download", "clean", "bicleaner")
            files = [Path(config.locate(paths.dataset_stats(stage, role, dataset.file_name))) for stage in stages]
            stats = [read_json(file) for file in files if file in dataset_stats and file.exists()]
            if stats:
                yield role, names.of(dataset.key), f"{stats[0]['input']:,}", f"{stats[-1]['kept']:,}"
            else:
                yield role, names.of(dataset.key), "", ""


def _check_rows(checks: list[CheckResult]) -> Iterator[Row]:
    yield "result", "check"
    for check in checks:
        yield check_status(check), check["text"]


def public_row(row: Row, names: PublicNames) -> Row:
    """Return a row of the data's table or of the scores'. Each has the dataset in its second column."""
    first, dataset, *rest = row
    return [first, names.of(dataset), *map(names.in_signature, rest)]


def config_block(settings: dict[str, Any], names: PublicNames) -> str:
    """Return a config's tree as an indented Markdown code block."""
    text = yaml.safe_dump(names.in_settings(settings), allow_unicode=True, sort_keys=False)
    return textwrap.indent(text, "    ")


def _license_paragraph(license_name: str | None) -> str:
    if license_name:
        return f"{escape(public_license(license_name))}. The licences of its data may bind it too."
    return "None is stated (`experiment.license` in the config states one). The licences of its data may bind it."


def _parent_paragraph(config: Config, parent: ParentRecord, names: PublicNames) -> str:
    given = config.continuation.models.parent
    assert given
    license_name = given.license or parent.license
    stated = f"is {public_license(license_name)}" if license_name else "is not known"
    return escape(
        f"Its training started from the weights of {parent.name or names.of(given.url)}, {parent.describe()}."
        f" That model's licence {stated}. That licence, and those of that model's data, may bind this one."
    )


def _teacher_paragraph(config: Config, teacher: HuggingFaceRecord, names: PublicNames) -> str:
    given = config.continuation.models.teacher
    assert given
    tuned = ", fine-tuned on the data below" if given.is_tuned else ""
    return escape(f"This student's teacher was {names.of(given.urls[0])}{tuned}. {teacher.describe_license()}")


def model_card(
    config: Config,
    *,
    parameters: int,
    byte_size: int,
    scores: Path,
    checks: list[CheckResult],
    dataset_stats: list[Path],
    parent: ParentRecord | None = None,
    teacher: HuggingFaceRecord | None = None,
    note: str = "",
) -> str:
    """Return the model card as Markdown."""
    experiment = config.experiment
    names = PublicNames.of_run(config)
    score_rows = [public_row(row, names) for row in read_rows(scores)]
    private_keys = {"resolved", "output_dir", "mirrors", "study"}
    settings = config.model_dump(mode="json", exclude_defaults=True, exclude=private_keys)
    parts = [
        front_matter(config, score_rows),
        f"# {bcp47(experiment.src)} to {bcp47(experiment.trg)}: {experiment.name}",
        f"An 8-bit model for the Bergamot engine, of {parameters / 1e6:.1f} million parameters and"
        f" {byte_size / 1e6:.1f} MB, made with Bergamill {metadata.version('bergamill')}."
        " It knows text like its data, and can be wrong while it reads well.",
        "## Licence",
        _license_paragraph(experiment.license),
        _parent_paragraph(config, parent, names) if parent else "",
        _teacher_paragraph(config, teacher, names) if teacher else "",
        "## Use",
        _USAGE,
        "## Data",
        *([_UPDATE_NOTE] if Layout(config).is_update else []),
        table(_data_rows(config, names, dataset_stats)),
        "## Scores",
        "`quantized` is this model in the real engine, without its shortlist, as Firefox runs it. `quantized-shortlist`"
        " is the same with the shortlist. `float/model.npz` is `student-finetuned`.",
        names.in_text(Layout(config).reference_note),
        note,
        table(score_rows),
        "## Release checks, on the dev set",
        table(_check_rows(checks)),
        "## Config",
        NAMES_NOTE,
        config_block(settings, names),
    ]
    if config.resolved.is_reverse:
        parts.append("These settings are derived from those of the run's first direction, whose card has the config.")
    return "\n\n".join(filter(None, parts))
