"""The steps that bring in given models and corpora."""

from bergamill.config.schema import Config
from bergamill.config.server import CONNECTION_KEYS
from bergamill.config.settings import GivenFilesSettings, GivenModelSettings, MergeSettings
from bergamill.steps.common.datasets import content_hashes, given_files_settings, merge_settings
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.keys import CorpusKey, ModelKey
from bergamill.steps.common.models import given_kind
from bergamill.steps.common.resources import SORTING, Amount, Resources, model_memory

# A language model goes by its name, so moving its server outdates nothing.
_ANY_SERVER = "http://server"


def _run_vocabs(config: Config, is_backward: bool) -> tuple[str, ...]:
    vocab = config.continuation.vocab
    if vocab is None:
        return ()
    return (vocab.trg, vocab.src) if is_backward else (vocab.src, vocab.trg)


def _take_model_settings(config: Config, key: ModelKey) -> GivenModelSettings:
    given = config.continuation.model(key.model)
    assert given
    member = int(key.model.removeprefix("teacher-")) if key.model.startswith("teacher-") else 1
    url = given.urls[member - 1]
    src = config.experiment.src
    trg = config.experiment.trg
    is_marian = given_kind(config, key.model) == "marian"
    run_vocabs = _run_vocabs(config, key.model == "backward") if is_marian and not given.vocabs else ()
    is_served = given.type == "openai"
    return GivenModelSettings(
        given=given.model_copy(update={"urls": (_ANY_SERVER if is_served else url,)}),
        languages=(trg, src) if key.model == "backward" else (src, trg),
        is_student=key.model == "student",
        content=content_hashes(config, url, *given.vocabs, *run_vocabs, *given.prompt_files),
        run_vocabs=run_vocabs,
        checks_language=not is_served or "language" not in config.experiment.cleaning.skip,
    )


def _take_model_resources(config: Config) -> Resources:
    memory = model_memory(config)
    return Resources(mem_mb=memory, disk_mb=Amount(4 * memory.fixed), runtime=Amount(120))


TAKE_MODEL = Step(
    name="take_model",
    target="download",
    key=ModelKey,
    function="bergamill.pretrained.importing:model",
    settings=_take_model_settings,
    version=2,
    old_fault="a given Marian model was taken from its last checkpoint, and not from its best",
    sharing_settings=[f"given.{name.replace('_', '-')}" for name in ("on_failed_trial", *CONNECTION_KEYS)],
    location_settings=("given.urls", "given.vocabs", "given.examples", "given.glossary", "run-vocabs"),
    resources=_take_model_resources,
)


def _take_corpus_settings(config: Config, key: CorpusKey) -> GivenFilesSettings:
    given = config.continuation.corpus(key.corpus)
    assert given
    return given_files_settings(config, given.src, given.trg)


TAKE_CORPUS = Step(
    name="take_corpus",
    target="download",
    key=CorpusKey,
    function="bergamill.pretrained.importing:corpus",
    settings=_take_corpus_settings,
    version=2,
    old_fault="a given corpus was read by rules that changed some text",
    location_settings=("locations",),
)


def _merge_given_settings(config: Config, key: CorpusKey) -> MergeSettings:
    merge = merge_settings(config, f"given-{key.corpus}", max_sentences=None)
    return merge.model_copy(update={"is_optional": key.corpus == "backtranslated"})


MERGE_GIVEN = Step(
    name="merge_given",
    target="merge",
    key=CorpusKey,
    function="bergamill.data.merging:merge_given",
    settings=_merge_given_settings,
    resources=SORTING,
    must_reproduce=True,
)
