"""Tell simplified Chinese from traditional, and convert one to the other, with OpenCC."""

from collections.abc import Callable
from functools import cache

SCRIPTS = ("Hans", "Hant")


@cache
def converter_to(script: str) -> Callable[[str], str]:
    """Return a function that puts Chinese text into one of `SCRIPTS`."""
    import opencc

    return opencc.OpenCC("t2s" if script == "Hans" else "s2t").convert


def _count_changes(text: str, script: str) -> int:
    return sum(map(str.__ne__, text, converter_to(script)(text)))


def is_in_script(text: str, script: str, allowance: int) -> bool:
    """Say whether Chinese text is in the script. Each conversion changes some sound text, so the two are compared."""
    other_script = "Hant" if script == "Hans" else "Hans"
    return _count_changes(text, script) <= _count_changes(text, other_script) + allowance
