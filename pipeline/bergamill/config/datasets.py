"""Dataset keys, written `IMPORTER_NAME`, and the file names made from them."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

IMPORTERS = ("file", "url", "pypi")
LANG = "[LANG]"
HELD_OUT = "held-out"
_REQUIREMENT = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*==[A-Za-z0-9][A-Za-z0-9.!+_-]*")


@dataclass(frozen=True)
class Dataset:
    importer: str
    name: str

    @classmethod
    def parse(cls, key: str) -> "Dataset":
        importer, _, name = key.partition("_")
        if importer not in IMPORTERS or not name:
            raise ValueError(
                f"{key!r} does not start with a known importer. Write file_PATH, url_ADDRESS or pypi_NAME==VERSION."
            )
        if importer == "url" and not re.match(r"https?://[^/\[\]]", name.replace(LANG, "x")):
            raise ValueError(f"{key!r} needs an http:// or https:// address. For a local file, write file_PATH.")
        if importer == "pypi" and not _REQUIREMENT.fullmatch(name):
            raise ValueError(f"{key!r} needs one exact version, as in pypi_django==5.2.20.")
        return cls(importer, name)

    @property
    def key(self) -> str:
        return f"{self.importer}_{self.name}"

    @property
    def file_name(self) -> str:
        """Readable, safe in a path, and by its hash different for each key, also where case is ignored."""
        readable = self.name if self.importer == "pypi" else PurePosixPath(self.name.partition("?")[0]).name
        readable = re.sub(r"[^A-Za-z0-9-]+", "_", readable.replace(LANG, "")).strip("_")[:40]
        return f"{self.importer}_{readable}_{hashlib.sha256(self.key.encode()).hexdigest()[:6]}"

    def is_called(self, name: str) -> bool:
        """Mozilla's threshold maps write keys with underscores in the place of punctuation."""
        return name in (self.key, self.file_name, re.sub(r"[/.:\[\]@]", "_", self.key))

    def locations(self, languages: tuple[str, ...]) -> list[str]:
        """One path or address for each language, or one for them all."""
        if LANG in self.name:
            return [self.name.replace(LANG, code) for code in languages]
        return [self.name]

    def local_path(self, location: str, places: "Places") -> Path | None:
        """Where one of `locations` is on this machine, or None if it has to be fetched."""
        if self.importer == "pypi":
            return None
        if self.importer == "file":
            return places.path(location)
        copy = places.mirrored(location)
        return copy if copy and copy.is_file() else None


@dataclass(frozen=True)
class Places:
    """Where datasets are found on this machine. It has no bearing on what they hold."""

    folder: Path
    mirrors: dict[str, str]

    def path(self, written: str) -> Path:
        return self.folder / Path(written).expanduser()

    def mirrored(self, address: str) -> Path | None:
        """The local copy of an address, by the longest prefix that has a mirror."""
        prefixes = [prefix for prefix in self.mirrors if address.startswith(prefix)]
        if not prefixes:
            return None
        prefix = max(prefixes, key=len)
        rest = urlsplit("/" + address.removeprefix(prefix).lstrip("/")).path
        return self.path(self.mirrors[prefix]) / unquote(rest).lstrip("/")
