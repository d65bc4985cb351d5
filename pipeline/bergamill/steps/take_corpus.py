"""Bring a corpus that the run is given into its folder."""

from bergamill.config.schema import Config
from bergamill.config.settings import GivenFilesSettings
from bergamill.steps.common.datasets import given_files_settings
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.keys import CorpusKey


def settings(config: Config, key: CorpusKey) -> GivenFilesSettings:
    given = config.continuation.corpus(key.corpus)
    assert given
    return given_files_settings(config, given.src, given.trg)


STEP = Step(
    name="take_corpus",
    target="download",
    key=CorpusKey,
    function="bergamill.pretrained.importing:corpus",
    settings=settings,
    location_settings=("locations",),
)
