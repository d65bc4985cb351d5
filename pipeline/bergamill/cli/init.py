"""`bergamill init`."""

import argparse
import json
import re
import sys
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import get_args

from pydantic import ValidationError

from bergamill.cli.options import parse_language_pair
from bergamill.cli.own_files import config_folder, dataset_keys, written_path
from bergamill.cli.public_data import PublicData, find_public_data
from bergamill.config.datasets import Places, is_address
from bergamill.config.error_messages import explain
from bergamill.config.local_files import local_files
from bergamill.config.schema import ROLES, Datasets, Preset, Role
from bergamill.config.settings import ImportSettings, Languages, ParentSettings
from bergamill.data.finding.corpus import Corpus
from bergamill.data.finding.firefox_models import LICENSE, FirefoxModel
from bergamill.errors import UserError
from bergamill.text.durations import parse_duration

_DEFAULT_BUDGET = "1h"
_EXAMPLE_DATASET = "file_corpus.tsv            # TSV, CSV, Excel, TMX, XLIFF, gettext, JSON Lines or Parquet"
_OTHER_EXAMPLES = [
    "file_books.[LANG].txt    # or a file for each language",
    "file_manual.[LANG].pdf   # or documents, or a folder of them: HTML, EPUB, PDF, DOCX, ODT, Markdown, USFM",
    "opus_Tatoeba/v2023-04-12  # `bergamill init SRC TRG --find` lists public corpora",
]
_FILE_OPTIONS = {
    "--train": "parallel text to learn from. Files or folders whose names differ only in the language are one dataset",
    "--dev": "parallel text by which the best model is chosen; without it, some is held out of --train",
    "--test": "parallel text for the final scores; without it, some is held out of --train",
    "--mono-src": "text in the source language, which the teacher translates for the student",
    "--mono-trg": "text in the target language, which is back-translated for the teacher",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("src", metavar="SRC", help="the source language's code, such as en")
    parser.add_argument("trg", metavar="TRG", help="the target language's code")
    for option, meaning in _FILE_OPTIONS.items():
        parser.add_argument(option, type=Path, nargs="+", action="extend", default=[], metavar="FILE", help=meaning)
    parser.add_argument("--parent", metavar="EXPORT", help="a model of another language pair to start from")
    parser.add_argument("--find", action="store_true", help="choose among the pair's public corpora and test sets")
    parser.add_argument(
        "--mirror",
        action="append",
        default=[],
        metavar="PREFIX=PLACE",
        help="a folder or a server that has the files of the addresses that start with PREFIX",
    )
    parser.add_argument("--preset", choices=get_args(Preset), help="a fixed recipe, in the place of a time budget")
    parser.add_argument(
        "--time-budget",
        metavar="TIME",
        help=f"wall time for the whole run, such as 8h or 45m; {_DEFAULT_BUDGET} unless a preset is named",
    )


def run(
    *,
    src: str,
    trg: str,
    find: bool,
    train: list[Path],
    dev: list[Path],
    test: list[Path],
    mono_src: list[Path],
    mono_trg: list[Path],
    preset: str | None,
    time_budget: str | None,
    mirror: list[str],
    parent: str | None = None,
) -> int:
    """Print a commented config, and show how your files are read."""
    pair = parse_language_pair(src, trg)
    if preset is None:
        preset = "laptop"
        time_budget = time_budget or _DEFAULT_BUDGET
    try:
        budget_seconds = parse_duration(time_budget) if time_budget else None
    except ValueError as error:
        raise UserError(f"--time-budget: {error}") from error
    places = Places(config_folder(), dict(map(_parse_mirror, mirror)))
    paths = dict(zip(ROLES, (train, dev, test, mono_src, mono_trg), strict=True))
    own = {role: dataset_keys(paths[role], _languages(pair, role), places.folder) for role in ROLES}
    _check_datasets(own, pair, places)
    if parent:
        parent = _checked_parent(parent, places)
    public = find_public_data(pair, preset, budget_seconds, places, bool(train)) if find else PublicData()
    # Even with a file that is refused, since the remedy is often a setting in the config.
    print(config_text(pair, preset, own, public, time_budget, places.mirrors, parent), end="", flush=True)
    if any(own.values()):
        _show_how_files_are_read(own, pair, places)
    return 0


def _parse_mirror(text: str) -> tuple[str, str]:
    prefix, _, place = text.partition("=")
    if not (is_address(prefix) and place):
        raise UserError(f"--mirror is {text!r}. Write it like https://object.pouta.csc.fi/=/data/opus")
    return prefix, place if is_address(place) else str(Path(place).expanduser().absolute())


def _checked_parent(location: str, places: Places) -> str:
    """Return the parent as the config is to write it, having read one that is on this machine."""
    if is_address(location):
        return location
    # The readers are slow to import.
    from bergamill.pretrained.parent import load_parent

    path = Path(location).expanduser()
    if not path.exists():
        raise UserError(f"--parent: {location} is not there. Name an export, a run's folder, or an address.")
    written = written_path(path, places.folder)
    record = load_parent(ParentSettings(url=written), places).record
    print(f"parent: {written}\n  {record.describe()}", file=sys.stderr)
    return written


def _languages(pair: Languages, role: Role) -> tuple[str, ...]:
    return {"mono-src": (pair.src,), "mono-trg": (pair.trg,)}.get(role, (pair.src, pair.trg))


def _check_datasets(keys: dict[Role, list[str]], pair: Languages, places: Places) -> None:
    """Refuse a file that is missing, or that is both trained and tested on."""
    try:
        datasets = Datasets.model_validate(keys)
    except ValidationError as error:
        raise UserError("\n".join(explain(error, Datasets))) from error
    for role in ROLES:
        for dataset in datasets.of(role):
            local_files(dataset, _languages(pair, role), places)


def _show_how_files_are_read(keys: dict[Role, list[str]], pair: Languages, places: Places) -> None:
    """Describe each dataset on standard error, and raise one UserError for all that cannot be read."""
    from bergamill.data.inspection import describe_inspection, inspect_dataset

    refusals = []
    for role in ROLES:
        for key in keys[role]:
            settings = ImportSettings(key=key, pair=pair, languages=_languages(pair, role))
            try:
                print(describe_inspection(role, inspect_dataset(settings, places)), file=sys.stderr)
            except UserError as error:
                refusals.append(str(error))
    if refusals:
        advice = "The config is written all the same. Mend the file or the config, and check with `bergamill plan`."
        raise UserError("\n".join([*refusals, advice]))


def _yaml_scalar(text: str) -> str:
    # Other YAML readers take a bare `no` for false.
    is_plain = re.fullmatch(r"\w[\w./=\[\]-]*", text) and text not in ("no", "on", "off", "yes")
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _yaml_list(items: list[str], commented_out: list[str]) -> str:
    """Return what follows a list's key and colon."""
    lines = [f"\n    - {item}" for item in items] or [" []"]
    lines += [f"\n    # - {item}" for item in commented_out]
    return "".join(lines)


def _corpus_item(corpus: Corpus) -> str:
    return f"{_yaml_scalar(corpus.key):<48}  # {corpus.describe()}"


def _train_list(own: list[str], public: PublicData) -> str:
    items = [*own, *map(_corpus_item, public.chosen)]
    if not items:
        return _yaml_list([_EXAMPLE_DATASET], _OTHER_EXAMPLES)
    return _yaml_list(items, [_corpus_item(corpus) for corpus in public.corpora if corpus.left_out])


def _dataset_options(public: PublicData) -> str:
    """Return the first lines of `dataset-options`, which is a comment unless a corpus is sampled."""
    sampled = [corpus for corpus in public.chosen if corpus.sample]
    lines = [f"  {_yaml_scalar(corpus.key)}: {{max-sentences: {corpus.sample}}}" for corpus in sampled]
    return "\n".join(["dataset-options:", *lines]) if lines else "# dataset-options:"


def _mirrors(mirrors: dict[str, str]) -> str:
    lines = [f"  {_yaml_scalar(prefix)}: {_yaml_scalar(place)}\n" for prefix, place in mirrors.items()]
    return "".join(["mirrors:\n", *lines, "\n"]) if lines else ""


def _continuation(parent: str | None, offered: FirefoxModel | None) -> str:
    heading = "# With few pairs, a model learns more if it starts from one of another pair: see docs/low-resource.md."
    lines = ["continuation:", "  models:", "    parent:"]
    if parent:
        return "\n".join([heading, *lines, f"      url: {_yaml_scalar(parent)}"])
    if offered:
        heading += f"\n# This is Firefox's {offered.architecture} model from {offered.src} to {offered.trg}."
        vocabs = ", ".join(map(_yaml_scalar, offered.vocabs))
        lines += [f"      url: {_yaml_scalar(offered.url)}", f"      vocabs: [{vocabs}]", f"      license: {LICENSE}"]
    else:
        lines.append("      url: results/en-de/first/export")
    return "\n".join([heading, *(f"# {line}" for line in lines)])


def config_text(
    pair: Languages,
    preset: str,
    own: dict[Role, list[str]],
    public: PublicData,
    time_budget: str | None,
    mirrors: dict[str, str],
    parent: str | None,
) -> str:
    """Return the template, filled in with the user's datasets and the public ones. Unused ones are comments."""
    items = {role: list(map(_yaml_scalar, keys)) for role, keys in own.items()}
    if public.has_flores:
        items["devtest"] = items["devtest"] or ["flores_dev"]
        items["test"].append("flores_devtest")
    template = Template(files(__package__).joinpath("config_template.yml").read_text())
    return template.substitute(
        src=_yaml_scalar(pair.src),
        trg=_yaml_scalar(pair.trg),
        preset=preset,
        time_budget=f"time-budget: {_yaml_scalar(time_budget)}" if time_budget else "# time-budget: 8h",
        train=_train_list(items["train"], public),
        devtest=_yaml_list(items["devtest"], []),
        test=_yaml_list(items["test"], list(map(_yaml_scalar, public.other_tests))),
        mono_src=_yaml_list(items["mono-src"], []),
        mono_trg=_yaml_list(items["mono-trg"], []),
        dataset_options=_dataset_options(public),
        continuation=_continuation(parent, public.parent),
        mirrors=_mirrors(mirrors),
    )
