"""The steps that bring in a parent, and fit it to the run's vocabulary."""

from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.estimates import Work
from bergamill.steps.common.keys import JobKey
from bergamill.steps.common.parent import parent_settings
from bergamill.steps.common.resources import one_model_resources

TAKE_PARENT = Step(
    name="take_parent",
    target="download",
    key=JobKey,
    function="bergamill.pretrained.parent:take",
    settings=lambda config, _: parent_settings(config),
    location_settings=("url", "vocabs"),
    resources=one_model_resources,
)


def _adapt_parent_work(config: Config) -> Work:
    return Work(core_seconds=5 if config.continuation.models.parent or Layout(config).trains_parent else 0)


ADAPT_PARENT = Step(
    name="adapt_parent",
    target="student",
    key=JobKey,
    function="bergamill.pretrained.adaptation:run",
    resources=one_model_resources,
    work=_adapt_parent_work,
)
