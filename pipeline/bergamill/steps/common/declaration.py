"""What a step declares about itself."""

import copy
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_args

from bergamill import paths
from bergamill.config.layout import Layout
from bergamill.config.schema import Config, ShardedStage
from bergamill.config.settings import Settings
from bergamill.steps.common.estimates import Work
from bergamill.steps.common.keys import JobKey
from bergamill.steps.common.resources import Resources

Target = Literal[
    "toolchain", "download", "analyze", "clean", "bicleaner", "merge", "vocab", "backward", "backtranslate",
    "align", "parent", "teacher", "translate", "cefilter", "shortlist", "student", "finetune", "quantize",
    "evaluate", "export", "report", "study",
]  # fmt: skip
TARGETS: tuple[Target, ...] = get_args(Target)
# The targets that use a GPU where the profile gives one.
GPU_TARGETS: tuple[Target, ...] = (
    "bicleaner", "backward", "backtranslate", "parent", "teacher", "translate", "cefilter", "student", "finetune",
    "evaluate", "study",
)  # fmt: skip
Key = TypeVar("Key", bound=JobKey)
Values = dict[str, Any]


class SettingsByKind(NamedTuple):
    """A job's settings as JSON values, without those that only share out the work."""

    # All that can change the result, with the step's version.
    everything: Values
    # The same without those that only decide when training stops.
    without_stopping: Values


@dataclass(frozen=True, kw_only=True)
class Step(Generic[Key]):
    # Also the name of its rule, its log folder and its line in `status`.
    name: str
    # The public target that it belongs to.
    target: Target
    key: type[Key]
    # A function, or "module:function" for one that is slow to import. Its keyword arguments are the files that the
    # rule names, and whichever it wants of settings, config, places, threads, gpus, deadline and allowance.
    function: Callable[..., None] | str
    # A second such function, which one process calls once the first has ended on all GPUs.
    afterwards: str | None = None
    settings: Callable[[Config, Key], Settings] | None = None
    resources: Resources | Callable[[Config], Resources] = field(default_factory=Resources)
    # Raise it when old results are wrong. The step then runs again, or if it `is_sealed`, `plan` names their fault.
    version: int = 1
    old_fault: str = ""

    # A setting decides the result unless it is listed below, by its dotted path.
    # These decide when training stops, so a change carries on from the checkpoint.
    stopping_settings: Sequence[str] = ()
    # These decide only how the work is shared out, so a change outdates nothing.
    sharing_settings: Sequence[str] = ()
    # These name files of the user's. A local one counts by its content, and not by its place.
    location_settings: Sequence[str] = ()

    # The stage whose shards this step's outputs are. They are of no use once the stage has another number of shards.
    shards_of: ShardedStage | None = None
    # Outputs of such a step that do not depend on that number.
    unsharded_outputs: Sequence[str] = ()
    # The step that makes the other shards of the same result.
    same_result_as: str | None = None
    # Models were trained on or kept apart from its output, so making it again must give the very same content.
    must_reproduce: bool = False
    # It saves before its job's time is up, and carries on in another job.
    saves_checkpoints: bool = False
    # Its `model` output takes so long that it is never replaced without consent.
    trains_model: bool = False
    # Tells whether results that are no outputs of its rule are still there.
    has_other_results: Callable[[Config], bool] = lambda _: True
    # What all its jobs have to do, roughly, for the time that `plan` and `run` foretell. It is nothing in a run that
    # lacks the step.
    work: Callable[[Config], Work] = lambda _: Work()

    @property
    def is_sealed(self) -> bool:
        """Tell whether its finished results stand in later releases. Scores, checks and the report do not."""
        return self.target not in ("evaluate", "report") and self.name != "check_release"

    def load_function(self) -> Callable[..., None]:
        return pkgutil.resolve_name(self.function) if isinstance(self.function, str) else self.function

    def resources_for(self, config: Config) -> Resources:
        return self.resources if isinstance(self.resources, Resources) else self.resources(config)

    def shard_count(self, config: Config) -> int | None:
        return Layout(config).shard_count(self.shards_of) if self.shards_of else None

    def job_name(self, key: Key) -> str:
        return f"{self.name}/{key.label}".rstrip("/")

    def result_name(self, key: Key) -> str:
        """Return the name of what the job makes, which all shards of one corpus share."""
        return f"{self.same_result_as or self.name}/{key.label_without_shard}".rstrip("/")

    def log(self, key: Key) -> str:
        return paths.log(self.name, key.label or self.name)

    def benchmark(self, key: Key) -> str:
        return paths.benchmark(self.name, key.label or self.name)

    def recorded_settings(self, config: Config, key: Key) -> Values:
        """Return the job's settings as JSON values, with the step's version."""
        values = self.settings(config, key).recorded() if self.settings else {}
        return {"version": self.version, **values}

    def split_settings(self, recorded: Values, config: Config) -> SettingsByKind:
        everything = copy.deepcopy(recorded)
        for section, name in _find_settings(everything, self.sharing_settings):
            del section[name]
        for section, name in _find_settings(everything, self.location_settings):
            section[name] = _by_content(section[name], config.resolved.content)
        without_stopping = copy.deepcopy(everything)
        for section, name in _find_settings(without_stopping, self.stopping_settings):
            del section[name]
        return SettingsByKind(everything, without_stopping)


def _find_settings(values: Values, dotted_paths: Sequence[str]) -> Iterator[tuple[Values, str]]:
    """Yield the section and the name of each setting that is there. A path leads through every item of a list."""
    for dotted_path in dotted_paths:
        name, _, rest = dotted_path.partition(".")
        if name not in values:
            continue
        if not rest:
            yield values, name
            continue
        sections = values[name] if isinstance(values[name], list) else [values[name]]
        for section in sections:
            yield from _find_settings(section, [rest])


def _by_content(locations: Any, hashes: dict[str, str]) -> Any:
    """Replace each local path with a word that a move does not change. The `content` setting has the hashes."""
    if isinstance(locations, list):
        return [_by_content(location, hashes) for location in locations]
    return "a local file" if locations in hashes else locations
