"""Find a given model's files: in a folder or an archive, on this machine or at an address."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from bergamill import paths
from bergamill.bergamot.registry import REGISTRY, NamedContent, Registry
from bergamill.config.datasets import COMPRESSION_SUFFIXES, Places, is_address
from bergamill.config.local_files import export_if_run
from bergamill.data.downloads import mirror_file, source_at
from bergamill.data.formats import archives
from bergamill.data.formats.source import Source
from bergamill.data.web import NotThere
from bergamill.errors import UserError

_MODEL_SUFFIXES = ("npz", "bin")
_HUB_PAGE = re.compile(r"(?P<repository>https://huggingface\.co/[^/]+/[^/]+)(/tree/(?P<revision>.+))?")


def _uncompressed_name(name: str) -> str:
    stem, _, suffix = name.rpartition(".")
    return stem if suffix in COMPRESSION_SUFFIXES else name


def _files_address(address: str) -> str:
    """Return the address under which a folder's files lie. For a page of the Hugging Face Hub, that is another."""
    page = _HUB_PAGE.fullmatch(address.rstrip("/"))
    return f"{page['repository']}/resolve/{page['revision'] or 'main'}" if page else address


def content(source: Source) -> bytes:
    with source.open() as stream:
        return stream.read()


@dataclass(frozen=True)
class Folder:
    """The files beside a pretrained model."""

    name: str
    places: Places
    # By their base names. None for a folder on a web server, which cannot be listed.
    files: dict[str, Source] | None
    # Set if the location names the model's file itself.
    model: Source | None = None

    def find(self, patterns: Sequence[str]) -> Source | None:
        """Return the one file, compressed or not, that matches the first pattern with any match."""
        if self.files is None:
            return self._download_first([pattern for pattern in patterns if "*" not in pattern])
        for pattern in patterns:
            found = sorted(name for name in self.files if fnmatch(_uncompressed_name(name), pattern))
            if len(set(map(_uncompressed_name, found))) > 1:
                raise UserError(f"{self.name} has {' and '.join(found[:3])}. Name the one to use.")
            if found:
                return self.files[found[0]]
        return None

    def registry_of(self, model: Source) -> Registry | None:
        """Return the registry beside a model, if there is one and the model is of the 8-bit kind that it lists."""
        if model.suffix != "bin":
            return None
        # A model from a mirror must load with no network.
        is_mirrored = self.files is None and mirror_file(model.name, self.places)
        if is_mirrored and not mirror_file(self._address(REGISTRY), self.places):
            return None
        file = self.find([REGISTRY])
        return Registry(NamedContent(file.name, content(file))) if file else None

    def _address(self, name: str) -> str:
        return f"{self.name.rstrip('/')}/{name}"

    def _download_first(self, names: list[str]) -> Source | None:
        addresses = [self._address(name + suffix) for name in names for suffix in ("", ".gz", ".zst")]
        # With a mirror there may be no network to ask about the other names.
        in_mirror = [address for address in addresses if mirror_file(address, self.places)]
        for address in in_mirror or addresses:
            with suppress(NotThere):
                return source_at(address, self.places)
        return None


def _vocabs_in_run_folder(model_folder: Path) -> list[Path]:
    """Return the vocabularies of a run's models/NAME/ that has none: those in given/NAME/, or else in vocab/."""
    if not model_folder.match(paths.model_folder("*")) or any(model_folder.glob("*.spm")):
        return []
    run_folder = model_folder.parent.parent
    if run_folder.name == paths.REVERSE and not (run_folder / paths.FORMAT).exists():
        return list((run_folder.parent / paths.JOINT_VOCAB).parent.glob("*.spm"))
    pretrained = run_folder / paths.given_model(model_folder.name)
    vocab_folder = pretrained if pretrained.is_dir() else (run_folder / paths.JOINT_VOCAB).parent
    return list(vocab_folder.glob("*.spm"))


@contextmanager
def folder_at(location: str, places: Places) -> Iterator[Folder]:
    """Open a folder, an archive, or the folder that holds a model's file."""
    suffix = Source.of(places.folder, location).suffix
    with ExitStack() as stack:
        model = source_at(location, places) if suffix in _MODEL_SUFFIXES else None
        if suffix in ("zip", "tar", "tgz"):
            members = stack.enter_context(archives.members(source_at(location, places)))
            yield Folder(location, places, {PurePosixPath(name).name: member for name, member in members.items()})
        elif is_address(location):
            yield Folder(location.rpartition("/")[0] if model else _files_address(location), places, None, model)
        else:
            path = places.path(location).parent if model else export_if_run(places.path(location))
            candidates = [*_vocabs_in_run_folder(path), *path.glob("*")]
            files = {file.name: Source.of(file) for file in candidates if file.is_file()}
            yield Folder(location, places, files, model)
