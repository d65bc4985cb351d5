import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import hypothesis
import pytest

import toy
from bergamill.config.settings import VocabSettings
from bergamill.vocab.pieces import Vocabs
from bergamill.vocab.training import learn

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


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
