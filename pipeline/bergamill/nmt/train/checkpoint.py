"""Everything that training needs to carry on, in one file that is replaced atomically."""

import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from bergamill import migration, paths
from bergamill.errors import UserError
from bergamill.runs.earlier_training import forget_earlier, link_or_copy
from bergamill.text.atomic import atomic_path

_FORMAT = 1


def read_checkpoint(path: Path, mapped: bool = False) -> dict[str, Any]:
    """Load a checkpoint. Only tensors and plain values are accepted, so a stranger's file runs no code."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True, mmap=mapped)
    except Exception as error:  # torch raises half a dozen kinds for a broken file
        cause = str(error).partition("\n")[0][:100]
        raise UserError(
            f"{path.absolute()} is damaged ({cause}). Put a copy back, or delete it to train from the start."
        ) from error


@dataclass(frozen=True)
class Checkpoint:
    """The checkpoint file of one model, and the copy of its results that is kept once training ends.

    Both are taken to be this training's own: before a job starts, the workflow clears away those of any other.
    """

    path: Path

    def save(self, state: dict[str, Any]) -> None:
        # Through a Python file, a full disk shows as what it is.
        with atomic_path(self.path) as partial, partial.open("wb") as file:
            torch.save({"format": _FORMAT, **state}, file)

    @property
    def _finished_copies(self) -> Path:
        return self.path.with_name(paths.FINISHED_COPY_NAME)

    def finish(self, results: list[Path]) -> None:
        """Keep hard links to the results, and keep the checkpoint as the state from which to train longer.

        Snakemake deletes a job's results if it did not see the job end. The links let `restore` bring them back.
        """
        shutil.rmtree(self._finished_copies, ignore_errors=True)
        with atomic_path(self._finished_copies / "model") as partial:
            partial.mkdir()
            for result in results:
                link_or_copy(result, partial / result.name)
        self.path.replace(self.path.with_name(paths.LAST_STATE_NAME))
        forget_earlier(self.path.parent)

    def restore(self, results: list[Path]) -> bool:
        """Bring back the results of a finished training, and return whether there was one."""
        # The copy's folder may have any name. A hidden one is half written.
        for folder in self._finished_copies.glob("[!.]*"):
            copies = [folder / result.name for result in results]
            # A link is damaged together with its file.
            if all(copy.exists() and (copy.suffix != ".npz" or zipfile.is_zipfile(copy)) for copy in copies):
                for copy, result in zip(copies, results, strict=True):
                    result.unlink(missing_ok=True)
                    link_or_copy(copy, result)
                forget_earlier(self.path.parent)
                return True
        return False

    def load(self) -> dict[str, Any] | None:
        """Return the saved state, or None if there is none."""
        return migration.upgrade_checkpoint(read_checkpoint(self.path)) if self.path.exists() else None
