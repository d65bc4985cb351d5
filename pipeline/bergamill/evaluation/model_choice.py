"""Choose between a student that has trained longer and the one that the run had before."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bergamill import paths
from bergamill.bergamot import quantization
from bergamill.bergamot.engine import Engine
from bergamill.config.schema import Config
from bergamill.evaluation import release_checks
from bergamill.text.atomic import read_json, write_bytes, write_json
from bergamill.text.metrics import corpus_scores
from bergamill.text.streams import Row, read_rows
from bergamill.text.tally import progress

log = logging.getLogger(__name__)


class Standing(NamedTuple):
    """How a model does in 8 bits, in the real engine. The greater is the better."""

    may_be_exported: bool
    chrf: float


def _standing(config: Config, student: Path, vocabs: list[Path], dev: Path, pairs: Sequence[Row]) -> Standing:
    limits = config.experiment.release_checks
    with tempfile.TemporaryDirectory() as scratch:
        quantized = Path(scratch) / "model.bin"
        quantization.run(model=student, vocabs=vocabs, dev=dev, quantized=quantized)
        engine = Engine(quantized, vocabs, None)
        translations = [engine.translate_sentence(src) for src, *_ in pairs]
        checks = []
        if limits.on_miss == "fail":
            checks = release_checks.check(quantized, student, vocabs, None, dev, config.languages("train"), limits)
    chrf = corpus_scores(translations, [trg for _, trg, *_ in pairs], names=["chrf"])["chrf"].value
    return Standing(all(check.status != "missed" for check in checks), chrf)


def keep_better(
    *, config: Config, model: Path, record: Path, vocabs: list[Path], dev: Path, corrections: list[Path]
) -> None:
    """Put the earlier student in the place of `model`, unless that is better on the dev set and the corrections."""
    earlier = model.with_name(paths.MODEL_TO_BEAT_NAME)
    if not earlier.exists() or earlier.read_bytes() == model.read_bytes():
        return
    pairs = list(read_rows(dev, *corrections))
    before = _standing(config, earlier, vocabs, dev, pairs)
    after = _standing(config, model, vocabs, dev, pairs)
    if after > before:
        progress.info("The export goes from %.2f to %.2f chrF on the dev set.", before.chrf, after.chrf)
        return
    reason = f"it scores {after.chrf:.2f} chrF on the dev set, and the earlier one {before.chrf:.2f}"
    if after.chrf > before.chrf:
        reason = "it misses a release check that the earlier one passes"
    note = (
        f"The model that trained longer is not exported, because {reason}. The export and the scores from"
        " student-finetuned on are those of the earlier model."
    )
    log.warning(note)
    write_bytes(model, earlier.read_bytes())
    write_json(record, read_json(record) | {"note": note})
