"""The files of a training job, and the calls with which a run makes and uses them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bergamill.config.settings import EncodeSettings, TrainSettings
from bergamill.nmt.train import training_job
from bergamill.nmt.train.encoded import encoding_job
from bergamill.text.streams import Row, write_rows


@dataclass(frozen=True)
class JobFiles:
    folder: Path
    gpus: int = 1

    @property
    def vocabs(self) -> list[Path]:
        return [self.folder / "vocab.spm"]

    def write(self, settings: TrainSettings, vocab: bytes, train: list[Row], dev: list[Row]) -> None:
        """Write the vocabulary and the dev set, and encode the training pairs into shards."""
        self.vocabs[0].write_bytes(vocab)
        write_rows(self.folder / "dev.tsv", (row[:2] for row in dev))
        write_rows(self.folder / "train.tsv", train)
        encoding_job.run(
            settings=EncodeSettings(training=settings, min_lines=1),
            corpus=self.folder / "train.tsv",
            vocabs=self.vocabs,
            shards=self.folder / "train.shards",
            threads=2,
        )

    def model(self, name: str) -> Path:
        return self.folder / name / "model.npz"

    def train(self, name: str, settings: TrainSettings, **arguments: Any) -> Path:
        """Train the model of this name, from its checkpoint if it has one, and return its file."""
        training_job.run(
            settings=settings,
            corpora=[self.folder / "train.shards"],
            dev=self.folder / "dev.tsv",
            vocabs=self.vocabs,
            model=self.model(name),
            record=self.model(name).with_name("training.json"),
            gpus=self.gpus,
            **arguments,
        )
        return self.model(name)
