"""What the model card, the bundles and the report call a dataset, a file or an address.

They are published, so they show no folder and no credential. A token cannot be told by its look, so nothing is taken
out of a location: only what is known to be harmless is kept of it.
"""

import re
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from bergamill import paths
from bergamill.config.datasets import MODIFIERS, Dataset, file_safe
from bergamill.config.schema import Config
from bergamill.locations import cache_folder
from bergamill.text.atomic import read_json

HIDDEN = "(hidden)"
# These take a login only in a header or a query, so their paths are never secret.
_PUBLIC_PLACES = (
    "api.openai.com/", "data.hplt-project.org/", "data.statmt.org/", "dl.fbaipublicfiles.com/", "github.com/",
    "huggingface.co/", "object.pouta.csc.fi/OPUS-", "object.pouta.csc.fi/Tatoeba-", "opus.nlpl.eu/",
    "pontoon.mozilla.org/", "raw.githubusercontent.com/", "statmt.org/", "zenodo.org/record",
    "storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data/",
)  # fmt: skip
_PUBLIC_ADDRESS = re.compile(rf"https?://(www\.)?({'|'.join(map(re.escape, _PUBLIC_PLACES))})[\w./\[\]%+-]*")
_SUFFIXES = (
    "bin", "bz2", "csv", "docx", "epub", "ftl", "gguf", "json", "jsonl", "npz", "ods", "odt", "parquet", "properties",
    "sgm", "spm", "srt", "tar", "tgz", "tmx", "tsv", "txt", "xlf", "xliff", "xlsx", "xml", "yaml", "yml", "zip", "zst",
)  # fmt: skip
_WORD = r"([A-Z]?[a-z]{1,14}([A-Z][a-z]{2,14})?|[A-Z]{2,5})\d{0,4}|\d{1,8}|\w{1,3}|\[LANG3?\]"
_SUFFIX = rf"{'|'.join(_SUFFIXES)}|[a-z]{{2}}|\[LANG3?\]"
# Short words or numbers, and a file's suffix. A run's files that start with url_ are named after an address.
_PLAIN_NAME = re.compile(rf"(?!url_)({_WORD})([._ -]({_WORD})){{0,11}}\.({_SUFFIX})")
_OWN_DATASET = re.compile(rf"(?P<importer>file|url)_(aug-(?P<modifier>{'|'.join(MODIFIERS)})_)?(?P<name>.+)", re.DOTALL)
# An update's test sets all have one file name, in folders that are named after the base's sets.
_INHERITED_SET = re.compile(r"(.*/)?datasets/test/(?!url_)(file_)?(?P<name>[\w-]+?)(_[0-9a-f]{6})?/imported\.tsv\.zst")
_SHORT_NUMBER = re.compile(r"-?[\d.]{1,6}")
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
# The config's keys whose values are prose or labels. Any other value with a slash is taken for a location.
_TEXT_KEYS = ("prompt", "prefix", "delimiter", "columns", "sheet")
_KEYS_BY_DATASET = ("dataset-options", "dataset-thresholds")
# Such as and/or, 3/4, export/ and <b>bold</b>.
_NO_PATH = re.compile(r"[^\w/~.]*[\w-]+/[\w-]*[^\w/]*|/|[^/]*</\w+>[^/]*")
_IN_PUNCTUATION = re.compile(r"""(['"`(\[{<]*)(.*?(?:\[LANG3?\])?)(['"`)\]}>.,:;]*)""", re.DOTALL)


def _own_dataset(key: str) -> Dataset | None:
    """Return the dataset, if the key is one that holds a path or an address."""
    match = _OWN_DATASET.fullmatch(key)
    return Dataset(match["importer"], match["name"], match["modifier"]) if match else None


def _is_service_dataset(key: str) -> bool:
    try:
        return Dataset.parse(key).importer not in ("file", "url")
    except ValueError:
        return False


def _plain_file_name(location: str) -> str:
    without_query = re.split(r"[?#]", location)[0]
    path = re.sub(r".*://[^/]*", "", without_query)
    name = unquote(path.rpartition("/")[2])
    return name if _PLAIN_NAME.fullmatch(name) else HIDDEN


def public_name(location: str) -> str:
    """Return what may be published of a dataset's key, a path or an address."""
    dataset = _own_dataset(location)
    if dataset and dataset.importer == "file":
        inherited = _INHERITED_SET.fullmatch(dataset.name)
        name = inherited["name"] if inherited else dataset.name.rpartition("/")[2]
        return Dataset("file", name, dataset.modifier).key
    if dataset:
        name = dataset.name if _PUBLIC_ADDRESS.fullmatch(dataset.name) else _plain_file_name(dataset.name)
        return Dataset("url", name, dataset.modifier).key
    is_bare = "/" not in location and not location.startswith("~")
    if is_bare or _is_service_dataset(location) or _PUBLIC_ADDRESS.fullmatch(location):
        return location
    return _plain_file_name(location)


