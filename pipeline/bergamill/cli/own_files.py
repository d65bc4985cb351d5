"""Turn the paths that a user gives to `init` into the dataset keys of a config."""

import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from bergamill.config.datasets import LANG, LANG3, PROSE_SUFFIXES, Dataset, Places, content_suffix
from bergamill.config.languages import language, spellings


def config_folder() -> Path:
    """Return the folder of the file that standard output goes to, or else the working directory."""
    target = Path("/dev/stdout").resolve()
    return target.parent if target.is_file() and target.parent != Path("/dev/fd") else Path.cwd()


def written_path(path: Path, folder: Path) -> str:
    """Return a path as a config in this folder writes it. An absolute one outside the folder stays absolute."""
    # The file's own name stays, since it tells the format even if it is a link.
    resolved = path.parent.resolve() / path.name
    if path.is_absolute() and not resolved.is_relative_to(folder):
        return str(path)
    is_as_typed = folder == Path.cwd() and not path.is_absolute()
    written = str(path) if is_as_typed else os.path.relpath(resolved, folder)
    # A config would read these as a home folder and as a variant.
    return f"./{written}" if written.startswith(("~", "aug-")) else written


def _patterns(name: str, code: str) -> Iterator[str]:
    """Yield the name with a placeholder for the language: in each place by itself, and then in all."""
    for placeholder, forms in ((LANG, spellings(code)), (LANG3, language(code).three_letter_codes)):
        whole_code = re.compile(rf"(?<![^\W_])(?:{'|'.join(forms)})(?![^\W_])")
        for match in whole_code.finditer(name):
            yield name[: match.start()] + placeholder + name[match.end() :]
        yield whole_code.sub(placeholder, name)


def _without_document_suffix(name: str) -> str:
    suffix = content_suffix(name)
    return name[: name.lower().rindex(f".{suffix}")] if suffix in PROSE_SUFFIXES else name


def dataset_keys(paths: list[Path], languages: tuple[str, ...], folder: Path) -> list[str]:
    """Return a key for each file. Two whose names differ only in the language, and the format, become one dataset."""
    places = Places(folder, {})
    names = [written_path(path, folder) for path in paths]
    unpaired = {places.path(name) for name in names}
    key_of_file = {}
    for name in names if len(languages) == 2 else []:
        for pattern in chain(_patterns(name, languages[0]), _patterns(_without_document_suffix(name), languages[0])):
            files = set(places.files(Dataset("file", pattern), languages).values())
            if len(files) == 2 and files <= unpaired:
                key_of_file.update(dict.fromkeys(files, f"file_{pattern}"))
                unpaired -= files
    keys = [key_of_file.get(places.path(name), f"file_{name}") for name in names]
    return list(dict.fromkeys(keys))
