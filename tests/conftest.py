import os
import sys

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", GOMP_SPINCOUNT="1000")
# Triton's kernels then run on a CPU.
os.environ["TRITON_INTERPRET"] = "1"
# With it, each start of a tool or of an earlier release would compile all its libraries again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import hypothesis
import pytest

import toy
from bergamill.config.settings import VocabSettings
from bergamill.vocab.pieces import Vocabs
from bergamill.vocab.training import learn
from file_server import serving
from finished_runs import finished_run
from harness import imported
from scheduling import schedule

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


# Before xdist reads the groups.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    schedule(items)


@pytest.fixture(autouse=True)
def _ordinary_floats():
    """Training flushes tiny floats to zero for its whole thread, and Hypothesis refuses to work like that."""
    yield
    if "torch" in sys.modules:
        sys.modules["torch"].set_flush_denormal(False)


@pytest.fixture(scope="session")
def vocab_file(tmp_path_factory):
    settings = VocabSettings(
        spm_vocab_size=328, may_shrink=True, spm_sample_size=5000, spm_norm_rule="nmt_nfkc", seed=1
    )
    path = tmp_path_factory.mktemp("vocab") / "vocab.spm"
    path.write_bytes(learn((text for pair in toy.TRAIN for text in pair), settings))
    return path


@pytest.fixture(scope="session")
def vocabs(vocab_file):
    return Vocabs.load([vocab_file])


@pytest.fixture(scope="session")
def toy_run(tmp_path_factory):
    """The finished run of `toy.write_config`'s defaults. Tests only read it."""
    return finished_run(tmp_path_factory, "toy")


@pytest.fixture
def toy_copy(toy_run, tmp_path):
    """A folder with a copy of that run and its data. `toy.write_config(toy_copy, ...)` gives its config."""
    folder = toy_run.copy_to(tmp_path / "copy")
    toy.write_config(folder)
    return folder


@pytest.fixture
def server(tmp_path, monkeypatch):
    """With a download cache of its own, and no waiting between tries."""
    monkeypatch.setattr("bergamill.data.downloads.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr("bergamill.data.downloads.RETRY_DELAYS", (0, 0))
    with serving() as running:
        yield running


@pytest.fixture
def read(tmp_path):
    """Saves a file, or a file for each language of a dict, and returns the rows that are imported from it."""

    def save_and_import(content, name="my corpus.txt", **options):
        sides = content if isinstance(content, dict) else {"": content}
        for code, side in sides.items():
            (tmp_path / name.replace("[LANG]", code)).write_bytes(side.encode() if isinstance(side, str) else side)
        return imported(f"file_{name}", tmp_path, **options)

    return save_and_import
