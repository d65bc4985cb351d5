"""What jobs ask of a machine."""

import toy
from bergamill.config.loading import load_config
from bergamill.steps import load_step
from bergamill.workflow.allocation import Allocation


def memory(folder, step, experiment, input_gb=0.0, threads=1):
    config = load_config([toy.write_config(folder, experiment)])
    return load_step(step).resources_for(config).mem_mb.for_job(input_gb, threads)


def test_the_vocabularys_memory_follows_its_sample_and_not_the_corpus(tmp_path):
    def for_sample(lines, input_gb):
        return memory(tmp_path, "make_vocab", {"spm-sample-size": lines}, input_gb)

    assert for_sample(500_000, 1) == for_sample(500_000, 100) < 3000
    assert for_sample(10_000_000, 100) > 30_000
    assert for_sample(10_000_000, 0.005) < 2000


def test_a_job_with_workers_asks_for_memory_for_each_and_for_twice_as_much_on_a_retry(tmp_path):
    allocation = Allocation(load_config([toy.write_config(tmp_path)]), {"gpu": 0}, {})

    def request(threads, attempt):
        return allocation.amount(load_step("score_pairs"), "mem_mb", [], threads, attempt)

    assert request(16, 1) > request(1, 1) + 15 * 200
    assert request(16, 2) == 2 * request(16, 1)


def test_a_training_on_a_cpu_asks_for_memory_for_each_core(tmp_path):
    assert memory(tmp_path, "train_student", {}, threads=8) >= memory(tmp_path, "train_student", {}) + 7 * 1000
