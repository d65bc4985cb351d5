"""`bergamill update`: its config, its text, its shortlist, and what it says of the outcome."""

import csv
from pathlib import Path

import pytest
import yaml

import toy
from bergamill.bergamot.corrected_shortlist import allowing
from bergamill.cli.main import main
from bergamill.config.datasets import Places
from bergamill.config.directions import reverse_of
from bergamill.config.loading import WrittenConfig, load_config
from bergamill.config.options import Training
from bergamill.config.presets import read_preset
from bergamill.config.settings import Languages, MixSettings, PairSettings, ReplaySettings
from bergamill.config.update import plan_schedule, update_config
from bergamill.data import corrections
from bergamill.errors import UserError
from bergamill.evaluation.update_outcome import (
    Change,
    UpdateOutcome,
    corrections_sheet,
    measure_learning,
    measure_retention,
)
from bergamill.nmt.train.history import History
from bergamill.report.updates import describe_update
from bergamill.text.atomic import read_json, write_json
from bergamill.text.streams import read_rows, write_rows
from bergamill.text.tally import Tally
from harness import imported, run_folder
from test_budget import budgeted

PAIR = Languages(src="en", trg="de")


@pytest.fixture
def saved(tmp_path):
    def save(name, rows):
        write_rows(tmp_path / name, rows)
        return tmp_path / name

    return save


def test_the_last_correction_of_a_source_counts_and_two_sources_may_share_a_translation():
    tally = Tally()
    pairs = [("Hi", "Tag"), ("Hello", "Hallo"), ("Hi", "Hallo"), ("Hi", "Hallo")]

    assert corrections.latest_of_each_source(pairs, tally) == [("Hi", "Hallo"), ("Hello", "Hallo")]
    assert tally.counts == {"kept": 2, "corrected-again": 1, "duplicate": 1}


def test_a_corrected_paragraph_also_teaches_its_sentences_unless_one_is_corrected_alone():
    paragraph = ("The door is open today. Please come inside now.", "Die Tür ist heute offen. Komm bitte jetzt herein.")
    own = ("Please come inside now.", "Kommen Sie bitte herein.")

    found = corrections.with_single_sentences([own, paragraph], PairSettings(pair=PAIR))

    assert found == [own, paragraph, ("The door is open today.", "Die Tür ist heute offen.")]


def replayed(saved, tmp_path, sizes=(2, 10)):
    settings = ReplaySettings(pair=PAIR, corpora=("a.tsv", "b.tsv"), content=(), sample_sizes=sizes, seed=1)
    corrections.replay(
        settings=settings,
        places=Places(tmp_path, {}),
        corrections=saved("new.tsv", [("The bank.", "Das Ufer.")]),
        reserved=saved("reserved", [("atest",)]),
        merged=tmp_path / "merged.tsv",
        stats=tmp_path / "stats.json",
    )
    return list(map(tuple, read_rows(tmp_path / "merged.tsv"))), read_json(tmp_path / "stats.json")["dropped"]


def test_a_correction_replaces_the_old_translations_of_its_source(saved, tmp_path):
    saved("a.tsv", [(f"Old {number}", f"Alt {number}") for number in range(5)])
    saved("b.tsv", [("the bank", "die Bank"), ("A test.", "Ein Test."), ("The shore.", "Das Ufer.")])

    rows, dropped = replayed(saved, tmp_path)

    assert (rows[0], rows[3:]) == (("The bank.", "Das Ufer."), [("The shore.", "Das Ufer.")])
    assert dropped == {"replaced": 1, "dev-or-test": 1, "not-sampled": 3}


def test_old_text_that_is_no_table_of_pairs_is_refused(saved, tmp_path):
    saved("a.tsv", [("Old", "Alt"), ("Older",)])

    with pytest.raises(UserError, match=r"a\.tsv has 1 field\(s\) in line 2"):
        replayed(saved, tmp_path)


def test_corrections_are_repeated_up_to_their_share_even_without_links(saved, tmp_path):
    linked = [("new", "neu", ""), *[(f"ol{letter}", "alt", "0-0") for letter in "abcdef"], ("odd", "öde", "")]
    settings = MixSettings(pair=PAIR, corrections_share=0.25)

    corrections.write_mix(settings, linked, saved("new.tsv", [("new", "neu")]), tmp_path / "mix", tmp_path / "stats")

    assert list(read_rows(tmp_path / "mix"))[6:] == [["new", "neu", "0-0"]] * 2


