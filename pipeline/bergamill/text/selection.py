"""Choose lines by key and score, in bounded memory. DuckDB sees numbers only, and spills to scratch space."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import duckdb

_MEMORY_LIMIT = "1GB"
_LINES = (
    "read_csv($table, header = false, auto_detect = false, delim = ',',"
    " columns = {'line': 'BIGINT', 'key': 'UBIGINT', 'score': 'DOUBLE'})"
)


def best_of_each_key(keyed_scores: Iterable[tuple[int, float]]) -> Iterator[bool]:
    """For each line, whether it has the highest score of its key. The first wins a tie."""
    ranking = "row_number() OVER (PARTITION BY key ORDER BY score DESC, line) = 1"
    return _select(keyed_scores, ranking)


def above_worst(scores: Iterable[float], worst: int) -> Iterator[bool]:
    """For each line, whether it is outside the `worst` lowest scores. The first wins a tie."""
    ranking = f"row_number() OVER (ORDER BY score, line DESC) > {int(worst)}"
    return _select(((0, score) for score in scores), ranking)


def _select(keyed_scores: Iterable[tuple[int, float]], ranking: str) -> Iterator[bool]:
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch) / "lines.csv"
        with table.open("w") as file:
            file.writelines(f"{line},{key},{score!r}\n" for line, (key, score) in enumerate(keyed_scores))
        limits = {"memory_limit": _MEMORY_LIMIT, "temp_directory": scratch, "threads": 2}
        with duckdb.connect(config=limits) as database:  # type: ignore[arg-type]
            database.execute(f"SELECT {ranking} FROM {_LINES} ORDER BY line", {"table": str(table)})
            while block := database.fetchmany(1 << 16):
                yield from (keep for (keep,) in block)
