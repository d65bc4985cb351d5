"""Fine-tuning a Hugging Face teacher. Each family is a tiny model of its real class, with random weights."""

import ctranslate2
import numpy as np
import pytest

import toy
from bergamill.config.huggingface import TUNING_OPTIONS, HuggingFaceRecord
from bergamill.config.loading import load_config
from bergamill.config.options import Decoding, Training
from bergamill.config.schema import Augmentation
from bergamill.config.settings import Stage, TrainSettings
from bergamill.errors import OutOfTime, UserError
from bergamill.nmt.decode.huggingface import HuggingFaceTranslator
from bergamill.nmt.decode.huggingface_pieces import Pieces
from bergamill.pretrained.tuning import job
from bergamill.steps.common.training import train_settings
from bergamill.text.atomic import read_json
from bergamill.workflow.teacher_summary import describe_fit
from given_models import take_model
from test_training_longer import prepare_to_carry_on
from tiny_huggingface import GIVEN, write_tiny

# No tiny model but ByT5 has the letters with marks. They begin, end and fill words, and follow one another.
PAIRS = [("ka mi", "ẹ́ka miọ"), ("mi to", "maṣa ọ"), ("to ẹ", "to kẹ́")]
TEACHER = {"url": "owner/name", "type": "huggingface", "mode": "init"}
NLLB = HuggingFaceRecord(source="nllb", parameters=615_000_000, embedding_parameters=262_000_000)


def taken(family, folder, **changes):
    write_tiny(family, folder / "model")
    return take_model(folder, {}, type="huggingface", **{"mode": "init"} | GIVEN[family] | changes)


def arguments(given, name="run", **options):
    folder = given.parent / name
    folder.mkdir(exist_ok=True)
    chosen = {"learn-rate": 0.1, "lr-warmup": 1, "transformer-dropout": 0, "valid-freq": 1000, "precision": "float32"}
    chosen |= {key.replace("_", "-"): value for key, value in options.items()}
    settings = TrainSettings(
        options=Training.model_validate(TUNING_OPTIONS | {"mini-batch-words": 100} | chosen),
        stages=(Stage(name="original", mix={"parallel": 1}, until="parallel"),),
        augmentation=Augmentation(),
        best_model="chrf",
        seed=1,
        takes_shape=True,
    )
    corpus = toy.write_tsv(given.with_name("corpus.tsv"), PAIRS * 300)
    dev = toy.write_tsv(given.with_name("dev.tsv"), PAIRS)
    files = {"model": folder / "model.npz", "record": folder / "training.json"}
    return {"settings": settings, "given": given, "corpora": [corpus], "dev": dev, **files}


def check_converted(chosen):
    """Check that the converted teacher writes the pairs, and is as sure of them as it was in its last validation."""
    converted = chosen["given"].with_name("converted")
    job.convert(given=chosen["given"], model=chosen["model"], converted=converted)
    teacher = HuggingFaceTranslator(converted, Decoding(precision="float32"), threads=1, gpus=0)
    pieces = Pieces(converted, HuggingFaceRecord.read(converted))
    examples = [pieces.example(*pair) for pair in PAIRS]
    tokens = pieces.tokenizer.convert_ids_to_tokens
    scored = ctranslate2.Translator(str(converted / "ctranslate2")).score_batch(
        [tokens(each.src) for each in examples], [tokens(each.trg[:-1]) for each in examples]
    )
    cross_entropy = -np.mean([value for each in scored for value in each.log_probs[len(pieces.start) :]])

    assert [best for best, *_ in teacher([src for src, _ in PAIRS])] == [trg for _, trg in PAIRS]
    # CTranslate2 leaves out Marian's padding, to which label smoothing gives 0.001.
    assert cross_entropy == pytest.approx(read_json(chosen["record"])["validations"][-1]["ce-mean-words"], abs=0.002)


