import struct
from itertools import pairwise

import numpy as np
import pytest

from bergamill.bergamot.model_file import INTGEMM8, model_items, read_items, write_items
from bergamill.bergamot.shortlist_file import shortlist_bytes
from bergamill.nmt.npz import StoredModel
from bergamill.text.compression import open_bytes
from harness import shared


def test_a_matrix_is_stored_transposed_with_its_multiplier():
    matrix = np.array([[0.5, -0.25, 0], [0.125, 0, 0.5]], np.float32)
    model = StoredModel({"Wemb": matrix, "layer_W": matrix}, {"type": "transformer"})

    items = {item.name: item for item in read_items(write_items(model_items(model, {"Wemb": 2, "layer_W": 3})))}

    assert (items["layer_W"].type, items["layer_W"].shape) == (INTGEMM8, (2, 3))
    assert struct.unpack_from("<6bf", items["layer_W"].data) == (127, 32, -64, 0, 0, 127, 254)
    assert struct.unpack_from("<6bf", items["Wemb"].data) == (127, -64, 0, 32, 0, 127, 254)
    assert items["none_QuantMultA"].data == items["Wemb_QuantMultA"].data == struct.pack("<f252x", 2)


@pytest.mark.parametrize(("weight", "alpha"), [(np.nan, 1), (1, np.inf), (1, 0)])
def test_a_broken_model_is_never_written(weight, alpha):
    with pytest.raises(ValueError, match="Wemb"):
        model_items(StoredModel({"Wemb": np.full((2, 2), weight)}, {}), {"Wemb": alpha})


def test_a_released_shortlist_is_written_again_byte_for_byte():
    with open_bytes(next(shared("bergamot/ende").glob("lex*"))) as stream:
        released = stream.read()
    offset_count, id_count = struct.unpack_from("<2Q", released, 32)
    offsets = struct.unpack_from(f"<{offset_count}Q", released, 48)
    ids = struct.unpack_from(f"<{id_count}I", released, 48 + 8 * offset_count)

    assert shortlist_bytes([ids[start:end] for start, end in pairwise(offsets)]) == released
