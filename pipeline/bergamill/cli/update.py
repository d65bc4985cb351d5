"""`bergamill update`."""

import argparse
import sys
from pathlib import Path

import yaml

from bergamill import paths
from bergamill.cli.dataset_argument import reading_options
from bergamill.cli.options import config_as_last_run
from bergamill.cli.own_files import config_folder, dataset_keys, written_path
from bergamill.config.data_options import DatasetOptions
from bergamill.config.datasets import Places
from bergamill.config.directions import reverse_of
from bergamill.config.presets import Tree
from bergamill.config.schema import Config
from bergamill.config.settings import ImportSettings
from bergamill.config.update import file_of, inherited_sets, old_corpora, plan_schedule, update_config
from bergamill.errors import UserError
from bergamill.steps.common.datasets import language_pair
from bergamill.text.streams import Row, read_rows
from bergamill.text.tally import Tally

_HEADING = "# An update: a run's export learns the corrections, mixed with its old text. See docs/continuing.md.\n"
_SAMPLED_CORRECTIONS = 50
# A sheet often has the machine's translation beside the corrected one.
_SUSPICIOUS_SHARE = 0.9
_LEAST_FOR_SUSPICION = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", type=Path, metavar="RUN", help="a finished run's config or folder")
    parser.add_argument(
        "--with",
        dest="files",
        nargs="+",
        action="extend",
        required=True,
        metavar="FILE",
        help="sources with their corrected translations. For one source, the last translation counts",
    )
    parser.add_argument("--name", required=True, help="the new run's name")
    parser.add_argument("--reverse", action="store_true", help="update export-reverse/ of a run with both directions")
    parser.add_argument(
        "--set", dest="settings", action="append", default=[], metavar="'KEY: VALUE'", help="as under dataset-options"
    )


def run(*, base: Path, files: list[str], name: str, reverse: bool, settings: list[str]) -> int:
    """Print the config of a run that teaches RUN's export your corrections."""
    from bergamill.bergamot.engine import ExportFiles, content
    from bergamill.data.corrections import latest_of_each_source
    from bergamill.vocab.pieces import Vocab

    whole_run = config_as_last_run(base)
    config = _direction(whole_run, reverse)
    _check_base(config, name)
    export = file_of(config, paths.EXPORT)
    places = Places(config_folder(), {})
    languages = config.languages("train")
    reading = reading_options(DatasetOptions(), settings)
    given = [Path(file if Path(file).exists() else file.removeprefix("file_")) for file in files]
    keys = dataset_keys(given, languages, places.folder)
    new = []
    for key in keys:
        dataset = ImportSettings(key=key, pair=language_pair(config), languages=languages, reading=reading)
        new += _read_corrections(dataset, places, export)
    corrections = latest_of_each_source([*read_rows(*inherited_sets(config)["corrections"]), *new], Tally())

    vocabs = [Vocab(content(path)) for path in ExportFiles.find(export).vocabs]
    sides = [vocab.encode([pair[side] for pair in corrections]) for side, vocab in enumerate(vocabs)]
    lengths = [max(len(src), len(trg)) for src, trg in zip(*sides, strict=True)]
    schedule = plan_schedule(sum(lengths), config.marian_args.training_student)
    options = dict.fromkeys(keys, reading.model_dump(mode="json", exclude_defaults=True))
    tree = update_config(config, name, options, schedule, max(lengths), lambda path: written_path(path, places.folder))
    print(_HEADING + _as_yaml(tree | _output_dir(whole_run)), end="")
    print(
        f"The update of {'-'.join(languages)} makes {schedule.updates:,} updates, in which it sees each of"
        f" {len(corrections):,} correction(s) about {schedule.passes:.0f} times. Save the config, and start it with"
        " `bergamill run`.",
        file=sys.stderr,
    )
    return 0


def _direction(base: Config, reverse: bool) -> Config:
    if reverse and not base.experiment.both_directions:
        raise UserError(f"{base.run_folder} has one direction only. Leave out --reverse.")
    return reverse_of(base) if reverse else base


def _check_base(base: Config, name: str) -> None:
    folder = base.run_folder
    if name in (base.experiment.name, folder.name):
        raise UserError(f"--name is {name}, as the run that is updated is called. Give the update another name.")
    if not file_of(base, paths.EXPORT_METADATA).exists():
        raise UserError(f"{folder} has no export yet. Finish it with `bergamill run`.")
    sets = [path for files in inherited_sets(base).values() for path in files]
    for path in [*sets, *old_corpora(base)]:
        if not path.exists():
            raise UserError(f"{path} is gone, and the update needs it. {_how_to_restore(path, base)}")


def _how_to_restore(path: Path, base: Config) -> str:
    if base.resolved.is_reverse:
        # No target stands for the reverse direction's corpora.
        return "Put a copy back."
    target = "cefilter" if path == base.run_folder / paths.corpus("student") else "merge"
    return f"Put a copy back, or have the run make it again: bergamill run CONFIG --until {target}"


def _read_corrections(settings: ImportSettings, places: Places, export: Path) -> list[Row]:
    """Return a file's pairs, having shown on standard error how it is read."""
    from bergamill.data.cleaning.identification import SAMPLE_ROWS, wrong_language
    from bergamill.data.importing import import_rows
    from bergamill.data.inspection import describe_inspection, inspect_dataset
    from bergamill.text.sampling import reservoir
    from bergamill.text.tally import KEPT

    print(describe_inspection("corrections", inspect_dataset(settings, places)), file=sys.stderr)
    tally = Tally()
    pairs = list(import_rows(settings, places, tally))
    if dropped := [f"{count} {reason}" for reason, count in tally.counts.items() if reason != KEPT and count]:
        print(f"  left out: {', '.join(dropped)}", file=sys.stderr)
    if fault := wrong_language(reservoir(pairs, SAMPLE_ROWS, seed=0), settings.languages):
        raise UserError(f"{settings.key}: {fault.description}")
    if _is_machine_translation(reservoir(pairs, _SAMPLED_CORRECTIONS, seed=0), export):
        print(
            "  The model gives nearly all of these translations already. If the corrections are in another column,"
            " name it: --set 'columns: [1, 3]'.",
            file=sys.stderr,
        )
    return pairs


def _is_machine_translation(sample: list[Row], export: Path) -> bool:
    from bergamill.bergamot.engine import Engine

    engine = Engine.from_export(export, use_shortlist=False)
    same = sum(engine.translate(src) == trg for src, trg in sample)
    return same >= max(_LEAST_FOR_SUSPICION, _SUSPICIOUS_SHARE * len(sample))


def _output_dir(base: Config) -> Tree:
    """Return the key that puts the update beside its base, unless that is the default."""
    pair_folder = base.run_folder.parent
    is_in_place = pair_folder.name == "-".join(base.languages("train"))
    if not is_in_place or pair_folder.parent == Path("results").absolute():
        return {}
    return {"output-dir": str(pair_folder.parent)}


class _Dumper(yaml.SafeDumper):
    """Writes a repeated value out again, so that the user can edit one place without the other."""

    def ignore_aliases(self, data: object) -> bool:
        return True


def _as_yaml(tree: Tree) -> str:
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)
