"""Write models as Marian does, and give them to a run."""

import io

import numpy as np
import yaml

from bergamill.config.continuation import GivenModel
from bergamill.config.datasets import Places
from bergamill.config.settings import GivenModelSettings
from bergamill.pretrained import importing


def as_marian(model, **changes):
    """Without the record that we add."""
    config = np.frombuffer(yaml.safe_dump(model.config | changes).encode() + b"\0", np.int8)
    with io.BytesIO() as file:
        np.savez(file, **model.weights, **{"special:model.yml": config})
        return file.getvalue()


def take_model(folder, files, url="model", languages=("en", "de"), mirrors=None, settings=None, **given):
    """Save the files, and import the model at `url` into a folder, which is returned."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    model = GivenModel(urls=(str(url),), **{"mode": "use"} | given)
    fields = {"given": model, "languages": languages, "is_student": False} | (settings or {})
    importing.model(
        settings=GivenModelSettings(**fields), places=Places(folder, mirrors or {}), folder=folder / "given"
    )
    return folder / "given"