@pytest.mark.parametrize("family", GIVEN)
def test_a_teacher_learns_a_new_language_and_its_letters_and_writes_them_once_converted(family, tmp_path):
    chosen = arguments(taken(family, tmp_path), after_batches=200)

    job.tune(**chosen)

    before, after = read_json(chosen["record"])["validations"]
    assert (before["update"], after["chrf"]) == (0, 100)
    check_converted(chosen)
    tags = {value for value in GIVEN[family].values() if "qa" in value}
    letters = set() if family == "byt5" else set("ẹọṣ\u0301")
    assert HuggingFaceRecord.read(tmp_path / "converted").new_pieces.keys() == tags | letters


@pytest.mark.parametrize("family", ["nllb", "madlad"])
def test_a_teacher_that_does_not_fit_whole_gets_adapters_and_keeps_them_on_a_larger_machine(
    family, tmp_path, monkeypatch
):
    chosen = arguments(taken(family, tmp_path), after_batches=150)
    with monkeypatch.context() as patch, pytest.raises(OutOfTime):
        patch.setattr(job, "main_memory_gb", lambda: HuggingFaceRecord.read(chosen["given"]).tuning_gb(True))
        job.tune(**chosen, deadline=0)

    job.tune(**chosen)

    assert any("lora_B" in name for name in np.load(chosen["model"]))
    check_converted(chosen)


def test_a_teacher_that_cannot_fit_is_refused_before_it_trains(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")

    with pytest.raises(UserError, match="even with LoRA, and this job's machine has 1. Give it more"):
        job.tune(**arguments(taken("byt5", tmp_path), after_batches=1))


def test_a_resumed_training_is_the_same_and_a_finished_one_carries_on_from_its_weights(tmp_path):
    given = taken("mt5", tmp_path)
    whole, broken = (arguments(given, name, after_batches=6, transformer_dropout=0.1) for name in ("whole", "broken"))
    job.tune(**whole)
    with pytest.raises(OutOfTime):
        job.tune(**broken, deadline=0)
    job.tune(**broken)
    assert read_json(broken["record"]) == read_json(whole["record"])

    whole["model"].with_name("last-state.pt").unlink()
    prepare_to_carry_on(whole["model"].parent)
    job.tune(**arguments(given, "whole", after_batches=9))

    assert [each["update"] for each in read_json(whole["record"])["validations"]] == [0, 6, 9]


def test_a_language_that_the_model_lacks_takes_fine_tuning(tmp_path):
    with pytest.raises(UserError, match="has no token qaa_Latn.*`mode: init`"):
        taken("nllb", tmp_path, mode="use")


def test_nllb_binds_its_student_even_without_its_card(tmp_path):
    assert (
        "cc-by-nc-4.0. It forbids commercial use" in HuggingFaceRecord.read(taken("nllb", tmp_path)).describe_license()
    )


@pytest.mark.parametrize(
    ("device", "main", "verdict"),
    [(24, 24, "trains whole"), (12, 16, "trains with LoRA"), (8, 64, "cannot fit"), (24, 8, "cannot be converted")],
)
def test_the_plan_says_how_a_teacher_fits(device, main, verdict):
    assert verdict in describe_fit(NLLB, device, main)[-1]


def test_fine_tuning_has_options_of_its_own_and_names_those_that_it_ignores(tmp_path):
    own = {"training-teacher": {"after-batches": 7, "optimizer": "adam"}}
    config = load_config([toy.write_config(tmp_path, continuation={"models": {"teacher": TEACHER}}, marian_args=own)])
    options = train_settings(config, "teacher-1").options

    assert (options.after_batches, options.learn_rate) == (7, TUNING_OPTIONS["learn-rate"])
    assert "marian-args.training-teacher.optimizer, as the teacher is a Hugging Face model" in config.resolved.ignored


def test_only_a_teacher_is_fine_tuned(tmp_path):
    with pytest.raises(UserError, match="only a teacher can be fine-tuned"):
        load_config([toy.write_config(tmp_path, continuation={"models": {"backwards": TEACHER}})])
