"""The pipeline's steps. Each module declares those of one stage, under the names that their rules have.

Importing a step is quick, because it names its function and does not import it.
"""

import importlib
import pkgutil
from functools import cache
from typing import Any

from bergamill.steps.common.declaration import Step


@cache
def all_steps() -> dict[str, Step[Any]]:
    """Return every step by its name."""
    stages = [module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg]
    values = [value for stage in stages for value in vars(importlib.import_module(f"{__name__}.{stage}")).values()]
    return {value.name: value for value in values if isinstance(value, Step)}


def load_step(name: str) -> Step[Any]:
    return all_steps()[name]
