"""The steps that link words, for guided alignment and for the shortlist."""

from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.config.settings import AlignSettings
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.estimates import Work, alignment_core_seconds
from bergamill.steps.common.keys import CorpusKey, CorpusShardKey, JobKey
from bergamill.steps.common.models import ALIGNMENT_SHARING, align_settings
from bergamill.steps.common.resources import Amount, Resources, alignment_resources
from bergamill.steps.common.sizes import estimate_lines, relative_length, student_lines


def _align_first_shard_settings(config: Config, _: CorpusKey) -> AlignSettings:
    return align_settings(config, shard=1)


def _align_first_shard_work(config: Config) -> Work:
    return Work(core_seconds=alignment_core_seconds(config, estimate_lines(config, "train")))


ALIGN_FIRST_SHARD = Step(
    name="align_first_shard",
    target="align",
    key=CorpusKey,
    function="bergamill.align.corpus:run",
    settings=_align_first_shard_settings,
    sharing_settings=ALIGNMENT_SHARING,
    resources=alignment_resources,
    shards_of="alignment",
    unsharded_outputs=("new_priors",),
    same_result_as="align_shard",
    work=_align_first_shard_work,
)


def _align_shard_settings(config: Config, key: CorpusShardKey) -> AlignSettings:
    return align_settings(config, key.shard)


def _align_shard_work(config: Config) -> Work:
    backtranslated = estimate_lines(config, "mono-trg") if Layout(config).backtranslates else 0
    seconds = alignment_core_seconds(config, backtranslated)
    if not Layout(config).trains_student_alone:
        seconds += alignment_core_seconds(config, student_lines(config))
    if Layout(config).trains_parent:
        seconds += alignment_core_seconds(config, estimate_lines(config, "related"))
    return Work(core_seconds=seconds)


ALIGN_SHARD = Step(
    name="align_shard",
    target="align",
    key=CorpusShardKey,
    function="bergamill.align.corpus:run",
    settings=_align_shard_settings,
    sharing_settings=ALIGNMENT_SHARING,
    resources=alignment_resources,
    shards_of="alignment",
    work=_align_shard_work,
)


JOIN_LINKS = Step(name="join_links", target="align", key=CorpusKey, function="bergamill.align.corpus:join")


MAKE_SHORTLIST = Step(
    name="make_shortlist",
    target="shortlist",
    key=JobKey,
    function="bergamill.bergamot.shortlist:run",
    resources=Resources(mem_mb=Amount(4000, per_thread=100), runtime=Amount(30, per_gb=60), cores="by-size"),
    work=lambda config: Work(core_seconds=1e-4 * student_lines(config) * relative_length(config)),
)
