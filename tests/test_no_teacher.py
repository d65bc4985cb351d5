"""A student that learns from the corpus itself."""

import pytest

import toy
from bergamill.config.loading import load_config
from bergamill.errors import UserError
from bergamill.steps.common.training import train_settings
from harness import due, in_wasm, run, run_folder, share_equal


def test_a_student_takes_the_teachers_stages_and_its_fine_tuning_only_the_last(tmp_path):
    config = load_config([toy.write_config(tmp_path, {"distil": False})])

    def mixes(model):
        return [list(stage.mix) for stage in train_settings(config, model).stages]

    assert mixes("student") == [["parallel", "backtranslated"], ["parallel"]]
    assert mixes("student-finetuned") == [["parallel"]]
    assert "datasets.mono-src, as no teacher translates" in config.resolved.ignored


def test_a_wrong_value_is_refused_with_the_right_ones(tmp_path):
    with pytest.raises(UserError, match=r"experiment.distil: it is 'maybe', but must be auto, true or false\.$"):
        load_config([toy.write_config(tmp_path, {"distil": "maybe"})])


def test_mono_text_alone_cannot_do_without_its_teacher(tmp_path):
    teacher = {"models": {"teacher": {"url": "https://example.org/model", "mode": "use"}}}
    path = toy.write_config(tmp_path, {"distil": False}, {"train": [], "mono-trg": []}, continuation=teacher)

    with pytest.raises(UserError, match="experiment.distil is false.*Remove that key"):
        load_config([path])


def test_both_directions_are_learnt_with_back_translation_and_no_teacher(tmp_path):
    config = toy.write_config(tmp_path, {"distil": False, "both-directions": True})
    sources, targets = map(list, zip(*toy.UNSEEN, strict=True))

    run(config)

    folder = run_folder(config)
    assert not list(folder.rglob("teacher*"))
    assert (folder / "reverse/aligned/backtranslated.tsv.zst").exists()
    assert share_equal(in_wasm(folder / "export", sources), targets) > 0.9
    assert share_equal(in_wasm(folder / "export-reverse", targets), sources) > 0.9
    assert not due(config)
