"""What each kind of job asks of a machine. The figures are generous estimates, not measurements."""

from typing import NamedTuple

from bergamill.config.schema import Config

_TRAINING_MINUTES = {"smoke": 20, "laptop": 360, "gpu": 2880, "production": 14400}
_MODEL_MEMORY_MB = {"smoke": 1000, "laptop": 2000, "gpu": 8000, "production": 16000}


class Need(NamedTuple):
    """A fixed part, and a part for each GB of compressed input."""

    fixed: int
    per_gb: int = 0
    most: int = 10**9

    def of(self, input_gb: float) -> int:
        return min(self.most, round(self.fixed + self.per_gb * input_gb))


class Needs(NamedTuple):
    mem_mb: Need = Need(1000)
    disk_mb: Need = Need(1000, 2000)
    runtime: Need = Need(20, 60)


def needs(config: Config, step: str) -> Needs:
    preset = config.experiment.preset
    model = Need(_MODEL_MEMORY_MB[preset])
    small = not config.needs_gpu
    decoding = Needs(model, runtime=Need(60, 30000 if small else 6000))
    # Each of these jobs has the whole corpus as its input, and aligns a part of it.
    parts = config.experiment.alignment_shards
    aligning = Needs(Need(1000, 30000 // parts, 48000), Need(1000, 12000 // parts), Need(30, 600 // parts))
    selecting = Needs(Need(2000), Need(1000, 4000), Need(20, 60))
    return {
        "import": Needs(disk_mb=Need(2000 if small else 50000), runtime=Need(60 if small else 720)),
        "clean": Needs(Need(2000), runtime=Need(20, 120)),
        "learn-scorer": Needs(Need(1000, 200000, 6000), runtime=Need(30, 10)),
        "score": Needs(Need(2000), runtime=Need(20, 240)),
        "bicleaner-ai": Needs(Need(16000), runtime=Need(30, 1500)),
        "keep-fluent": Needs(Need(2500), runtime=Need(20, 120)),
        "analyze": selecting,
        "weigh": selecting,
        "merge-parallel": selecting,
        "merge-mono": selecting,
        "join": selecting,
        "cut": selecting,
        "vocab": Needs(
            Need(1000 if config.experiment.segmenter == "unigram" else 4000, 100000, 64000), runtime=Need(30, 300, 600)
        ),
        # OpusTrainer holds a corpus in memory to shuffle it.
        "train": Needs(Need(model.fixed, 6000), Need(2 * model.fixed, 10000), Need(_TRAINING_MINUTES[preset])),
        "translate": decoding,
        "rescore": decoding,
        "align": aligning,
        "shortlist": Needs(Need(4000), runtime=Need(30, 300)),
        "join-links": Needs(runtime=Need(20, 60)),
        "take-model": Needs(model, Need(4 * model.fixed), Need(120)),
        "merge-given": selecting,
        "study-vocab": Needs(Need(4000), runtime=Need(120)),
        "study-experiment": Needs(model, runtime=Need(360)),
        "comet": Needs(Need(8000), runtime=Need(120)),
        "check-release": Needs(model, runtime=Need(60)),
        "quantize": Needs(model, runtime=Need(60)),
        "evaluate": Needs(model, runtime=Need(60)),
    }.get(step, Needs())
