"""The record of a slipped stretch. The report reads it, and so it imports nothing slow."""

from dataclasses import dataclass


@dataclass
class Slip:
    """A stretch whose sources are translated on other lines than their own. Lines count from 1."""

    first_line: int
    last_line: int
    # How many lines later than its source a translation mostly is.
    offset: int
    realigned: int
    dropped: int

    def __str__(self) -> str:
        distance = "1 line" if abs(self.offset) == 1 else f"{abs(self.offset)} lines"
        return (
            f"In lines {self.first_line} to {self.last_line}, translations are {distance}"
            f" {'below' if self.offset > 0 else 'above'} their sources."
            f" Of those pairs, {self.realigned} were realigned and {self.dropped} dropped."
        )
