"""Check that a model that writes several languages is told which. With no tag, it silently picks one."""

import re
from collections.abc import Iterable
from pathlib import Path

from bergamill.config.languages import bcp47, closeness
from bergamill.config.settings import ModelKind
from bergamill.nmt.models.pretrained_folder import TOKENIZER, own_vocabs

# OPUS-MT's >>deu<< and MADLAD's <2de>.
TAG = re.compile(r">>(\w[\w-]*)<<|<2([a-z]{2,3}(?:[_-]\w+)?)>")
_TAGS_SHOWN = 8


def source_pieces(folder: Path, kind: ModelKind) -> Iterable[str]:
    """Return the pieces that a given model can read."""
    if kind == "huggingface":
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(folder / TOKENIZER, trust_remote_code=False).get_vocab()
    return own_vocabs(folder).src.pieces()


def _remedy(tags: list[str], fitting: list[str], trg: str) -> str:
    if fitting:
        return "Set " + " or ".join(f'`prefix: "{tag}"`' for tag in fitting[:3]) + "."
    shown = ", ".join(tags[:_TAGS_SHOWN]) + (" and more" if len(tags) > _TAGS_SHOWN else "")
    return f"Its tags are {shown}. Set prefix to the one for {bcp47(trg)}, or give another model."


def tag_fault(pieces: Iterable[str], prefix: str, trg: str) -> str | None:
    """Say what is wrong with the tag in a model's prefix, and how to mend it. Return None if nothing is."""
    matches = filter(None, (TAG.fullmatch(piece.removeprefix("▁")) for piece in pieces))
    fits = {match[0]: closeness(match[1] or match[2], trg) for match in matches}
    tags = sorted(fits)
    fitting = sorted((tag for tag in tags if fits[tag]), key=lambda tag: -fits[tag])
    given = TAG.search(prefix)
    if not given:
        return f"writes several languages, and is given no tag. {_remedy(tags, fitting, trg)}" if tags[1:] else None
    if not tags:
        return f"has no language tags, so it would take {given[0]} for text. Remove it from prefix."
    if given[0] not in fits:
        return f"has no tag {given[0]}. {_remedy(tags, fitting, trg)}"
    # A tag that we cannot match may still name a variety, as >>pob<< does. Only another known language is refused.
    if fitting and given[0] not in fitting and len(bcp47(given[1] or given[2]).partition("-")[0]) == 2:
        return f"is given {given[0]}, which is not the tag for {bcp47(trg)}. {_remedy(tags, fitting, trg)}"
    return None
