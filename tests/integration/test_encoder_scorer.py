"""`experiment.bicleaner.scorer: encoder`, with the real LaBSE."""

import toy
from bergamill import paths
from bergamill.text.streams import read_rows
from harness import run, run_folder

RIGHT = [
    ("The dog sleeps in the garden.", "Der Hund schläft im Garten."),
    ("My mother is baking some bread.", "Meine Mutter backt gerade Brot."),
    ("It often rains here in autumn.", "Im Herbst regnet es hier oft."),
]
WRONG = [("The train leaves in the morning.", "Sie hat ein neues Fahrrad gekauft.")]


def test_a_run_drops_the_pair_that_is_no_translation(tmp_path):
    experiment = {"src": "en", "trg": "de", "bicleaner": {"scorer": "encoder"}}
    config = toy.write_config(
        tmp_path, experiment, {"train": ["file_few.tsv"], "mono-src": [], "mono-trg": [], "devtest": [], "test": []}
    )
    toy.write_tsv(tmp_path / "few.tsv", RIGHT + WRONG)

    run(config, "--until", "bicleaner")

    (kept,) = run_folder(config).glob(paths.kept("train", "*"))
    assert [(src, trg) for src, trg, _ in read_rows(kept)] == RIGHT
