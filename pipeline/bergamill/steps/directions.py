"""The steps that give the reverse direction its view of the shared text."""

from bergamill.config.datasets import HELD_OUT
from bergamill.config.schema import Config
from bergamill.config.settings import SwapTestSettings
from bergamill.steps.common.datasets import find_dataset, import_settings
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.keys import DatasetKey, DatasetNameKey, JobKey

SWAP_CORPUS = Step(
    name="swap_corpus", target="merge", key=JobKey, function="bergamill.data.swapping:swap", must_reproduce=True
)


SWAP_DATASET = Step(name="swap_dataset", target="merge", key=DatasetNameKey, function="bergamill.data.swapping:swap")


def _swap_test_set_settings(config: Config, key: DatasetKey) -> SwapTestSettings:
    if key.dataset == HELD_OUT or not find_dataset(config, key.role, key.dataset).modifier:
        return SwapTestSettings()
    return SwapTestSettings(augmented=import_settings(config, key))


SWAP_TEST_SET = Step(
    name="swap_test_set",
    target="merge",
    key=DatasetKey,
    function="bergamill.data.swapping:swap_test_set",
    settings=_swap_test_set_settings,
)


SWAP_LINKS = Step(name="swap_links", target="align", key=JobKey, function="bergamill.align.swapping:run")
