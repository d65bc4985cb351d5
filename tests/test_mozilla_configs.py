"""Configs in Mozilla's format, and what `continuation` takes out of the graph."""

import pytest

import toy
from bergamill.config.layout import Layout
from bergamill.config.loading import load_config
from bergamill.errors import UserError
from bergamill.workflow.launch import plan_workflow
from harness import bergamill

THEIRS = """
experiment:
  name: autumn
  src: et
  trg: en
  best-model: chrf
  use-opuscleaner: 'true'
  opuscleaner-mode: defaults
  bicleaner: {default-threshold: 0.5, dataset-thresholds: {opus_OpenSubtitles_v2018: 0.8, opus_Other/v1: 0.7}}
  mono-max-sentences-src: 5_000_000
  mono-max-sentences-trg: {total: 2_000_000, per-dataset: 1_000_000}
  teacher-ensemble: 2
  pretrained-models:
    train-backwards: {urls: ['https://example.org/en-et/student'], mode: use, type: default}
datasets:
  train: [opus_OpenSubtitles/v2018, mtdata_Tilde-eesc-2017-eng-est, opus_OpenSubtitles/v2018]
  devtest: [flores_aug-mix_dev]
  test: [flores_devtest, flores_aug-upper_devtest]
  mono-src: [hplt_mono/v3.0]
  mono-trg: [news-crawl_news.2022]
marian-args:
  decoding-teacher: {mini-batch-words: '4000', precision: float16}
  training-teacher: {early-stopping: '20', task: transformer-base, after: 3e}
target-stage: all-pipeline
wandb-publication: true
taskcluster: {split-chunks: 3, worker-classes: {default: gcp-spot}}
"""


def test_their_config_plans_with_one_notice_and_their_settings(tmp_path):
    (tmp_path / "theirs.yml").write_text(THEIRS)

    result = bergamill("plan", "theirs.yml", cwd=tmp_path)

    config, (notice,) = load_config([tmp_path / "theirs.yml"]), result.stderr.splitlines()
    assert all(name in notice for name in ("target-stage", "taskcluster", "wandb-publication", "opus_Other/v1"))
    assert "backward*" not in result.stdout
    assert (config.experiment.split_chunks, config.thresholds("train").threshold(config.datasets.of("train")[0])) == (
        3,
        0.8,
    )
    assert (config.marian_args.training_teacher.dim_emb, config.marian_args.training_teacher.after_epochs) == (512, 3)


def test_a_marian_option_that_is_not_supported_is_named(tmp_path):
    (tmp_path / "theirs.yml").write_text(THEIRS.replace("after: 3e", "layer-normalization: 'true'"))

    with pytest.raises(UserError, match="training-teacher.layer-normalization: Bergamill does not support"):
        load_config([tmp_path / "theirs.yml"])


def test_an_empty_section_may_be_written_again_and_a_batch_size_in_sentences_is_ignored(tmp_path):
    path = tmp_path / "theirs.yml"
    student = "continuation: {models: {student: {url: 'https://example.org/student', mode: use}}}\n"
    path.write_text("continuation: {models: {}}\n" + THEIRS.replace("after: 3e", "mini-batch: '2000'") + student)

    config = load_config([path])

    assert config.continuation.is_used("student")
    assert "training-teacher.mini-batch" in " ".join(config.resolved.ignored)
    path.write_text(student + THEIRS + student)
    with pytest.raises(UserError, match="continuation is set twice"):
        load_config([path])


USED = {"url": "https://example.org/model", "mode": "use"}
SIDES = {"src": "https://example.org/a", "trg": "https://example.org/b"}
NO_MONO = {"mono-src": [], "mono-trg": []}


@pytest.mark.parametrize(
    ("experiment", "datasets", "continuation", "absent"),
    [
        ({}, {}, {"models": {"teacher": USED}}, {"teacher", "backtranslate"}),
        ({"cefilter-drop": 0}, {}, {"models": {"teacher": USED}}, {"teacher", "backtranslate", "backward"}),
        ({}, {}, {"models": {"teacher": USED | {"mode": "init"}, "backwards": USED | {"mode": "continue"}}}, set()),
        ({}, {}, {"models": {"student": USED}}, {"student"}),
        ({}, {"mono-trg": []}, {"corpora": {"backtranslations": SIDES}}, {"backtranslate"}),
        ({}, {"train": []}, {"corpora": {"parallel": SIDES}}, set()),
        (
            {},
            NO_MONO | {"train": []},
            {"corpora": {"distillation": SIDES}, "vocab": SIDES},
            {"backward", "backtranslate", "teacher", "translate"},
        ),
    ],
)
def test_what_is_given_is_not_made(tmp_path, experiment, datasets, continuation, absent):
    config = toy.write_config(tmp_path, experiment, datasets, continuation=continuation)

    jobs = plan_workflow(config, "all", "local", []).jobs

    # A given model is tried, and that job counts under `teacher`.
    steps = {job.step.target for job in jobs if job.step_name != "try_model"}
    assert {"backward", "backtranslate", "teacher", "translate", "student", "finetune"} - steps == absent


@pytest.mark.parametrize(
    ("continuation", "message"),
    [
        ({"corpora": {"distillation": SIDES}}, "go unused. Remove them"),
        ({"models": {"teacher": USED | {"type": "huggingface", "mode": "continue"}}}, "mode: init"),
        ({"models": {"teacher": USED | {"url": "missing"}}}, "missing is not there"),
    ],
)
def test_a_continuation_that_cannot_work_is_refused(tmp_path, continuation, message):
    with pytest.raises(UserError, match=message):
        load_config([toy.write_config(tmp_path, continuation=continuation)])


def test_the_oldest_spelling(tmp_path):
    config = load_config([toy.write_config(tmp_path, {"backward-model": USED["url"], "vocab": SIDES["src"]})])

    assert config.continuation.is_used("backward")
    assert not Layout(config).splits_vocab