def test_a_test_set_loses_the_sentences_that_are_corrected_and_may_not_lose_all(saved, tmp_path):
    test = saved("test.tsv", [("One.", "Eins."), ("Two.", "Zwei.")])
    stats = tmp_path / "stats.json"
    write_json(stats, {"dataset": "file_test.tsv", "kept": 2, "dropped": {}})

    corrections.drop_corrected(test, stats, saved("new.tsv", [("one", "ein")]), ("en", "de"))

    assert list(read_rows(test)) == [["Two.", "Zwei."]]
    assert read_json(stats)["dropped"] == {"corrected": 1}
    with pytest.raises(UserError, match=r"Every sentence of file_test\.tsv"):
        corrections.drop_corrected(test, stats, saved("new.tsv", [("2", "Zwei.")]), ("en", "de"))


def test_the_shortlist_gains_each_missing_piece_under_the_source_piece_that_it_goes_with():
    lists = [[], [], [7], [], []]

    assert allowing(lists, [([2, 3], [7, 8]), ([2, 4], [7, 9])]) == [[], [], [7], [8], [9]]


def test_an_update_keeps_its_last_model_although_the_dev_score_falls():
    history = History()

    assert [history.add(update, {}, score, keeps_last=True) for update, score in ((0, 50), (9, 49))] == [True, True]
    assert history.best_update == 9


def test_of_two_models_that_score_the_same_the_later_is_kept_but_renews_no_patience():
    history = History()

    assert [history.add(update, {}, 100) for update in (50, 100)] == [True, True]
    assert (history.best_update, history.stalled) == (100, 1)


def test_more_corrections_get_more_updates_and_a_large_batch_gives_them_a_smaller_share():
    small = Training(mini_batch_words=1200)

    assert plan_schedule(20_000, small).updates > plan_schedule(5000, small).updates > plan_schedule(10, small).updates
    large = plan_schedule(5000, Training(mini_batch_words=8000, optimizer_delay=8))
    assert large.corrections_share < plan_schedule(5000, small).corrections_share


def update_of(base):
    schedule = plan_schedule(100, base.marian_args.training_student)
    tree = update_config(base, "fixed", {"file_fix.tsv": {}}, schedule, 10, str)
    return WrittenConfig(Path("update.yml"), tree, read_preset(base.experiment.preset)).resolve()


@pytest.mark.parametrize("kind", ["time-budget", "production", "laptop"])
def test_an_update_trains_as_its_base_did_but_gently_and_with_its_corrections_spread_out(kind, tmp_path):
    if kind == "time-budget":
        base = budgeted(tmp_path, "8h", pairs=500_000)
    else:
        path = toy.write_config(tmp_path, {"preset": kind})
        base = load_config([path])

    update = update_of(base)

    before, after = (config.marian_args.training_student for config in (base, update))
    assert (after.dim_emb, after.optimizer) == (before.dim_emb, before.optimizer)
    assert (after.learn_rate, after.after_batches, after.maxi_batch) == (before.learn_rate / 2, 200, 4)
    assert update.experiment.augmentation == base.experiment.augmentation
    assert (update.experiment.time_budget, update.experiment.feed) == (None, "opustrainer")


def test_an_update_of_the_reverse_direction_takes_that_direction_s_files(tmp_path):
    base = load_config([toy.write_config(tmp_path, {"both-directions": True})])

    update = update_of(reverse_of(base))

    texts = [*update.continuation.replay.corpora, *update.datasets.devtest, *update.datasets.test]
    assert (update.experiment.src, update.experiment.both_directions) == (toy.TRG, False)
    assert update.continuation.models.student.urls == (str(base.run_folder / "export-reverse"),)
    assert all(str(base.run_folder / "reverse") in path for path in texts)


