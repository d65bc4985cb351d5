"""HPLT's crawled documents, which come in shards named after their score."""

import random
import re
from collections.abc import Iterator
from typing import Any

from bergamill.config.languages import language
from bergamill.data.formats.json_stream import json_records
from bergamill.data.formats.lines import text_blocks, user_lines
from bergamill.data.formats.source import Source
from bergamill.data.sources.request import Request
from bergamill.text.streams import Row

_MAPS = {
    "mono/v3.0": "https://data.hplt-project.org/three/sorted/{}.map",
    "mono/v2.0": "https://data.hplt-project.org/two/cleaned/{}_map.txt",
}


def _verdicts(document: dict[str, Any], label: str, min_score: float) -> Iterator[tuple[str | None, str]]:
    """Yield each line of a document, after the reason to drop it or None."""
    fault = None
    if float(document["doc_scores"][0]) < min_score:
        fault = "document-score"
    elif document["lang"][0] != label:
        fault = "document-language"
    lines = document["text"].split("\n")
    line_languages = document.get("seg_langs") or [label] * len(lines)
    for line, line_language in zip(lines, line_languages, strict=False):
        if fault:
            yield fault, line
        elif line_language != label:
            yield "language", line
        else:
            yield None, line


def _shard_addresses(listing: Source, min_score: float, seed: str) -> list[str]:
    """Return the shards that can hold documents of this score, in a seeded random order."""
    addresses = []
    for line in user_lines(listing):
        score = re.search(r"/(\d+)_\d+\.jsonl", line)
        if line.strip() and (not score or int(score[1]) >= int(min_score)):
            addresses.append(line.strip())
    return random.Random(seed).sample(addresses, len(addresses))


def rows(request: Request) -> Iterator[Row]:
    """Stream the lines of one shard after another, until the cap is met. Merging removes repeated lines."""
    settings = request.settings
    wanted = language(request.languages[0])
    script = "Hang" if wanted.base == "ko" else wanted.script
    labels = [f"{code}_{script}" for code in wanted.three_letter_codes]
    label_by_address = {_MAPS[request.name].format(label): label for label in labels}
    listing = request.fetch(label_by_address)
    label = label_by_address[listing.name]
    count = 0
    for address in _shard_addresses(listing, settings.min_document_score, settings.key):
        for document in json_records(text_blocks(request.stream(address)), address):
            for fault, line in _verdicts(document, label, settings.min_document_score):
                if fault:
                    request.tally.count(fault, [line])
                    continue
                yield (line,)
                if line.strip():
                    count += 1
                if count == settings.max_sentences:
                    return
