"""The resolved configs that a run folder keeps. Jobs read one of these, and never the user's file."""

from pathlib import Path

from bergamill import migration, paths
from bergamill.config.defaults import preset_with_defaults
from bergamill.config.overlap import OverlapRecord
from bergamill.config.presets import Tree
from bergamill.config.schema import FORMAT, Config
from bergamill.errors import UserError
from bergamill.text.atomic import read_json, write_json
from bergamill.text.hashing import digest


def folder_format(run_folder: Path) -> int:
    """Return the format version of a run folder. One that holds no run yet gets the present format."""
    record = run_folder / paths.FORMAT
    if not record.exists():
        return FORMAT
    found = read_json(record)["format"]
    if found > FORMAT:
        raise UserError(f"{run_folder} has format {found}, and this release knows {FORMAT}. Upgrade Bergamill.")
    return found


def update_format_record(run_folder: Path, **changes: str) -> None:
    record = run_folder / paths.FORMAT
    write_json(record, (read_json(record) if record.exists() else {}) | changes | {"format": FORMAT})


def snapshot_path(config: Config) -> Path:
    """Return a path that is named by the config's content, so that no later edit reaches a queued job."""
    return Path(paths.snapshot(digest(config.model_dump(mode="json"))))


def write_snapshot(config: Config) -> None:
    """Store the config as the run's latest, and with it today's preset, if that is what filled it in."""
    folder = config.run_folder
    _inherit_counts(config)
    snapshot = snapshot_path(config)
    write_json(folder / snapshot, config.model_dump(mode="json"))
    if not config.resolved.has_stored_preset:
        preset = config.experiment.preset
        write_json(folder / paths.stored_preset(preset), preset_with_defaults(preset))
    update_format_record(folder, latest=snapshot.name)


def is_settled(run_folder: Path) -> bool:
    """Tell whether the run has begun its vocabulary or its translation, and so keeps what was chosen for it."""
    # With no parallel text, the vocabulary comes after the translation, which may have been paid for.
    signs = ("vocab/*.spm", paths.record("vocab/*"), paths.record("shards/mono-src/*"), paths.corpus("distilled"))
    return any(any(run_folder.glob(pattern)) for pattern in (*signs, paths.shard("*", "mono-src", "*")))


def read_stored_preset(config: Config) -> Tree | None:
    """Return the preset and the defaults with which the run settled."""
    stored = config.run_folder / paths.stored_preset(config.experiment.preset)
    return migration.upgrade_preset(read_json(stored)) if stored.exists() and is_settled(config.run_folder) else None


def starting_folder(config: Config) -> Path:
    """Return the folder whose history the run continues. For a variant that has not begun, that is its base's."""
    for folder in (config.run_folder, *config.resolved.bases):
        if (folder / paths.FORMAT).exists():
            return folder
    return config.run_folder


def _inherit_counts(config: Config) -> None:
    """Give a variant that begins the counts that are part of its base's provenance: of forced jobs, and of merges."""
    base = starting_folder(config)
    if base == config.run_folder:
        return
    overlaps = str(OverlapRecord.path_beside(Path(paths.corpus("*"))))
    for pattern in (paths.FORCED_COUNTS, overlaps, paths.in_reverse(overlaps)):
        for file in base.glob(pattern):
            write_json(config.run_folder / file.relative_to(base), read_json(file))


def read_snapshot(path: Path) -> Config:
    """Read a snapshot as the config of the run in whose folder it lies, wherever that was when it was written."""
    config = Config.model_validate(migration.upgrade_snapshot(read_json(path)))
    run_folder = path.absolute().parents[1]
    if run_folder == config.run_folder:
        return config
    return config.with_resolved(moved_to=run_folder)


def latest_snapshot_path(run_folder: Path) -> Path | None:
    record = run_folder / paths.FORMAT
    if not record.exists():
        return None
    folder_format(run_folder)
    return run_folder / paths.CONFIG / read_json(record)["latest"]


def read_latest_snapshot(run_folder: Path) -> Config | None:
    path = latest_snapshot_path(run_folder)
    return read_snapshot(path) if path else None


def read_all_snapshots(run_folder: Path) -> list[Config]:
    """Return every config that the folder has been run with, the latest first."""
    latest = latest_snapshot_path(run_folder)
    if latest is None:
        return []
    others = [path for path in sorted(run_folder.glob(paths.snapshot("*"))) if path != latest]
    return [read_snapshot(path) for path in (latest, *others)]
