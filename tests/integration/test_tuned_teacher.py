"""A whole run whose teacher is a tiny NLLB that it fine-tunes, and then trains longer."""

import pytest

import toy
from bergamill.text.atomic import read_json
from harness import bergamill, run, run_folder, scores
from tiny_huggingface import GIVEN, write_tiny


def config_with(folder, updates):
    teacher = {"url": "nllb", "type": "huggingface", "mode": "init"}
    teacher |= {key.replace("_", "-"): value for key, value in GIVEN["nllb"].items()}
    options = {"after-batches": updates, "valid-freq": 300, "learn-rate": 0.05, "transformer-dropout": 0}
    return toy.write_config(
        folder,
        experiment={"cefilter-drop": 0},
        datasets={"mono-trg": []},
        continuation={"models": {"teacher": teacher}},
        marian_args={"training-teacher": options | {"mini-batch-words": 400}},
    )


@pytest.mark.long(1)
def test_a_fine_tuned_teacher_is_tried_distilled_named_in_the_card_and_trained_longer(tmp_path):
    write_tiny("nllb", tmp_path / "nllb")
    config = config_with(tmp_path, 900)
    plan = bergamill("plan", config).stdout
    assert "It forbids commercial use" in plan
    assert "it trains whole" in plan

    run(config)

    folder = run_folder(config)
    assert read_json(folder / "evaluation/trial.teacher.json")["chrf"] > 70
    assert min(scores(folder)[model] for model in ("teacher-1", "quantized")) > 70
    assert "fine-tuned on the data below" in (folder / "export/README.md").read_text().replace("\\", "")

    run(config_with(tmp_path, 920), "--until", "teacher")

    validations = read_json(folder / "models/teacher-1/training.json")["validations"]
    assert [each["update"] for each in validations] == [0, 300, 600, 900, 920]