def public_license(written: str) -> str:
    """Return a licence's name or address. The address is there for readers to open, so it keeps its host and path."""
    if written.startswith(("/", "~", "./", "../")):
        return public_name(written)
    return re.sub(r"(https?://)(?:[^/\s]*@)?([^?#;\s]*)\S*", r"\1\2", written)


def _numbered(name: str, taken: Container[str]) -> str:
    number = 1
    candidate = name
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def _strings(value: Any) -> Iterator[str]:
    """Yield the keys and values of a config's tree that may be locations."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in _TEXT_KEYS:
                yield from _strings([key, item])
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def _word_pattern(locations: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for text between spaces. The spaces in these locations' folders and files do not end it."""
    parts = {part for location in locations for part in f"{location}/{unquote(location)}".split("/")}
    spaced = sorted((part for part in parts if len(part.split()) > 1), key=len, reverse=True)
    patterns = [re.sub(r"\\\[LANG3?\\\]", r"\\S+?", re.escape(part)) for part in spaced]
    piece = "|".join([*patterns, r"\S"])
    return re.compile(f"(?:{piece})+")


class PublicNames:
    """`public_name` for all that one config names. Datasets that would share a name are numbered."""

    def __init__(
        self, settings: dict[str, Any], hub_names: Iterable[str] = (), other_strings: Iterable[str] = ()
    ) -> None:
        """`settings` is the config's tree, and `other_strings` may hold further paths that messages mention."""
        self._names = {name: name for name in hub_names}
        taken: set[str] = set()
        for key in dict.fromkeys(_strings(settings.get("datasets"))):
            if dataset := _own_dataset(key):
                name = _numbered(public_name(key), taken)
                taken.add(name)
                for alias in (file_safe(key), dataset.file_name):
                    self._names.setdefault(alias, name)
                self._names[key] = name
                if "/" in dataset.name and not dataset.modifier:
                    self._names[dataset.name] = name

        locations = set()
        for text in {*_strings(settings), *other_strings}:
            if dataset := _own_dataset(text):
                locations.add(dataset.name)
            elif "/" in text:
                locations.add(text)
        self._first_folders = {location.partition("/")[0] for location in locations if "/" in location} - {""}
        self._word = _word_pattern(locations)

    @classmethod
    def of_run(cls, config: Config) -> Self:
        on_hub = [name for name in config.possible_hub_names if _HUB_NAME.fullmatch(name)]
        # A job's warning outlives the config that it ran under.
        runs = (config.run_folder, *config.resolved.bases)
        earlier = [read_json(file) for run in runs for file in run.glob(paths.snapshot("*"))]
        folders = [str(folder.absolute()) for folder in (config.run_folder, Path.home(), cache_folder())]
        return cls(
            config.model_dump(mode="json"),
            hub_names=[name for name in on_hub if name not in config.resolved.content],
            other_strings=[*folders, *_strings(earlier)],
        )

    def of(self, location: str) -> str:
        return self._names.get(location) or public_name(location)

    def in_text(self, text: str) -> str:
        """Return a message with a public name in the place of each key, path and address."""
        return self._word.sub(self._in_word, text)

    def _in_word(self, word: re.Match[str]) -> str:
        parts = _IN_PUNCTUATION.fullmatch(word[0])
        assert parts
        before, core, after = parts.groups()
        if core not in self._names and not _own_dataset(core):
            is_prose = _NO_PATH.fullmatch(word[0]) and core.partition("/")[0] not in self._first_folders
            if "/" not in core or is_prose:
                return word[0]
        return f"{before}{self.of(core)}{after}"

    def in_signature(self, signature: str) -> str:
        """Return a metric's signature. COMET's names its model, which may be a folder."""
        return re.sub(r"(?<=^model:).*(?=\|version:)", lambda model: self.of(model[0]), signature)

    def in_settings(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Return a copy of a config's tree, or of one of its sections."""
        public = {}
        for key, value in settings.items():
            if key == "model" and settings.get("type") == "openai" and _HUB_NAME.fullmatch(value):
                # The server may have loaded it from the Hub or from a folder.
                value = value.partition("/")[2]
            public[key] = self._in_value(key, value)
        return public

    def _in_value(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._in_value(key, item) for item in value]
        if isinstance(value, dict) and key == "parameters":
            # Their meaning is the server's, and some servers take a key there.
            return {name: item if _SHORT_NUMBER.fullmatch(str(item)) else HIDDEN for name, item in value.items()}
        if isinstance(value, dict) and key in _KEYS_BY_DATASET:
            by_dataset: dict[str, Any] = {}
            for name, item in value.items():
                by_dataset[_numbered(self._of_options(name), by_dataset)] = self._in_value("", item)
            return by_dataset
        if isinstance(value, dict):
            return self.in_settings(value)
        if not isinstance(value, str):
            return value
        if key == "license":
            return public_license(value)
        return self.in_text(value) if key in _TEXT_KEYS else self.of(value)

    def _of_options(self, name: str) -> str:
        """Options may name a dataset as Mozilla does, with underscores between its folders."""
        if name not in self._names and name.startswith("file_") and name == file_safe(name):
            return f"file_{HIDDEN}"
        return self.of(name)
