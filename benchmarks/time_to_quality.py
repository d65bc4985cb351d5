"""The CPU time in which we reach the BLEU of a peer that trains the same shape on the same data."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import eole, marian, multi30k
from benchmarks.common import show
from benchmarks.processes import cpu_seconds
from benchmarks.training import small_options
from bergamill.config.options import Training

_PEER_UPDATES = 1250
# Our rate falls to zero at the end, so each length is a training of its own. These are shares of the peer's updates.
_SHARES = (0.25, 0.3, 0.35, 0.4, 0.5, 0.65, 0.8, 1, 1.5)
# Eole has no SSRU, and neither peer gets word links.
_LIKE_THE_PEERS = {"transformer-decoder-autoreg": "self-attention", "guided-alignment-weight": 0}


class Result(NamedTuple):
    updates: int
    seconds: float
    dev_bleu: float
    test_bleu: float

    def __str__(self) -> str:
        scores = f"BLEU {self.dev_bleu:.1f} on dev, {self.test_bleu:.1f} on test"
        return f"{self.updates} updates in {self.seconds:.0f} CPU s; {scores}"


def _options(updates: int, precision: str) -> dict[str, Any]:
    return small_options(updates, precision) | _LIKE_THE_PEERS


def _result(data: Path, updates: int, seconds: float, translate: Callable[[list[str]], list[str]]) -> Result:
    dev = multi30k.sources(data, "dev")
    found = translate(dev + multi30k.sources(data, "test"))
    dev_bleu = multi30k.bleu(data, "dev", found[: len(dev)])
    return Result(updates, seconds, dev_bleu, multi30k.bleu(data, "test", found[len(dev) :]))


def _peer_results(data: Path, updates: int, marian_binary: Path | None) -> dict[str, Result]:
    options = Training.model_validate(_options(updates, "float32"))
    results = {"Eole": _result(data, updates, eole.train(data, options), partial(eole.translate, data))}
    if marian_binary:
        seconds = marian.train(marian_binary, data, options)
        results["Marian"] = _result(data, updates, seconds, partial(marian.translate, marian_binary, data))
    return results


def _our_result(data: Path, updates: int, precision: str) -> Result:
    folder = data / f"quality {precision} {updates}"
    (seconds,) = cpu_seconds(multi30k.job_program(_options(updates, precision), data / "train.tsv", folder))
    return _result(data, updates, seconds, partial(multi30k.translate, data, folder / "model.npz"))


def time_to_quality(data: Path, marian_binary: Path | None, precisions: list[str], scale: float) -> None:
    """Train ever longer, until the dev set's BLEU is each peer's. The test set chooses nothing."""
    updates = max(4, round(_PEER_UPDATES * scale))
    peers = _peer_results(data, updates, marian_binary)
    for name, peer in peers.items():
        show(f"{name}, float32", str(peer))
    shares = list(_SHARES)
    for precision in precisions:
        ahead = dict(peers)
        for share in list(shares):
            ours = _our_result(data, round(updates * share), precision)
            show(f"Bergamill, {precision}", str(ours))
            for name in [name for name, peer in ahead.items() if ours.dev_bleu >= peer.dev_bleu]:
                show("", f"{ahead.pop(name).seconds / ours.seconds:.2f} times as fast to {name}'s BLEU")
            if not ahead:
                break
            if len(ahead) == len(peers):
                # Another precision will not do with fewer updates.
                shares.remove(share)
        for name in ahead:
            show("", f"{name}'s BLEU was not reached")
