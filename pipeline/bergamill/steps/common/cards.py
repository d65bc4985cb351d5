"""What the machine check has found out about a run's GPUs."""

from pathlib import Path

from bergamill import paths
from bergamill.config.schema import Config
from bergamill.config.snapshots import starting_folder
from bergamill.text.atomic import read_json
from bergamill.toolchain.speed import Card, Machine


def _record(config: Config) -> Path | None:
    files = (folder / paths.tool("machine") for folder in (config.run_folder, starting_folder(config)))
    return next(filter(Path.exists, files), None)


def awaits_machine_check(config: Config) -> bool:
    return _record(config) is None


def with_measured_card(machine: Machine, config: Config) -> Machine:
    record = _record(config)
    card = read_json(record).get("card") if record else None
    return machine._replace(card=Card(**card)) if card else machine
