# Load the config, and enter the run folder.

import os
import sys
from pathlib import Path

from bergamill.cli.jobs import CONFIG_VARIABLE, PLANNING_VARIABLE, REFUSAL_END
from bergamill.config.loading import load_config, read_snapshot, snapshot_path
from bergamill.errors import ERROR_PREFIX, NOTICE_PREFIX, UserError
from bergamill.locations import cache_folder
from bergamill.runs import ownership

SWITCHES = ("retrain", "allow-cpu")
LOOKING_OPTIONS = (
    "--dag",
    "--rulegraph",
    "--filegraph",
    "--d3dag",
    "--list",
    "--summary",
    "--detailed",
    "--lint",
    "--report",
)


def refuse(message):
    print(ERROR_PREFIX + message, end=REFUSAL_END, file=sys.stderr)
    sys.exit(1)


def switched_on(name):
    return str(workflow.config_settings.config.get(name)).lower() in ("true", "yes", "1")


def only_looks():
    """The workflow is parsed before Snakemake tells it what it is parsed for."""
    asked = {argument.partition("=")[0] for argument in sys.argv}
    return workflow.output_settings.dryrun or any(each.startswith(LOOKING_OPTIONS) for each in asked)


def load():
    files = list(workflow.config_settings.configfiles)
    if not workflow.is_main_process:
        return read_snapshot(Path(files[-1])), None
    files = [*filter(None, [os.environ.get(CONFIG_VARIABLE)]), *files]
    if not files:
        refuse("No config was given. Add --configfile CONFIG; `bergamill init SRC TRG` writes one.")
    if workflow.overwrite_workdir:
        refuse("--directory cannot place the run folder. Set output-dir in the config.")
    overrides = {key: value for key, value in workflow.config_settings.config.items() if key not in SWITCHES}
    try:
        loaded = load_config([Path(file) for file in files], overrides)
        if loaded.resolved.ignored:
            print(f"{NOTICE_PREFIX}These are ignored: {'; '.join(loaded.resolved.ignored)}.", file=sys.stderr)
        return loaded, None if only_looks() else ownership.take(loaded.run_folder)
    except UserError as error:
        refuse(str(error))


resolved, lock = load()
SNAPSHOT = snapshot_path(resolved)
# A cluster job parses the workflow again, and must find the snapshot and not the user's file.
workflow.config_settings.configfiles = [resolved.run_folder / SNAPSHOT]
# Planning leaves no folder behind.
FOLDER = resolved.run_folder if resolved.run_folder.exists() else os.environ.get(PLANNING_VARIABLE, resolved.run_folder)
# All runs share one conda environment, if they use one.
workflow.deployment_settings.conda_prefix = workflow.deployment_settings.conda_prefix or cache_folder() / "conda"


workdir: FOLDER
