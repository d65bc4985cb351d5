"""Choose among the models that Firefox has released the one that suits a language pair best as a parent."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from bergamill.config.languages import closeness, language, share_of_speakers_of

REGISTRY = "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data/db/models.json"
LICENSE = "MPL-2.0"
_PAIR = re.compile(r"\w+-\w+")
# A smaller one gets more updates in the same time.
_ARCHITECTURES = ("tiny", "base-memory", "base")


class FirefoxModel(NamedTuple):
    src: str
    trg: str
    architecture: str
    url: str
    vocabs: list[str]


def _released(registry: dict[str, Any]) -> Iterator[FirefoxModel]:
    base = registry["baseUrl"].rstrip("/")
    for pair, entries in registry["models"].items():
        src, _, trg = pair.partition("-")
        for entry in entries:
            is_released = str(entry.get("releaseStatus")).startswith("Release")
            if is_released and entry["architecture"] in _ARCHITECTURES and _PAIR.fullmatch(pair):
                addresses = {kind: f"{base}/{file['path']}" for kind, file in entry["files"].items()}
                vocabs = [addresses[kind] for kind in ("vocab", "srcVocab", "trgVocab") if kind in addresses]
                yield FirefoxModel(src, trg, entry["architecture"], addresses["model"], vocabs)


def _fitness(model: FirefoxModel, src: str, trg: str) -> tuple[float, ...]:
    sides = [(model.trg, trg), (model.src, src)]
    return (
        *(closeness(*side) > 0 for side in sides),
        sum(language(theirs).script == language(ours).script for theirs, ours in sides),
        # A language that is spoken in the same country has lent words and names.
        round(sum(share_of_speakers_of(theirs, ours) for theirs, ours in sides if not closeness(theirs, ours)), 1),
        -_ARCHITECTURES.index(model.architecture),
    )


def find_parent(src: str, trg: str, registry: bytes) -> FirefoxModel | None:
    """Return a model that shares a side with the pair, if there is one and the registry can be read."""
    try:
        models = list(_released(json.loads(registry)))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    sharing = [model for model in models if closeness(model.src, src) or closeness(model.trg, trg)]
    return max(sharing, key=lambda model: _fitness(model, src, trg), default=None)
