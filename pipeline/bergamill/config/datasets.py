"""Dataset keys, written `IMPORTER_[aug-MODIFIER_]NAME`, and the file names made from them."""

import glob
import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from bergamill.config.languages import language, spellings

LANG = "[LANG]"
LANG3 = "[LANG3]"
HELD_OUT = "held-out"
# A held-out set takes at most this share of the corpus.
HELD_OUT_SHARE = 0.05
# A set that is held out of mono text, with the teacher's translations as its references.
AGAINST_TEACHER = "against-teacher"
MODIFIERS = ("upper", "title", "punct", "typos", "noise", "inline-noise", "short", "mix", "mix-cjk", "mix-nocase")
COMPRESSION_SUFFIXES = ("gz", "zst", "zstd", "xz", "bz2")
HTML_SUFFIXES = ("html", "htm", "xhtml")
SCRIPTURE_SUFFIXES = ("usfm", "sfm", "usx")
DOCUMENT_SUFFIXES = (*HTML_SUFFIXES, "epub", "pdf", "docx", "odt", "md", "markdown", *SCRIPTURE_SUFFIXES)
# In a folder, or beside a document, plain text counts as one too.
PROSE_SUFFIXES = (*DOCUMENT_SUFFIXES, "txt")
_HUB_DATASET = r"[\w.-]+(/[\w.-]+)?(:[\w.-]+){%d,%d}(@[\w.-]+(/[\w.-]+)*)?"


class Importer(NamedTuple):
    """The names that an importer accepts, and whether it can give parallel and mono text."""

    pattern: str
    example: str
    parallel: bool = True
    mono: bool = False


IMPORTERS = {
    "file": Importer(r".+", "corpus.tsv", mono=True),
    "url": Importer(r"https?://[^/\s].*", "https://example.org/corpus.tsv.gz", mono=True),
    "pypi": Importer(r"[A-Za-z0-9][A-Za-z0-9._-]*==[A-Za-z0-9][A-Za-z0-9.!+_-]*", "django==5.2.20", mono=True),
    "opus": Importer(r"[\w.+-]+/[\w.+-]+", "Books/v1", mono=True),
    "mtdata": Importer(r"[^\s/-]+(-[^\s/-]+){3,4}", "Tilde-airbaltic-1-eng-rus", mono=True),
    "sacrebleu": Importer(r"\w[\w./-]*", "wmt19"),
    "flores": Importer(r"dev|devtest", "devtest"),
    "ntrex": Importer(r"test|ntrex128", "test"),
    "tmx": Importer(r"pontoon", "pontoon"),
    "news-crawl": Importer(r"\w[\w.-]*", "news.2021", parallel=False, mono=True),
    "hplt": Importer(r"mono/v[23]\.0", "mono/v3.0", parallel=False, mono=True),
    "hf": Importer(_HUB_DATASET % (2, 3), "OWNER/REPO:SUBSET:SPLIT:FIELD", parallel=False, mono=True),
    "hfp": Importer(_HUB_DATASET % (3, 4), "OWNER/REPO:SUBSET:SPLIT:SRCFIELD:TRGFIELD"),
}


def _three_letters(code: str) -> str:
    return language(code).three_letter_codes[0]


def file_safe(key: str) -> str:
    """Return a dataset key as Mozilla's configs write it in their maps of thresholds."""
    return re.sub(r"[/.:\[\]@]", "_", key)


@dataclass(frozen=True)
class Dataset:
    """A dataset key, split into its parts."""

    importer: str
    name: str
    modifier: str | None = None

    @classmethod
    @cache
    def parse(cls, key: str) -> "Dataset":
        """Split a key, or raise a ValueError that says how to write it."""
        importer, _, name = key.partition("_")
        if importer not in IMPORTERS or not name:
            raise ValueError(
                f"{key!r} does not start with a known importer and an underscore. For a file of your own, write"
                f" file_PATH. The importers are {', '.join(IMPORTERS)}."
            )
        modifier = None
        variant = re.fullmatch(r"aug-(?P<modifier>[^_]+)_(?P<name>.+)", name)
        if variant and variant["modifier"] in MODIFIERS:
            modifier = variant["modifier"]
            name = variant["name"]
        elif variant and importer != "file":
            # A file's own name may well start with aug-.
            raise ValueError(f"{key!r} has no known modifier after aug-. Write one of {', '.join(MODIFIERS)}.")
        if not re.fullmatch(IMPORTERS[importer].pattern, name):
            raise ValueError(
                f"{key!r} is no name for {importer}. Write it like {importer}_{IMPORTERS[importer].example}"
            )
        return cls(importer, name, modifier)

    @property
    def key(self) -> str:
        if self.modifier:
            return f"{self.importer}_aug-{self.modifier}_{self.name}"
        return f"{self.importer}_{self.name}"

    @cached_property
    def file_name(self) -> str:
        """Return a readable name that is safe in a path. Its hash tells keys apart, even where case is ignored."""
        readable = self.name
        if self.importer in ("file", "url"):
            readable = PurePosixPath(self.name.partition("?")[0]).name
        readable = f"{self.modifier or ''} {readable.replace(LANG, '')}"
        readable = re.sub(r"[^A-Za-z0-9-]+", "_", readable).strip("_")[:40]
        key_hash = hashlib.sha256(self.key.encode()).hexdigest()[:6]
        return f"{self.importer}_{readable}_{key_hash}"

    def is_called(self, name: str) -> bool:
        """Return whether a name in the config means this dataset."""
        return name in (self.key, file_safe(self.key), self.file_name)

    def locations(self, languages: tuple[str, ...]) -> list[str]:
        """Return a path or an address for each language if the name has [LANG], and otherwise the one name."""
        if LANG in self.name or LANG3 in self.name:
            return [self.name.replace(LANG, code).replace(LANG3, _three_letters(code)) for code in languages]
        return [self.name]

    def spelt_locations(self, languages: tuple[str, ...]) -> list[list[str]]:
        """Return each of `locations` in every usual spelling of its language, such as `pt-BR` or `por`."""
        if LANG not in self.name and LANG3 not in self.name:
            return [[self.name]]
        return [self._spelt_in(code) for code in languages]

    def _spelt_in(self, code: str) -> list[str]:
        forms = product(language(code).three_letter_codes, spellings(code))
        return list(dict.fromkeys(self.name.replace(LANG, tag).replace(LANG3, letters) for letters, tag in forms))


