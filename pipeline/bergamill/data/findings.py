"""What an import found out about how a dataset's sides correspond. It is stored with the counts, for the report."""

from pydantic import BaseModel

from bergamill.data.aligning.slip import Slip


class LinkedDocuments(BaseModel):
    """Two documents that translate each other. Each tuple has the source's and the target's."""

    names: tuple[str, str]
    pairs: int
    linked_shares: tuple[float, float]
    samples: list[tuple[str, str]]


class Findings(BaseModel):
    documents: list[LinkedDocuments] = []
    unpaired_documents: list[str] = []
    # The first stretches in which one side had slipped, and the number of them all.
    slips: list[Slip] = []
    slip_count: int = 0
