"""Check search, scoring and calibration on the device against the CPU."""

import importlib.util
from collections.abc import Sequence
from dataclasses import replace

import torch

from benchmarks.gpu.machine import the_card
from benchmarks.gpu.runner import SkippedError, Trial, require
from benchmarks.gpu.small_models import batches, small_model, small_vocabs, sources
from benchmarks.gpu.updates import relative_error
from bergamill.config.options import Decoding
from bergamill.nmt import runtime
from bergamill.nmt.decode.search import search
from bergamill.nmt.models import quantization
from bergamill.nmt.models.loss import log_probabilities
from bergamill.nmt.models.model import Model
from bergamill.nmt.models.transformer import Transformer
from bergamill.nmt.models.weights import to_stored

_BEAM = Decoding(beam_size=3, precision="float32")
# Among a random model's hypotheses there are near ties, which the order of a sum can turn.
_MIN_SHARE_ALIKE = 0.9


def share_alike(found: Sequence[object], expected: Sequence[object]) -> float:
    return sum(one == other for one, other in zip(found, expected, strict=True)) / len(expected)


def _models(kind: str) -> list[Model]:
    if kind == "ensemble":
        return [small_model("teacher", seed) for seed in (1, 2)]
    if kind == "given":
        return [Transformer(replace(small_model("teacher").architecture, pre_norm=True, tied=False)).eval()]
    return [small_model(kind)]


def _scores(model: Model) -> torch.Tensor:
    return torch.cat([log_probabilities(model, batch) for batch in batches()])


def _best(translations: list[list[list[int]]]) -> list[list[int]]:
    return [best for best, *_ in translations]


def beam_search(trial: Trial, kind: str) -> str:
    device = the_card()
    models = _models(kind)
    expected = search(models, sources(), _BEAM)
    expected_scores = _scores(models[0])
    models = [model.to(device) for model in models]
    alike = share_alike(_best(search(models, sources(), _BEAM)), _best(expected))
    with runtime.autocast(device, "mixed"):
        is_whole = all(search(models, sources(), _BEAM))
        error = relative_error(_scores(models[0]), expected_scores)
    figures = f"{alike:.0%} of the translations are the CPU's; scores in mixed precision are off by {error:.1e}"
    return require(is_whole and alike >= _MIN_SHARE_ALIKE and error < 0.02, figures)


def sampling(trial: Trial) -> str:
    model = small_model("teacher")
    greedy = search([model], sources(), Decoding())
    model.to(the_card())
    of_one = share_alike(search([model], sources(), Decoding(output_sampling=("topk", 1))), greedy)
    of_many = share_alike(search([model], sources(), Decoding(output_sampling=("topk", 100))), greedy)
    figures = f"{of_one:.0%} are the CPU's greedy translations when drawn from one piece, and {of_many:.0%} from 100"
    return require(of_many < _MIN_SHARE_ALIKE <= of_one, figures)


def calibration(trial: Trial) -> str:
    model = small_model("student")
    expected = quantization.calibrate(model, sources())
    expected_scores = _scores(quantization.quantized_copy(model, expected))
    found = quantization.calibrate(model.to(the_card()), sources())
    scale_error = max(abs(found[name] / alpha - 1) for name, alpha in expected.items())
    error = relative_error(_scores(quantization.quantized_copy(model, found)), expected_scores)
    figures = f"the 8-bit scales are off by at most {scale_error:.1e}, and the scores with them by {error:.1e}"
    return require(scale_error < 0.05 and error < 0.02, figures)


def ctranslate2(trial: Trial) -> str:
    if not importlib.util.find_spec("ctranslate2"):
        raise SkippedError("it is not installed")
    from bergamill.nmt.decode.ctranslate import GpuUnusableError, Translator

    model = small_model("teacher")
    stored = to_stored(model, small_vocabs())
    try:
        exact = Translator(stored, small_vocabs(), Decoding(precision="float32"), threads=1, gpus=1)
        mixed = Translator(stored, small_vocabs(), Decoding(beam_size=3), threads=1, gpus=1)
    except GpuUnusableError as error:
        raise SkippedError(f"{error} Until then, a run translates in PyTorch.") from error
    # On a GPU it has one limit on the length for a whole batch, so only the starts can be compared.
    expected = [ids[:5] for ids in _best(search([model], sources(), Decoding()))]
    alike = share_alike([ids[:5] for ids in _best(exact(sources()))], expected)
    figures = f"{alike:.0%} of its translations start as our own do on the CPU"
    return require(all(mixed(sources())) and alike >= _MIN_SHARE_ALIKE, figures)
