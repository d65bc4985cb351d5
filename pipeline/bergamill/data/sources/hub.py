"""Datasets on the Hugging Face Hub, read from their own files so that no dataset's code runs."""

import json
import logging
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import Any
from urllib.parse import quote

from bergamill.data.formats.query import Query
from bergamill.data.formats.reading import read
from bergamill.data.formats.source import Source
from bergamill.data.sources.request import Request
from bergamill.data.web import NotThere
from bergamill.errors import UserError
from bergamill.text.streams import Row

log = logging.getLogger(__name__)
_HUB = "https://huggingface.co"
# The branch that holds the Hub's own conversion, in folders such as SUBSET/train, train-part1 or partial-train.
_CONVERSION = "refs/convert/parquet"


def _fetch_json(request: Request, address: str) -> Any:
    with request.fetch([address]).open() as stream:
        return json.load(stream)


def _describe(request: Request, repository: str, revision: str) -> Any:
    """Return the Hub's record of a revision: its hash, its files and its card."""
    return _fetch_json(request, f"{_HUB}/api/datasets/{repository}/revision/{quote(revision, safe='')}")


def _file_patterns(files: Any, split: str) -> list[str]:
    """Return the patterns of a split's files. A card gives one pattern, a list of them, or a list of splits."""
    if isinstance(files, dict):
        return _file_patterns(files["path"], "train") if files.get("split") == split else []
    if isinstance(files, list):
        return [pattern for item in files for pattern in _file_patterns(item, split)]
    # A pattern without a split belongs to `train`.
    return [files] if isinstance(files, str) and split == "train" else []


def _matches(parts: list[str], pattern: list[str]) -> bool:
    """Match a path with a glob, both split at their slashes. `*` stays inside a folder, and `**` is any folders."""
    if not pattern or not parts:
        return not pattern and not parts
    if pattern[0] == "**":
        return len(pattern) == 1 or _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatch(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def _matching_files(names: list[str], patterns: list[str], folder: str) -> list[str]:
    """Return the files that a card's patterns name, inside its `data_dir`."""
    globs = [posixpath.normpath(posixpath.join(folder, pattern)).split("/") for pattern in patterns]
    data_files = [name for name in names if posixpath.basename(name) != "README.md" and "/." not in f"/{name}"]
    return [name for name in data_files if any(_matches(name.split("/"), glob) for glob in globs)]


def _warn_if_cut_short(request: Request, repository: str, subset: str, split: str) -> None:
    try:
        files = _describe(request, repository, _CONVERSION)["siblings"]
    except NotThere:
        return
    if any(file["rfilename"].startswith(f"{subset}/partial-{split}") for file in files):
        log.warning(
            "%s is read from the Hub's conversion to Parquet, which holds only its first 5 GB. For all of it, name"
            " its own files with url_.",
            repository,
        )


def _addresses(request: Request, repository: str, subset: str, split: str, revision: str) -> list[str]:
    """Return the files that the dataset's card lists for a split, or else the Hub's conversion to Parquet."""
    info = _describe(request, repository, revision or "main")
    card = info.get("cardData") or {}
    subsets = {config["config_name"]: config for config in card.get("configs") or []}
    config = subsets.get(subset, {})
    names = sorted(file["rfilename"] for file in info["siblings"])
    if revision == _CONVERSION:
        _warn_if_cut_short(request, repository, subset, split)
        converted = re.compile(rf"{re.escape(subset)}/(partial-)?{re.escape(split)}(-part\d+)?/[^/]+\.parquet")
        files = list(filter(converted.fullmatch, names))
    else:
        patterns = _file_patterns(config.get("data_files"), split)
        files = _matching_files(names, patterns, config.get("data_dir") or "")
    if files:
        return [f"{_HUB}/datasets/{repository}/resolve/{info['sha']}/{quote(name)}" for name in files]
    if subsets and subset not in subsets:
        raise UserError(f"{repository} has no subset {subset}. It has {', '.join(list(subsets)[:20])}.")
    if revision:
        raise UserError(
            f"The card of {repository} lists no files for the split {split}, and the Hub converts only its newest"
            f" revision. Check the split, remove @{revision}, or name the file with url_."
        )
    _warn_if_cut_short(request, repository, subset, split)
    return _fetch_json(request, f"{_HUB}/api/datasets/{repository}/parquet/{subset}/{split}")


def _query_for(request: Request, file: Source, fields: tuple[str, ...]) -> Query:
    """Return how to read a file. One of plain text has no fields, and the Hub calls each of its lines `text`."""
    if file.suffix == "txt" and fields == ("text",):
        return request.plain_text_query
    return request.query.with_options(columns=fields)


def rows(request: Request) -> Iterator[Row]:
    """Yield the rows of a dataset named REPOSITORY[:SUBSET]:SPLIT:FIELD[:FIELD][@REVISION]."""
    name, _, revision = request.name.partition("@")
    parts = name.split(":")
    field_count = len(request.languages)
    fields = tuple(parts[-field_count:])
    repository, *subset, split = parts[:-field_count]
    for address in _addresses(request, repository, "".join(subset) or "default", split, revision):
        file = request.fetch([address])
        yield from read([file], _query_for(request, file, fields))
