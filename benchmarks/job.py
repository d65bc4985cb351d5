"""One training job, by the version of Bergamill that is first on the path: python job.py SETTINGS CORPUS

The dev set and the vocabulary lie beside the corpus.
"""

import json
import sys
from pathlib import Path

from bergamill.config.settings import TrainSettings
from bergamill.nmt.train import training_job

if __name__ == "__main__":
    corpus = Path(sys.argv[2])
    training_job.run(
        settings=TrainSettings.model_validate(json.loads(sys.argv[1])),
        corpora=[corpus],
        dev=corpus.with_name("dev.tsv"),
        vocabs=[corpus.with_name("vocab.spm")],
        model=Path("model.npz").absolute(),
        record=Path("record.json").absolute(),
    )
