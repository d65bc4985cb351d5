"""A CUDA device for a PyTorch that has none, so that the code's CUDA branches can run anywhere.

Its tensors hold real values, follow CUDA's autocast, refuse to mix with the CPU's, and notice when the host waits.
It stands for a card that Triton cannot serve, and shows nothing of kernels, graphs, NCCL, memory or speed.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
_CARD = SimpleNamespace(name="pretend card", total_memory=8 << 30, forbids_waiting=False)
_COPIES = (aten.copy_.default, aten._to_copy.default)
# Their indices may be on the host.
_INDEXING = (aten.index.Tensor, aten.index_put.default, aten.index_put_.default, aten._index_put_impl_.default)
# Their result is a number on the host, or has a size that depends on values.
_READS = (aten._local_scalar_dense.default, aten.nonzero.default, aten.masked_select.default, aten.equal.default)


class CardTensor(Tensor):
    """Says that it is on `cuda:0`, and keeps its values in a CPU's tensor."""

    held: Tensor
    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    @staticmethod
    def __new__(cls: Any, held: Tensor) -> "CardTensor":
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "dtype": held.dtype}
        tensor = cls._make_wrapper_subclass(cls, held.shape, device=torch.device("cuda", 0), **layout)
        tensor.held = held
        return tensor

    def __repr__(self, **_: Any) -> str:  # type: ignore[override]
        return f"CardTensor({self.held})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.held.__reduce_ex__(protocol)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        twin = CardTensor(self.held.clone()).requires_grad_(self.requires_grad)
        return nn.Parameter(twin, self.requires_grad) if isinstance(self, nn.Parameter) else twin

    def tolist(self) -> Any:
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        return _dispatch(function, args, kwargs or {})


def _gru_cell(from_input: Tensor, from_state: Tensor, state: Tensor, *biases: Tensor) -> tuple[Tensor, Tensor]:
    """CUDA's fused cell. Its second result is all that the backward pass gets."""
    if len({each.dtype for each in (from_input, from_state, state, *biases)}) > 1:
        raise RuntimeError("The fused GRU cell takes one type.")
    input_bias, state_bias = biases or (0, 0)
    inputs = (from_input.float() + input_bias).chunk(3, 1)
    states = (from_state.float() + state_bias).chunk(3, 1)
    reset = (inputs[0] + states[0]).sigmoid()
    update = (inputs[1] + states[1]).sigmoid()
    candidate = (inputs[2] + reset * states[2]).tanh()
    kept = torch.cat([reset, update, candidate, state, states[2]], dim=1)
    return candidate.lerp(state.float(), update).to(state.dtype), kept.to(state.dtype)


def _gru_cell_backward(grad: Tensor, kept: Tensor, has_bias: bool) -> tuple[Tensor | None, ...]:
    reset, update, candidate, state, state_part = kept.float().chunk(5, 1)
    at_candidate = grad * (1 - update) * (1 - candidate**2)
    at_gates = [at_candidate * state_part * reset * (1 - reset), grad * (state - candidate) * update * (1 - update)]
    at_sums = [torch.cat([*at_gates, last], dim=1).to(grad.dtype) for last in (at_candidate, at_candidate * reset)]
    return *at_sums, (grad * update).to(grad.dtype), *(each.sum(0) if has_bias else None for each in at_sums)


def _widening(softmax: Any) -> Callable[[Tensor, int, bool], Tensor]:
    return lambda x, dim, to_float: softmax(x.float() if to_float else x, dim, False)


# What only CUDA has kernels for.
_SUBSTITUTES: dict[Any, Callable[..., Any]] = {
    aten._thnn_fused_gru_cell.default: _gru_cell,
    aten._thnn_fused_gru_cell_backward.default: _gru_cell_backward,
    aten._softmax.default: _widening(aten._softmax),
    aten._log_softmax.default: _widening(aten._log_softmax),
    aten._softmax_backward_data.default: lambda grad, out, dim, dtype: aten._softmax_backward_data(
        grad, out, dim, grad.dtype
    ).to(dtype),
}


