"""Run Firefox with exports in its translation panel, until the user closes it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from bergamill.errors import UserError
from bergamill.serving.export_folder import Export
from bergamill.serving.firefox.models import add_models, check_export, stage_models
from bergamill.serving.firefox.process import find_firefox, start_firefox
from bergamill.serving.firefox.profile import check_arguments, prepare_profile


def run_firefox(exports: Sequence[Export], *, binary: str | None, profile: Path, arguments: Sequence[str]) -> None:
    """Check everything, start Firefox, add the models, print how to choose them, and wait for Firefox to end."""
    check_arguments(arguments)
    for export in exports:
        check_export(export)
    binary = find_firefox(binary)
    prepare_profile(profile)

    with start_firefox(binary, profile, arguments) as firefox:
        # The files are staged in the profile, since a sandboxed Firefox can read little else.
        with firefox.session() as client, tempfile.TemporaryDirectory(dir=profile) as staging:
            choices = add_models(client, stage_models(exports, Path(staging)))

        print(f"Firefox is running with a profile of its own, {profile}.")
        print('Open a page, and choose "Translate Page" in the menu.')
        for export, choice in zip(exports, choices, strict=True):
            print(f'  {export.folder}: translate from "{choice.source}" to "{choice.target}"')
        print("Ready. Close Firefox, or press Ctrl-C, to stop.", flush=True)
        status = firefox.process.wait()
    if status > 0:
        raise UserError(f"Firefox ended with status {status}. Its messages are in {firefox.log}.")
