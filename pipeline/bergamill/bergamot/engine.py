"""Translate with an 8-bit model in a real engine, fxtranslate."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import fxtranslate

from bergamill.errors import UserError
from bergamill.text.compression import open_bytes
from bergamill.text.streams import one_line


def content(path: Path) -> bytes:
    with open_bytes(path) as stream:
        return stream.read()


class ExportFiles(NamedTuple):
    model: Path
    vocabs: list[Path]
    shortlist: Path | None

    @classmethod
    def find(cls, folder: Path, with_shortlist: bool = True) -> "ExportFiles":
        def one(*patterns: str) -> Path:
            found = [path for pattern in patterns for suffix in ("", ".gz") for path in folder.glob(pattern + suffix)]
            if len({path.name.removesuffix(".gz") for path in found}) != 1:
                raise UserError(
                    f"{folder} should hold one {patterns[0]}.gz, and has {len(found)}. Give the export/ folder of a"
                    " finished run."
                )
            return found[0]

        model = one("model.*.bin")
        vocabs = [one("vocab.*.spm", f"{side}vocab.*.spm") for side in ("src", "trg")]
        return cls(model, vocabs, one("lex.*.bin") if with_shortlist else None)


class Engine:
    def __init__(self, model: Path, vocabs: Sequence[Path], shortlist: Path | None) -> None:
        """`vocabs` is the joint vocabulary, or the source's and the target's."""
        files = content(model), content(vocabs[0]), content(vocabs[-1])
        try:
            self._translator = fxtranslate.Translator(*files, content(shortlist) if shortlist else None)
        except BaseException as error:
            # A panic in the engine's Rust is no Exception.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            raise UserError(f"The engine cannot load {model} ({error}). Export or copy it again.") from error

    @classmethod
    def from_export(cls, folder: Path | str, use_shortlist: bool = True) -> "Engine":
        return cls(*ExportFiles.find(Path(folder), use_shortlist))

    def translate_sentence(self, text: str) -> str:
        return one_line(self._translator.translate(text))

    def translate(self, text: str) -> str:
        """Split into sentences first, as Firefox does."""
        return one_line(self._translator.translate_long(one_line(text))) if text.strip() else ""