def _refuse_mixed_devices(function: Any, args: Any, tensors: list[Tensor]) -> None:
    if function in _INDEXING and isinstance(args[0], CardTensor):
        tensors = [each for each in args[2:] if isinstance(each, Tensor)]
    written = tree_leaves(args[0]) if function._schema.is_mutable else []
    # A single number may be on the host, unless it is written to.
    strays = [each for each in tensors if each.ndim] + written
    if function.namespace == "mkldnn" or not all(isinstance(each, CardTensor) for each in strays):
        raise RuntimeError(f"Expected all tensors to be on the same device, but found cuda:0 and cpu in {function}.")


def _makes_host_wait(function: Any, args: Any, ends_on_card: bool) -> bool:
    has_mask = function in _INDEXING and any(index is not None and index.dtype == torch.bool for index in args[1])
    return function in _READS or has_mask or not ends_on_card


def _dispatch(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
    reads_card = any(isinstance(each, CardTensor) for each in tensors)
    device = args[0].device if function is aten.copy_.default else kwargs.get("device")
    ends_on_card = torch.device(device).type == "cuda" if device else reads_card
    if not reads_card and not ends_on_card:
        return function(*args, **kwargs)
    if reads_card and function not in _COPIES:
        _refuse_mixed_devices(function, args, tensors)
    if _CARD.forbids_waiting and _makes_host_wait(function, args, ends_on_card):
        raise RuntimeError(f"The host waits for the card in {function}.")
    on_host = kwargs | ({"device": torch.device("cpu")} if kwargs.get("device") else {})
    held_args, held_kwargs = tree_map_only(CardTensor, lambda each: each.held, (args, on_host))
    with torch._C._DisableAutocast():
        result = _SUBSTITUTES.get(function, function)(*held_args, **held_kwargs)
    if function is aten.copy_.default:
        return args[0]
    if not ends_on_card or result is None:
        return result
    result = tree_map_only(Tensor, CardTensor, result)
    return return_and_correct_aliasing(function, args, kwargs, result) if reads_card else result


class _Creation(TorchDispatchMode):
    """Sees the operators that make a card's tensor from none."""

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _dispatch(function, args, kwargs or {})


_NOTHING_TO_DO = (
    "_lazy_init",
    "set_device",
    "empty_cache",
    "manual_seed_all",
    "synchronize",
    "reset_peak_memory_stats",
)
_ANSWERS = {
    "is_available": True, "is_bf16_supported": True, "is_current_stream_capturing": False, "device_count": 1,
    "current_device": 0, "get_device_properties": _CARD, "get_device_name": _CARD.name, "max_memory_allocated": 0,
    "get_device_capability": (6, 1), **dict.fromkeys(_NOTHING_TO_DO),
}  # fmt: skip


@contextmanager
def pretend_card() -> Iterator[None]:
    """Have PyTorch see the card. `pretend_hooks.load_hooks` must have been called."""
    move = nn.Module.to

    def move_keeping_parameters(module: nn.Module, *arguments: Any) -> nn.Module:
        # As on a real card, tied embeddings stay one parameter.
        with patch.object(torch.__future__, "_swap_module_params_on_conversion", True):
            return move(module, *arguments)

    functions: dict[str, Any] = {name: lambda *_, answer=answer, **__: answer for name, answer in _ANSWERS.items()}
    functions["manual_seed"] = torch.default_generator.manual_seed
    functions["set_sync_debug_mode"] = lambda mode: setattr(_CARD, "forbids_waiting", mode == "error")
    with ExitStack() as stack:
        stack.enter_context(patch.multiple(torch.cuda, **functions))
        stack.enter_context(patch.object(Tensor, "pin_memory", lambda tensor: tensor))
        stack.enter_context(patch.object(nn.Module, "to", move_keeping_parameters))
        stack.enter_context(torch.autograd.set_multithreading_enabled(False))
        stack.enter_context(_Creation())
        yield
