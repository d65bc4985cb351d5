"""Each step's declaration, its rule and its function agree."""

import inspect
import re
from pathlib import Path

import pytest

import toy
from bergamill.config.loading import load_config
from bergamill.steps import all_steps, load_step
from bergamill.steps.common.keys import CorpusShardKey, JobKey
from bergamill.text.streams import read_lines, write_lines
from bergamill.workflow import format_1
from bergamill.workflow.graph import Job
from bergamill.workflow.job_command import JobCommand
from bergamill.workflow.snakemake_arguments import without_forcing
from harness import ROOT

RULES = {
    name: body
    for path in ROOT.glob("rules/*.smk")
    for name, body in re.findall(r"^rule (\w+):\n((?: .*\n)+)", path.read_text(), re.MULTILINE)
}


def test_every_step_has_a_rule_and_every_rule_a_step():
    assert sorted(RULES) == sorted(all_steps())


@pytest.mark.parametrize("name", all_steps())
def test_a_step_has_one_name_and_its_function_takes_the_files_of_its_rule(name):
    step = load_step(name)
    file_sections = RULES[name].partition("    log:")[0]
    files = set(re.findall(r"^ {8}(\w+)=", file_sections, re.MULTILINE)) - {"after"}

    assert step.name == name
    assert set(re.findall(r'wiring\.\w+\(\s*"(\w+)"', RULES[name])) == {name}
    assert files <= inspect.signature(step.load_function()).parameters.keys()


def settings_of(name, key, folder, experiment=None, **student):
    config = load_config([toy.write_config(folder, experiment, marian_args={"training-student": student})])
    step = load_step(name)
    return step.split_settings(step.recorded_settings(config, key), config)


def test_settings_decide_the_result_or_when_to_stop_or_neither(tmp_path):
    def student(**options):
        return settings_of("train_student", JobKey(), tmp_path, **options)

    stopping = student(**{"after-batches": 9, "after-epochs": 2, "early-stopping": 3, "valid-freq": 4})

    assert student(**{"disp-freq": 3, "save-freq": 5}) == student()
    assert stopping.everything != student().everything
    assert stopping.without_stopping == student().without_stopping
    assert student(**{"learn-rate": 0.1}).without_stopping != student().without_stopping


def test_how_alignment_is_shared_out_is_no_part_of_its_settings(tmp_path):
    shared_out = {"alignment-shards": 3, "alignment-chunk-lines": 10}

    first = settings_of("align_shard", CorpusShardKey(corpus="student", shard=1), tmp_path)

    assert settings_of("align_shard", CorpusShardKey(corpus="student", shard=2), tmp_path, shared_out) == first


def test_each_dataset_gets_its_own_lines_of_the_shards_scores(tmp_path):
    lines = {"a/pairs": "aaa", "b/pairs": "bb", "in.1": "aa", "in.2": "abb", "out.1": "12", "out.2": "345"}
    for name, content in lines.items():
        write_lines(tmp_path / name, content)

    load_step("share_out_scores").load_function()(
        corpora=[tmp_path / "a/pairs", tmp_path / "b/pairs"],
        shards=[tmp_path / "in.1", tmp_path / "in.2"],
        scored=[tmp_path / "out.1", tmp_path / "out.2"],
        scores=[tmp_path / "b/scores"],
    )

    assert list(read_lines(tmp_path / "b/scores")) == ["4", "5"]


def test_a_command_line_gives_back_its_job():
    job = Job(
        step_name="score_pairs",
        wildcards={"group": "", "shard": "2"},
        inputs={"shard": ["a"], "start_from": ["b", "c"]},
        outputs={"scores": ["d"]},
    )
    command = JobCommand(job, Path("config/resolved.json"), 2, 1, 30, {"sources": ["e"]})

    assert JobCommand.parse(command.as_arguments()[3:]) == command


@pytest.mark.parametrize(
    ("old_name", "log", "name"),
    [
        ("import", "download/train/file_a_1", "import_dataset/train/file_a_1"),
        ("import", "download/test/file_a_1", "import_test_set/test/file_a_1"),
        ("bicleaner-ai", "bicleaner/3", "score_pairs/group/3"),
        ("take-vocab", "vocab/vocab", "make_vocab"),
        ("take-corpus", "download/given/student-corpus", "take_corpus/student"),
        ("train", "teacher/teacher-2", "train_teacher/teacher-2"),
        ("translate", "backtranslate/4", "backtranslate_shard/4"),
        ("translate", "translate/mono-src/4", "translate_shard/mono-src/4"),
        ("comet", "evaluate/student/held-out-comet", "score_with_comet/student/held-out"),
        ("study-experiment", "study/tagging/bpe/1", "study_fine_tuning/tagging/bpe/1"),
    ],
)
def test_a_job_of_the_first_release_is_known_by_its_log(old_name, log, name):
    job = format_1.job_of_command(old_name, f"logs/{log}.log")

    assert job.name == name
    assert format_1.log(job) == f"logs/{log}.log"


def test_a_controllers_successor_forces_nothing_again():
    arguments = ["run", "a.yml", "--", "-R", "train_teacher", "train_student", "--cores", "2", "--forceall"]

    assert without_forcing(arguments) == ["run", "a.yml", "--", "--cores", "2"]
