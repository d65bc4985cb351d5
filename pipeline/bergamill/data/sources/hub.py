"""Datasets on the Hugging Face Hub, read from their own files so that no dataset's code runs."""

import json
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch
from typing import Any
from urllib.parse import quote

from bergamill.data.formats.reading import read
from bergamill.data.sources.request import Request
from bergamill.errors import UserError
from bergamill.text.streams import Row

_HUB = "https://huggingface.co"


def _json(request: Request, address: str) -> Any:
    with request.fetch([address]).open() as stream:
        return json.load(stream)


def _patterns(files: Any, split: str) -> list[str]:
    """A card gives one pattern, a list of them, or a list of splits that have either."""
    if isinstance(files, dict):
        return _patterns(files["path"], "train") if files.get("split") == split else []
    if isinstance(files, list):
        return [pattern for each in files for pattern in _patterns(each, split)]
    return [files] if isinstance(files, str) and split == "train" else []


def _addresses(request: Request, repository: str, subset: str, split: str, revision: str) -> list[str]:
    about = _json(request, f"{_HUB}/api/datasets/{repository}/revision/{revision or 'main'}")
    subsets = {each["config_name"]: each for each in (about.get("cardData") or {}).get("configs") or []}
    patterns = _patterns(subsets.get(subset, {}).get("data_files"), split)
    names = sorted(each["rfilename"] for each in about["siblings"])
    if files := [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]:
        return [f"{_HUB}/datasets/{repository}/resolve/{about['sha']}/{quote(name)}" for name in files]
    if subsets and subset not in subsets:
        raise UserError(f"{repository} has no subset {subset}. It has {', '.join(list(subsets)[:20])}.")
    if revision:
        raise UserError(
            f"The card of {repository} lists no files for the split {split}, and the Hub converts only its newest"
            f" revision. Check the split, remove @{revision}, or name the file with url_."
        )
    return _json(request, f"{_HUB}/api/datasets/{repository}/parquet/{subset}/{split}")


def rows(request: Request) -> Iterator[Row]:
    name, _, revision = request.name.partition("@")
    parts, count = name.split(":"), len(request.languages)
    (repository, *subset, split), fields = parts[:-count], parts[-count:]
    wanted = replace(request.wanted, reading=request.wanted.reading.model_copy(update={"columns": tuple(fields)}))
    for address in _addresses(request, repository, "".join(subset) or "default", split, revision):
        yield from read([request.fetch([address])], wanted)
