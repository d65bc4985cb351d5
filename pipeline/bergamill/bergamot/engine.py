"""Translate with an 8-bit model in a real engine, fxtranslate."""

from collections.abc import Sequence
from pathlib import Path

import fxtranslate

from bergamill.errors import UserError
from bergamill.text.compression import open_bytes
from bergamill.text.streams import one_line


def _content(path: Path) -> bytes:
    with open_bytes(path) as stream:
        return stream.read()


class Engine:
    def __init__(self, model: Path, vocabs: Sequence[Path], shortlist: Path | None) -> None:
        """`vocabs` is the joint vocabulary, or the source's and the target's."""
        files = _content(model), _content(vocabs[0]), _content(vocabs[-1])
        try:
            self._translator = fxtranslate.Translator(*files, _content(shortlist) if shortlist else None)
        except ValueError as error:
            raise UserError(f"The engine cannot load {model} ({error}). Export or copy it again.") from error

    @classmethod
    def from_export(cls, folder: Path, use_shortlist: bool = True) -> "Engine":
        def find(*patterns: str) -> Path:
            found = [path for pattern in patterns for suffix in ("", ".gz") for path in folder.glob(pattern + suffix)]
            if len({path.name.removesuffix(".gz") for path in found}) != 1:
                raise UserError(
                    f"{folder} should hold one {patterns[0]}.gz, and has {len(found)}. Give the export/ folder of a"
                    " finished run."
                )
            return found[0]

        model = find("model.*.bin")
        vocabs = [find("vocab.*.spm", f"{side}vocab.*.spm") for side in ("src", "trg")]
        return cls(model, vocabs, find("lex.*.bin") if use_shortlist else None)

    def translate_sentence(self, text: str) -> str:
        return one_line(self._translator.translate(text))

    def translate(self, text: str) -> str:
        """Split into sentences first, as Firefox does."""
        return one_line(self._translator.translate_long(one_line(text))) if text.strip() else ""
