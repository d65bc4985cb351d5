"""What a time budget chooses for GPUs."""

import pytest

from bergamill import paths
from bergamill.config.presets import read_preset
from bergamill.steps import load_step
from bergamill.steps.common.cards import with_measured_card
from bergamill.text.atomic import write_json
from bergamill.toolchain.speed import Card, Machine
from bergamill.workflow.allocation import Allocation, gpus_per_job
from test_budget import SERVER, budgeted, planned_pieces

# Those of the stock Slurm profile.
LIMITS = {"gpu": 16, "gpus_per_training": 4}


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    cluster = Machine(cores=800, gpus=gpus_per_job(LIMITS), matrix_rate=136)
    return budgeted(tmp_path_factory.mktemp("week"), "7 days", 30_000_000, cluster, {"distil": "auto"})


def test_30_million_pairs_and_a_week_on_four_cards_come_close_to_mozillas_recipe(week):
    teacher = week.marian_args.training_teacher
    student = week.marian_args.training_student
    experiment = week.experiment

    assert (teacher.dim_emb, teacher.transformer_dim_ffn, teacher.enc_depth, teacher.dec_depth) == (1024, 4096, 6, 6)
    assert (experiment.student_model, week.resolved.preset_vocab_size) == ("base-memory", 32_000)
    assert (teacher.transformer_dropout, student.transformer_dropout) == (0.1, 0)
    assert teacher.optimizer_delay == student.optimizer_delay == 4
    assert 86_000 <= student.mini_batch_words * student.optimizer_delay <= 257_000
    assert 4000 <= teacher.lr_warmup <= student.lr_warmup <= 16_000
    assert student.max_length == week.marian_args.decoding_teacher.max_length == 200
    assert (experiment.feed, experiment.augmentation.copying) == ("shards", 0.05)
    assert experiment.backtranslate
    assert experiment.corpus_max_sentences is None
    assert experiment.split_chunks >= 16


def test_a_production_students_update_is_as_large_as_mozillas():
    student = read_preset("production")["marian-args"]["training-student"]

    assert 86_000 <= student["mini-batch-words"] * student["optimizer-delay"] <= 257_000


def test_such_a_runs_jobs_ask_for_what_they_need(week):
    allocation = Allocation(week, LIMITS, {})

    assert allocation.gpus(load_step("check_machine")) == allocation.gpus(load_step("train_teacher")) == 4
    # transformer-big's checkpoint has 4.2 GB.
    assert 24_000 <= allocation.amount(load_step("train_teacher"), "mem_mb", [], 16, attempt=1) <= 40_000
    assert allocation.amount(load_step("train_teacher"), "runtime", [], 16, attempt=1) >= 3 * 1440


def test_the_choices_wait_for_the_machine_check_and_follow_the_cards_speed(tmp_path):
    def plan(card):
        write_json(assumed.run_folder / paths.tool("machine"), {"card": card._asdict()})
        return budgeted(tmp_path, "2h", 3_000_000, with_measured_card(SERVER, assumed), {"distil": False})

    assumed = budgeted(tmp_path, "2h", 3_000_000, SERVER, {"distil": False})
    fast = plan(Card("fast card", 200, 800_000))
    slow = plan(Card("slow card", 50, 200_000))

    assert assumed.resolved.budget.is_provisional
    assert not fast.resolved.budget.is_provisional
    assert "1 slow card" in slow.resolved.budget.basis
    assert 3 < planned_pieces(fast, "student") / planned_pieces(slow, "student") < 5
