"""Note beside a JSON output what each message was translated from, so that a changed source is noticed.

The note is not in the cache, since a build on another machine needs it too.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from bergamill.errors import UserError
from bergamill.serving.documents.document import Origin
from bergamill.serving.documents.reading import read_whole
from bergamill.text.atomic import write_text


def _path(output: Path) -> Path:
    # With the suffix .json, a program might load it as a language.
    return output.with_name(f"{output.name}.sources")


def read_origins(output: Path) -> dict[str, Origin]:
    path = _path(output)
    if not path.is_file():
        return {}
    try:
        return {key: Origin(*sums.split(":")) for key, sums in json.loads(read_whole(path).text).items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged. Restore it, or delete it to keep every translation as it is.") from error


def write_origins(output: Path, origins: Mapping[str, Origin]) -> None:
    if origins and output.is_file():
        sums = {key: ":".join(origin) for key, origin in origins.items()}
        write_text(_path(output), json.dumps(sums, ensure_ascii=False, indent=0) + "\n")
