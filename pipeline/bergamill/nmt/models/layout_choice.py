"""Choose the fastest layout in which a device can train a model."""

import importlib.util
from pathlib import Path

import torch

from bergamill.config.options import Shape
from bergamill.locations import cache_folder
from bergamill.nmt.models.packed_layout import PackedLayout
from bergamill.nmt.models.plain_layout import PlainLayout
from bergamill.text.hashing import digest
from bergamill.toolchain.environments import missing_build_tools

# A wider head's tiles do not fit in a card's shared memory.
_MAX_TRITON_HEAD_SIZE = 128


def failure_note(device: torch.device) -> Path:
    """Return the file in which the machine check says that Triton's kernels or their graphs fail on such a card."""
    software = [torch.cuda.get_device_name(device), str(torch.__version__)]
    return cache_folder() / "gpus" / f"failed-{digest(software)}.txt"


def triton_obstacle(device: torch.device) -> str | None:
    """Return why Triton cannot serve this card, if it cannot."""
    if torch.cuda.get_device_capability(device) < (7, 0):
        return "the card is older than a V100"
    if not importlib.util.find_spec("triton"):
        return "Triton is not installed"
    if missing := missing_build_tools("gcc"):
        return f"Triton needs {' and '.join(missing)} on the card's machine"
    if (note := failure_note(device)).exists():
        return f"Triton's kernels failed a check ({note.read_text()}; to try again, delete {note})"
    return None


def training_layout(device: torch.device, shape: Shape) -> type[PackedLayout]:
    if device.type == "cpu":
        from bergamill.nmt.models.tight_layout import TightLayout

        return TightLayout
    is_too_wide = shape.type == "transformer" and shape.dim_emb > _MAX_TRITON_HEAD_SIZE * shape.transformer_heads
    if is_too_wide or triton_obstacle(device):
        return PlainLayout
    from bergamill.nmt.models.triton_layout import TritonLayout

    return TritonLayout
