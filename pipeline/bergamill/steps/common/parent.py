"""What can be told of a run's parent before the run has trained anything."""

from bergamill import paths
from bergamill.config.datasets import is_address
from bergamill.config.parent import ParentRecord
from bergamill.config.schema import Config
from bergamill.config.settings import ParentSettings
from bergamill.config.snapshots import starting_folder
from bergamill.steps.common.datasets import content_hashes


def parent_settings(config: Config) -> ParentSettings:
    parent = config.continuation.models.parent
    assert parent
    content = content_hashes(config, parent.url, *parent.vocabs)
    return ParentSettings(url=parent.url, vocabs=parent.vocabs, content=content)


def known_parent(config: Config) -> ParentRecord | None:
    """Return the parent's record, unless there is no parent, or it is on a server and has yet to be fetched."""
    parent = config.continuation.models.parent
    if parent is None:
        return None
    if is_address(parent.url):
        folders = (run / paths.PARENT for run in (config.run_folder, starting_folder(config)))
        records = (ParentRecord.read(folder) for folder in folders if folder.exists())
        return next((record for record in records if record.url == parent.url), None)
    # The readers are slow to import.
    from bergamill.pretrained.parent import load_parent

    return load_parent(parent_settings(config), config.places).record
