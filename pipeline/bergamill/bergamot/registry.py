"""Check a model's files against the sums in the registry.json beside them."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from bergamill.errors import UserError

REGISTRY = "registry.json"
_REMEDY = f"Copy the whole export again. If you have changed the file on purpose, remove {REGISTRY}."


class NamedContent(NamedTuple):
    """A file's name for messages, and its unpacked bytes."""

    name: str
    content: bytes

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


class Registry:
    """The files of each language pair that a registry lists. Ours has one pair, and Mozilla's has many."""

    def __init__(self, file: NamedContent) -> None:
        self._name = file.name
        self.file_names: set[str] = set()
        # For each pair, the sums by the kind of file: model, lex, and vocab or srcvocab and trgvocab.
        self._pairs: list[dict[str, str]] = []
        try:
            for entries in json.loads(file.content).values():
                self.file_names.update(entry["name"] for entry in entries.values())
                sums = {kind: entry.get("expectedSha256Hash") for kind, entry in entries.items()}
                self._pairs.append({kind: sha256.lower() for kind, sha256 in sums.items() if sha256})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(
                f"{file.name} is damaged, or is no registry of models. Copy it again from the export, or remove it."
            ) from error

    def check(self, model: NamedContent, vocabs: Sequence[NamedContent], shortlist: NamedContent | None) -> None:
        """Refuse files that are not those of one listed pair. `vocabs` has the source's and the target's."""
        # Bergamot's client also takes a registry that has only names.
        if not any("model" in sums for sums in self._pairs):
            return
        model_sum = model.sha256
        sums = next((sums for sums in self._pairs if sums.get("model") == model_sum), None)
        if sums is None:
            raise self._mismatch(model)
        for kind, vocab in zip(("srcvocab", "trgvocab"), vocabs, strict=True):
            self._check_file(vocab, sums.get(kind) or sums.get("vocab"))
        if shortlist:
            self._check_file(shortlist, sums.get("lex"))

    def _check_file(self, file: NamedContent, expected: str | None) -> None:
        if expected and file.sha256 != expected:
            raise self._mismatch(file)

    def _mismatch(self, file: NamedContent) -> UserError:
        return UserError(
            f"{file.name} does not have the SHA-256 that {self._name} lists, so it is damaged or belongs to another"
            f" model, and would give nonsense. {_REMEDY}"
        )
