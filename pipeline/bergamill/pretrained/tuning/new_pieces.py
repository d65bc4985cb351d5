"""Give a Hugging Face model pieces for the characters and the language tags that it lacks."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import torch

from bergamill.config.huggingface import HuggingFaceRecord
from bergamill.evaluation.language_tags import TAG
from bergamill.nmt.decode.huggingface_pieces import Pieces
from bergamill.text.sampling import reservoir
from bergamill.text.streams import Row
from bergamill.text.tally import progress

_SAMPLE_PAIRS = 50_000
_USUAL_PIECES_PER_CHARACTER = 0.3
_SHOWN = 40


def fitted_record(folder: Path, pairs: Iterable[Row]) -> HuggingFaceRecord:
    """Return the record of a given model, with the new pieces and the lengths that a corpus calls for."""
    record = HuggingFaceRecord.read(folder)
    sample = reservoir(pairs, _SAMPLE_PAIRS, seed=0)
    plain = Pieces(folder, record.model_copy(update={"src_token": None}))
    vocab = plain.vocab
    tags = [record.src_token, record.trg_token, *(found[0] for found in TAG.finditer(record.prefix))]
    new_tags = [tag for tag in dict.fromkeys(tags) if tag and tag not in vocab and f"▁{tag}" not in vocab]

    lacking: Counter[str] = Counter()
    used = {*plain.special_ids, *plain.ids(record.prefix, is_target=False)}
    used |= {number for piece, number in vocab.items() if piece in tags or TAG.fullmatch(piece.removeprefix("▁"))}
    for pair in sample:
        for text, is_target in zip(pair, (False, True), strict=False):
            lacking.update(character for character in text if plain.lacks(character, is_target))
            used.update(plain.ids(text, is_target))
    # A vocabulary lists its rarest pieces last.
    spare = (number for number in sorted(vocab.values(), reverse=True) if number not in used)
    new = [*new_tags, *(character for character, _ in lacking.most_common())]
    record = record.model_copy(update={"new_pieces": dict(zip(new, spare, strict=False))})
    if new:
        progress.info("The teacher gets %d new pieces: %s", len(record.new_pieces), " ".join(new[:_SHOWN]))

    pieces = Pieces(folder, record)
    src, trg = (sum(len(pieces.ids(pair[side], bool(side))) for pair in sample) for side in (0, 1))
    characters = sum(len(pair[0]) + len(pair[1]) for pair in sample) / 2
    stretch = max(src, trg) / (_USUAL_PIECES_PER_CHARACTER * characters)
    return record.model_copy(update={"stretch": max(1, stretch), "length_ratio": max(1, trg / src)})


@torch.no_grad()
def initialize(table: torch.Tensor, pieces: Pieces, record: HuggingFaceRecord) -> None:
    """Start each new piece's row near the letter that it is made from, or else near the mean of all rows."""
    mean = table.mean(0)
    spread = table.std(0)
    generator = torch.Generator().manual_seed(0)
    for text, number in record.new_pieces.items():
        letter = pieces.tokenizer.convert_tokens_to_ids(unicodedata.normalize("NFD", text)[0])
        has_letter = len(text) == 1 and letter not in (None, pieces.tokenizer.unk_token_id)
        noise = spread * torch.randn(table.shape[1], generator=generator)
        table[number] = (table[letter] if has_letter else mean) + 0.5 * noise