def test_the_outcome_tells_what_was_learnt_from_what_was_forgotten():
    fixed = [Change(source="a", reference="Tür", before="Tor", after=after) for after in ("Tu\u0308r", "Tür", "Tier")]
    spoilt = [Change(source=src, reference=trg, before=trg, after=trg[:-4]) for src, trg in toy.TEST]
    same = [Change(source=src, reference=trg, before=trg, after=trg) for src, trg in toy.TEST]
    test_sets = [measure_retention("spoilt", spoilt, "de"), measure_retention("same", same, "de")]

    outcome = UpdateOutcome(learnt=measure_learning(fixed, 3), test_sets=test_sets)

    learnt, forgotten, kept = describe_update(outcome)
    assert learnt.startswith("Learnt: 2 of 3 corrections come out as corrected, and 0 did before.")
    assert [change.after for change in outcome.learnt.worst] == ["Tier"]
    assert forgotten.startswith("Forgotten: chrF went from 100.0 to")
    assert kept == "Kept: chrF went from 100.0 to 100.0 (+0.0, which is within noise) on same."


def test_the_sheet_of_corrections_holds_no_formula():
    sheet = corrections_sheet([Change(source="=1+1", reference='"Zwei"', before="@a", after="b")])

    assert list(csv.reader(sheet.decode().splitlines()))[1] == ["'=1+1", '"Zwei"', "'@a", "b"]


@pytest.fixture
def update(toy_run, tmp_path, monkeypatch, capsys):
    """Call the command on the toy run in a folder that has fix.tsv, and return its status and what it printed."""
    monkeypatch.chdir(tmp_path)
    toy.write_tsv(tmp_path / "fix.tsv", [(src, trg.upper()) for src, trg in toy.UNSEEN[:6]])

    def call(*arguments, base=None):
        status = main(["update", str(base or run_folder(toy_run.config)), *arguments])
        return status, *capsys.readouterr()

    return call


def test_the_config_inherits_the_export_the_old_text_and_the_very_dev_and_test_sets(update, toy_run, tmp_path):
    status, text, shown = update("--with", "file_fix.tsv", "--name", "fixed")
    assert status == 0, shown
    (tmp_path / "update.yml").write_text(text)

    config = load_config([tmp_path / "update.yml"])

    base = run_folder(toy_run.config)
    (test,) = config.datasets.of("test")
    assert "6 pairs" in shown
    assert config.run_folder == base.with_name("fixed")
    assert config.places.path(config.continuation.models.student.urls[0]) == base / "export"
    assert config.continuation.replay.weights == (0.7, 0.3)
    assert imported(test.key, tmp_path, (toy.SRC, toy.TRG), **dict(config.options(test).reading())) == toy.TEST


def test_a_column_of_the_machine_s_own_translations_is_pointed_out(update, tmp_path):
    toy.write_tsv(tmp_path / "sheet.tsv", [(src, trg, trg.upper()) for src, trg in toy.UNSEEN[:20]])

    def shown(columns):
        return update("--with", "sheet.tsv", "--name", "fixed", "--set", f"columns: {columns}")[2]

    assert "gives nearly all of these translations already" in shown([1, 2])
    assert "already" not in shown([1, 3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--with fix.tsv --name toy", "Give the update another name"),
        ("--with fix.tsv --name a/b", "cannot name the run's folder"),
        ("--with fix.tsv --name fixed --reverse", "has one direction only"),
        ("--with gone.tsv --name fixed", "gone.tsv cannot be read"),
    ],
)
def test_a_mistake_is_named_and_no_config_is_printed(update, arguments, message):
    status, text, shown = update(*arguments.split())

    assert (status, text) == (1, "")
    assert message in shown


def test_a_run_that_lacks_its_export_or_its_corpus_cannot_be_updated(update, toy_copy):
    folder = run_folder(toy_copy / "config.yml")
    arguments = ("--with", "fix.tsv", "--name", "fixed")

    (folder / "corpus/student.tsv.zst").unlink()
    assert "student.tsv.zst is gone" in update(*arguments, base=folder)[2]
    (folder / "export/metadata.json").unlink()
    assert "has no export yet" in update(*arguments, base=folder)[2]


def test_corrections_in_an_ordinary_config_point_to_the_command(tmp_path):
    with pytest.raises(UserError, match="`bergamill update RUN"):
        load_config([toy.write_config(tmp_path, datasets={"corrections": ["file_dev.tsv"]})])


def test_an_update_takes_no_other_training_text(update, tmp_path):
    tree = yaml.safe_load(update("--with", "fix.tsv", "--name", "fixed")[1])
    tree["datasets"]["train"] = ["file_fix.tsv"]
    (tmp_path / "update.yml").write_text(yaml.safe_dump(tree))

    with pytest.raises(UserError, match=r"Move further pairs to datasets\.corrections"):
        load_config([tmp_path / "update.yml"])
