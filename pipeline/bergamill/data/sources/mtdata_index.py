"""The datasets in mtdata's index. It knows their layout and parses them; we download them."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from bergamill.config.languages import closeness
from bergamill.data.sources.request import Request
from bergamill.errors import UserError
from bergamill.locations import cache_folder
from bergamill.text.streams import Row
from bergamill.text.tally import progress

log = logging.getLogger(__name__)


def entries() -> list[Any]:
    import mtdata

    # Importing its index builds it. mtdata's own lock gives up after a minute, and that can take longer.
    with FileLock(cache_folder() / "locks" / "mtdata"):
        if not mtdata.cached_index_file.exists():
            progress.info("Building mtdata's index, once. It takes about a minute.")
        from mtdata.index import Index

        return list(Index.get_instance().get_entries())


def columns(entry: Any, languages: tuple[str, ...]) -> list[int] | None:
    """Where each language stands in the entry's records."""
    tags = [str(tag) for tag in entry.did.langs]
    found = [max(range(len(tags)), key=lambda index: closeness(tags[index], code)) for code in languages]
    fits = all(closeness(tags[index], code) for index, code in zip(found, languages, strict=True))
    return found if fits and len(set(found)) == len(found) else None


def rows(request: Request) -> Iterator[Row]:
    entry = next((each for each in entries() if str(each.did).lower() == request.name.lower()), None)
    from mtdata.cache import Cache
    from mtdata.parser import Parser

    class Downloads(Cache):
        def download(self, url: str, save_at: Path, *_: Any, **__: Any) -> None:
            save_at.parent.mkdir(parents=True, exist_ok=True)
            if not save_at.exists():
                save_at.symlink_to(Path(str(request.fetch([url]).path)).absolute())

    if entry is None or (places := columns(entry, request.languages)) is None:
        raise UserError(
            f"mtdata has no {request.name} for {'-'.join(request.languages)}. `bergamill init SRC TRG --find` lists"
            " what it has."
        )
    with tempfile.TemporaryDirectory() as scratch:
        try:
            paths = Downloads(Path(scratch)).get_entry(entry)
            for record in Parser(paths, ext=entry.in_ext or None, ent=entry).read_segs(show_pbar=False):
                fields = [record] if isinstance(record, str) else record
                yield [(fields[index] or "") if index < len(fields) else "" for index in places]
        except UserError:
            raise
        except Exception as error:  # mtdata raises plain exceptions and assertions
            log.info("mtdata failed.", exc_info=True)
            raise UserError(f"mtdata cannot read {request.name} ({error}). Take it out of the config.") from error
