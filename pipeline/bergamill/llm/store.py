"""Keep every answer that has been paid for, and the count of tokens spent."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from filelock import FileLock

from bergamill.config.server import Server
from bergamill.errors import UserError
from bergamill.text.hashing import digest

log = logging.getLogger(__name__)
_ANSWERS_TABLE = """
CREATE TABLE IF NOT EXISTS answers (
    server TEXT, request TEXT, text, ending, token_limit, seconds, PRIMARY KEY (server, request)
) WITHOUT ROWID"""
_TABLES = f"""
BEGIN IMMEDIATE;
{_ANSWERS_TABLE};
CREATE TABLE IF NOT EXISTS spending (id INTEGER PRIMARY KEY, requests, tokens);
INSERT OR IGNORE INTO spending VALUES (1, 0, 0);
COMMIT;
"""
# Bergamill 0.1 stored no server. Such answers serve the run that paid for them at any address.
_UNKNOWN_SERVER = "unknown"
_MIGRATION = f"""
BEGIN IMMEDIATE;
ALTER TABLE answers RENAME TO without_server;
{_ANSWERS_TABLE};
INSERT INTO answers SELECT '{_UNKNOWN_SERVER}', * FROM without_server;
DROP TABLE without_server;
COMMIT;
"""
# A base's store is only read, so there the same change lasts for one connection.
_MIGRATED_VIEW = f"CREATE TEMP VIEW answers AS SELECT '{_UNKNOWN_SERVER}' AS server, * FROM main.answers"
_BUSY_SECONDS = 60


class Answer(NamedTuple):
    text: str
    # Why the model stopped, in the protocol's words: stop, length, content_filter and so on.
    ending: str
    token_limit: int = 0
    # How long the server took.
    seconds: float = 0


class Spending(NamedTuple):
    requests: int
    tokens: int


class _Lookup(NamedTuple):
    """One server's answers in one database."""

    database: sqlite3.Connection
    server: str


class AnswerStore:
    """Each change is on disk by the time that its method returns."""

    def __init__(self, database: sqlite3.Connection, server: str, lookups: Sequence[_Lookup]) -> None:
        self._database = database
        self._server = server
        self._lookups = lookups

    def find(self, request: str) -> Answer | None:
        query = "SELECT text, ending, token_limit, seconds FROM answers WHERE server = ? AND request = ?"
        for database, server in self._lookups:
            if row := database.execute(query, [server, request]).fetchone():
                return Answer(*row)
        return None

    def spending(self) -> Spending:
        return _spending(self._database)

    def charge(self, tokens: int) -> None:
        """Add to the tokens spent. A negative number gives back what was charged in advance."""
        with self._database:
            self._database.execute("UPDATE spending SET tokens = tokens + ?", [tokens])

    def save(self, request: str, answer: Answer, further_tokens: int) -> None:
        """Keep an answer, and add what it cost beyond the charge in advance."""
        row = [self._server, request, *answer]
        with self._database:
            self._database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?)", row)
            self._database.execute("UPDATE spending SET requests = requests + 1, tokens = tokens + ?", [further_tokens])


def _spending(database: sqlite3.Connection) -> Spending:
    return Spending(*database.execute("SELECT requests, tokens FROM spending").fetchone())


def _server_id(url: str) -> str:
    """Return a hash of a server's address. Its path counts, since one gateway may serve several models."""
    address = urlsplit(url)
    return digest([address.netloc.lower(), address.path.rstrip("/")])


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as database:
            # A journal that stays saves making and deleting a file for each answer.
            database.execute("PRAGMA journal_mode = PERSIST")
            database.execute("PRAGMA synchronous = NORMAL")
            if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'spending'").fetchone():
                database.executescript(_TABLES)
            yield database
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"{path}, which has the language model's answers, cannot be used ({error}). Free disk space, or put a whole"
            " copy of it back. If it is deleted, its answers are paid for again."
        ) from error


def _stores_servers(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM pragma_table_info('answers') WHERE name = 'server'").fetchone())


def _warn_if_moved(server: Server, lookups: Sequence[_Lookup]) -> None:
    has_any = any(database.execute("SELECT 1 FROM answers").fetchone() for database, _ in lookups)
    query = "SELECT 1 FROM answers WHERE server = ?"
    if has_any and not any(database.execute(query, [name]).fetchone() for database, name in lookups):
        log.warning(
            "%s: the stored answers are another server's, and are not used. If the server has only moved, put its"
            " earlier url under moved-from.",
            server.key,
        )


@contextmanager
def open_store(server: Server) -> Iterator[AnswerStore]:
    """Wait until no other job has the store. Jobs take turns, so that the limits hold for all of them together."""
    ids = [_server_id(url) for url in (server.url, *server.moved_from)]
    server.answers.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(server.answers.with_suffix(".lock")), ExitStack() as stack:
        lookups = []
        for base in server.earlier_answers:
            if not base.path.exists():
                continue
            other = stack.enter_context(_connected(base.path))
            if not _stores_servers(other):
                other.execute(_MIGRATED_VIEW)
            lookups += [_Lookup(other, name) for name in ids]
            if _server_id(base.url) in ids:
                lookups.append(_Lookup(other, _UNKNOWN_SERVER))

        database = stack.enter_context(_connected(server.answers))
        if not _stores_servers(database):
            database.executescript(_MIGRATION)
        lookups = [*(_Lookup(database, name) for name in (*ids, _UNKNOWN_SERVER)), *lookups]
        _warn_if_moved(server, lookups)
        yield AnswerStore(database, ids[0], lookups)


def read_spending(path: Path) -> Spending:
    """Return what has been spent so far, also while a job has the store."""
    if not path.exists():
        return Spending(0, 0)
    with _connected(path) as database:
        return _spending(database)