def content_suffix(name: str) -> str:
    """Return a name's suffix under that of its compression, in lower case and without the dot."""
    path = PurePosixPath(name.lower() or "_")
    if path.suffix[1:] in COMPRESSION_SUFFIXES:
        path = path.with_suffix("")
    return path.suffix[1:]


def documents_in(folder: Path) -> list[Path]:
    """Return the documents and the text files under a folder, with chapter 2 before chapter 10."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        # A browser saves a page's frames and pictures in NAME_files, and Word keeps a lock in ~$NAME.
        folders[:] = [
            name for name in folders if not name.startswith((".", "__MACOSX")) and not name.endswith("_files")
        ]
        files = (Path(parent, name) for name in names if not name.startswith((".", "~$")))
        found += [file for file in files if content_suffix(file.name) in PROSE_SUFFIXES and file.is_file()]
    return sorted(found, key=lambda file: (re.sub(r"\d+", lambda digits: digits[0].zfill(9), str(file)), file))


def is_address(location: str) -> bool:
    return location.startswith(("http://", "https://"))


@dataclass(frozen=True)
class Places:
    """The config's folder and mirrors, which say where datasets are found and never what they hold."""

    folder: Path
    mirrors: dict[str, str]
    # The present paths of files that have moved since the run first read them.
    moved: dict[str, str] = field(default_factory=dict)
    # The folders of the base configs, for the relative paths that those have written.
    inherited: dict[str, Path] = field(default_factory=dict)

    def path(self, written: str) -> Path:
        """Resolve a path as the config writes it."""
        present = self.moved.get(written, written)
        # Unlike Path.expanduser, this leaves a name such as ~notes.txt alone, and raises no error.
        return self.inherited.get(present, self.folder) / os.path.expanduser(present)  # noqa: PTH111

    def spelt_names(self, dataset: Dataset, languages: tuple[str, ...]) -> dict[str, str]:
        """Return each of a local dataset's `locations` in the spelling of the language that its file has.

        `book.[LANG]` also stands for book.en.pdf and book.de.html, so that the sides can differ in format.
        """
        spelt = {}
        for names in dataset.spelt_locations(languages):
            # Unlike Path.exists, this raises no error for a name that is too long or a folder that is closed.
            existing = [name for name in names if os.path.exists(self.path(name))]  # noqa: PTH110
            if not existing and len(documents := self.with_document_suffix(names)) == 1:
                existing = documents
            spelt[names[0]] = (existing or names)[0]
        return spelt

    def with_document_suffix(self, names: list[str]) -> list[str]:
        """Return the documents that have one of these names before their suffix."""
        found = []
        for name in names:
            path = self.path(name)
            with suppress(OSError):
                for file in sorted(path.parent.glob(f"{glob.escape(path.name)}.*")):
                    ending = file.name.removeprefix(path.name)
                    suffix = content_suffix(file.name)
                    if suffix in PROSE_SUFFIXES and ending.lower().startswith(f".{suffix}"):
                        found.append(name + ending)
        # Where case is ignored, two spellings name one file.
        return list({name.lower(): name for name in reversed(found)}.values())

    def files(self, dataset: Dataset, languages: tuple[str, ...]) -> dict[str, Path]:
        """Return the file for each of a local dataset's `locations`, however its name spells the language."""
        return {location: self.path(name) for location, name in self.spelt_names(dataset, languages).items()}

    def mirrored(self, address: str) -> Path | str:
        """Return the local path or the address that mirrors an address. The longest matching prefix wins."""
        prefixes = [prefix for prefix in self.mirrors if address.startswith(prefix)]
        if not prefixes:
            return address
        prefix = max(prefixes, key=len)
        mirror = self.mirrors[prefix]
        rest = address.removeprefix(prefix).lstrip("/")
        if is_address(mirror):
            return f"{mirror.rstrip('/')}/{rest}" if rest else mirror
        return self.path(mirror) / unquote(urlsplit(f"/{rest}").path).lstrip("/")
