"""Markdown tables, in which text stays text."""

import re
from collections.abc import Iterable

from bergamill.text.streams import Row


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*|<>\[\]&!]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)


def table(rows: Iterable[Row]) -> str:
    header, *body = rows
    lines = (f"| {' | '.join(map(_escaped, row))} |" for row in (header, *body))
    return "\n".join([next(lines), "|" + "---|" * len(header), *lines])
