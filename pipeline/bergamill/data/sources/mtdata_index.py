"""The datasets in mtdata's index. It knows their layout and parses them; we download them."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from bergamill.config.languages import closeness, language
from bergamill.data.sources.request import Request
from bergamill.data.web import NotThere
from bergamill.errors import UserError
from bergamill.locations import cache_folder
from bergamill.text.streams import Row
from bergamill.text.tally import progress

log = logging.getLogger(__name__)
_OTHER_CHINESE = {"Hans": "zh_hant", "Hant": "zh_hans"}


def entries() -> list[Any]:
    """Return every entry of the index, and build the index if this is its first use."""
    import mtdata

    # Importing its index builds it. mtdata's own lock gives up after a minute, and that can take longer.
    with FileLock(cache_folder() / "locks" / "mtdata"):
        if not mtdata.cached_index_file.exists():
            progress.info("Building mtdata's index, once. It takes about a minute.")
        from mtdata.index import Index

        return list(Index.get_instance().get_entries())


def language_columns(entry: Any, languages: tuple[str, ...]) -> list[int] | None:
    """Return where each language stands in the entry's records, or None if the entry lacks one."""
    columns = []
    for code in languages:
        scores = [closeness(str(tag), code) for tag in entry.did.langs]
        if not any(scores):
            return None
        columns.append(scores.index(max(scores)))
    return columns if len(set(columns)) == len(columns) else None


def _in_other_chinese_script(code: str) -> str:
    wanted = language(code)
    return _OTHER_CHINESE.get(wanted.script, code) if wanted.base == "zh" else code


def rows(request: Request) -> Iterator[Row]:
    """Yield the rows of an entry of the index."""
    entry = next((entry for entry in entries() if str(entry.did).lower() == request.name.lower()), None)
    from mtdata.cache import Cache
    from mtdata.parser import Parser

    class Downloads(Cache):
        """Makes mtdata fetch through our cache and mirrors."""

        def download(self, url: str, save_at: Path, *_: Any, **__: Any) -> None:
            save_at.parent.mkdir(parents=True, exist_ok=True)
            if not save_at.exists():
                save_at.symlink_to(Path(str(request.fetch([url]).path)).absolute())

    remedy = "`bergamill init SRC TRG --find` lists what mtdata has for a pair."
    if entry is None:
        raise NotThere(f"mtdata has no {request.name}. {remedy}")
    columns = language_columns(entry, request.languages)
    if columns is None and not request.settings.for_scoring:
        # Mozilla's configs list such corpora. Cleaning converts a Chinese source, and drops and counts a target.
        columns = language_columns(entry, tuple(map(_in_other_chinese_script, request.languages)))
    if columns is None:
        raise UserError(
            f"mtdata's {request.name} is in another language, script or variety than {'-'.join(request.languages)}."
            f" Take it out of the config. {remedy}"
        )
    with tempfile.TemporaryDirectory() as scratch:
        try:
            paths = Downloads(Path(scratch)).get_entry(entry)
            for record in Parser(paths, ext=entry.in_ext or None, ent=entry).read_segs(show_pbar=False):
                fields = [record] if isinstance(record, str) else record
                # The entry knows its own filler, such as the __NULL__ of a talk that nobody has translated.
                if len(fields) >= 2 and entry.is_noisy(*fields[:2]):
                    request.tally.count("missing-text", [field or "" for field in fields[:2]])
                    continue
                yield [(fields[index] or "") if index < len(fields) else "" for index in columns]
        except UserError:
            raise
        except Exception as error:  # mtdata raises plain exceptions and assertions
            log.info("mtdata failed.", exc_info=True)
            raise UserError(f"mtdata cannot read {request.name} ({error}). Take it out of the config.") from error
