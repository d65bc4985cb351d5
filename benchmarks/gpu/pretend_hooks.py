"""Build and load the library that the pretend card needs. That must happen before PyTorch is imported."""

import ctypes
import importlib.util
import subprocess
from pathlib import Path

from bergamill.locations import cache_folder
from bergamill.text.atomic import atomic_path
from bergamill.text.hashing import digest

_SOURCE = Path(__file__).with_name("pretend_card.cpp")


def load_hooks() -> None:
    spec = importlib.util.find_spec("torch")
    assert spec and spec.origin
    torch = Path(spec.origin).parent
    version = (torch / "version.py").read_text()
    if "cuda: Optional[str] = None" not in version:
        raise SystemExit("A rehearsal needs a PyTorch that was built without CUDA.")
    library = cache_folder() / "pretend-card" / f"{digest([version, str(torch), _SOURCE.read_text()])}.so"
    if not library.exists():
        with atomic_path(library) as partial:
            paths = [f"-I{torch}/include", f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib"]
            options = ["-std=c++20", "-shared", "-fPIC", *paths, "-lc10", "-ltorch_cpu"]
            subprocess.run(["g++", _SOURCE, "-o", partial, *options], check=True)
    ctypes.CDLL(str(library))
