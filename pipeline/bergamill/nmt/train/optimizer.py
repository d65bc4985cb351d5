"""The optimizers."""

import math
from collections import defaultdict
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bergamill.config.options import Training
from bergamill.nmt.models.kernels import add_batched_product, batched_matmul
from bergamill.nmt.models.model import Model
from bergamill.nmt.runtime import reduced_precision

# Each step maps a singular value s to a s + b s^3 + c s^5. Three steps bring those from 0.02 to 1 near 1, with room for
# the rounding of 16 bits. The usual five gave no better model for an update: see docs/measurements.md.
_STEPS = ((5.8347, -14.1444, 9.4656), (3.6439, -3.4453, 0.8993), (2.1304, -1.4539, 0.3342))
# A CPU orthogonalises about this many floats at a time, which stay in its cache.
_CHUNK_FLOATS = 1 << 18
# On a card it is a tensor, which a replayed step reads anew.
Rate = Tensor | float


def orthogonalise(x: Tensor) -> Tensor:
    """Bring the singular values of [count, rows, columns] near 1, by Newton-Schulz steps."""
    if x.size(1) < x.size(2):
        return orthogonalise(x.mT).mT
    for number, (a, b, c) in enumerate(_STEPS):
        gram = batched_matmul(x.mT, x)
        if number == 0:
            # This bounds the square of the largest singular value more closely than the matrix's own norm does.
            bound = torch.linalg.vector_norm(gram, dim=(1, 2), keepdim=True, dtype=torch.float64) + 1e-14
            gram = gram / bound.to(x.dtype)
            x = x * bound.rsqrt().to(x.dtype)
        x = add_batched_product(x, x, add_batched_product(gram, gram, gram, b, c), a, 1)
    return x


class Chunk(NamedTuple):
    """Matrices of one shape, which are orthogonalised together."""

    parameters: list[nn.Parameter]
    # The velocities of all matrices of that shape are one tensor, in the state of the first. These are its rows.
    first_of_shape: nn.Parameter
    rows: slice


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalised, and scaled so that it takes Adam's learning rate.

    torch.optim.Muon works in bfloat16 a matrix at a time, which is very slow on most CPUs.
    """

    def __init__(self, parameters: list[nn.Parameter], momentum: float, dtype: torch.dtype) -> None:
        super().__init__(parameters, {"lr": 0.0, "momentum": momentum})
        self._dtype = dtype
        by_shape = defaultdict(list)
        for parameter in parameters:
            by_shape[parameter.shape].append(parameter)
        self.chunks: list[Chunk] = []
        for shape, alike in sorted(by_shape.items(), key=lambda item: -item[0].numel()):
            self.state[alike[0]]["velocity"] = alike[0].new_zeros(len(alike), *shape)
            count = max(1, _CHUNK_FLOATS // shape.numel()) if alike[0].is_cpu else len(alike)
            all_rows = [slice(start, start + count) for start in range(0, len(alike), count)]
            self.chunks += [Chunk(alike[rows], alike[0], rows) for rows in all_rows]

    @torch.no_grad()
    def step_chunk(self, chunk: Chunk, rate: Rate) -> None:
        momentum = self.param_groups[0]["momentum"]
        velocity = self.state[chunk.first_of_shape]["velocity"][chunk.rows]
        gradients = torch.stack([parameter.grad for parameter in chunk.parameters if parameter.grad is not None])
        velocity.lerp_(gradients, 1 - momentum)
        directions = orthogonalise(gradients.lerp_(velocity, momentum).to(self._dtype))
        weights: list[Tensor] = list(chunk.parameters)
        steps = directions.float().contiguous().mul_(rate * 0.2 * math.sqrt(max(velocity.shape[1:])))
        torch._foreach_sub_(weights, steps.unbind())


def make_adam(parameters: list[nn.Parameter], options: Training, factor: float) -> torch.optim.Adam:
    """Return Adam with its state made, which it would otherwise make in whichever process first steps it."""
    beta1, beta2, epsilon = options.optimizer_params
    adam = torch.optim.Adam([{"params": parameters, "factor": factor}], betas=(beta1, beta2), eps=epsilon, fused=True)
    for each in parameters:
        averages = {"exp_avg": torch.zeros_like(each), "exp_avg_sq": torch.zeros_like(each)}
        adam.state[each] = {"step": each.new_zeros(()), **averages}
    return adam


def step_adam(adam: torch.optim.Optimizer, rate: Rate) -> None:
    is_recorded = isinstance(rate, Tensor) and torch.cuda.is_current_stream_capturing()
    adam.param_groups[0].update(lr=rate, capturable=is_recorded)
    adam.step()


def make_optimizers(model: Model, options: Training) -> list[torch.optim.Optimizer]:
    """Return Adam, and Muon if it is chosen. Muon takes the layers' matrices, and never embeddings or vectors."""
    for_muon: list[nn.Parameter] = []
    for_adam: list[nn.Parameter] = []
    tables = (model.src_embeddings, model.trg_embeddings, model.output.weight)
    for parameter in model.parameters():
        is_embedding = any(parameter is table for table in tables)
        is_matrix = parameter.ndim == 2 and min(parameter.shape) > 1 and not is_embedding
        if is_matrix and options.optimizer == "muon":
            for_muon.append(parameter)
        else:
            for_adam.append(parameter)
    adam = make_adam(for_adam, options, options.adam_rate_factor if for_muon else 1)
    if not for_muon:
        return [adam]
    in_bfloat16 = reduced_precision(model.output.bias.device, options.precision) is torch.bfloat16
    return [adam, Muon(for_muon, options.optimizer_params[0], torch.bfloat16 if in_bfloat16 else torch.float32)]
