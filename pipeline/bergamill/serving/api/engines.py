"""What the server's workers do. The engine holds Python's global lock, so in a thread it would stall the server."""

from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from bergamill.serving.api.texts import translate_text
from bergamill.serving.translator import Translator
from bergamill.text.parallel import Workers


class TranslationFailed(Exception):
    """The engine failed."""


class Job(NamedTuple):
    # The exports to translate with, each in turn.
    folders: list[Path]
    texts: list[str]
    is_html: bool


@cache
def _translator(folder: Path, use_shortlist: bool) -> Translator:
    return Translator.from_export(folder, use_shortlist)


def _translate(job: Job, use_shortlist: bool) -> list[str]:
    texts = job.texts
    try:
        for folder in job.folders:
            translator = _translator(folder, use_shortlist)
            if job.is_html:
                texts = [translator.translate_html(text) for text in texts]
            else:
                texts = [translate_text(translator, text) for text in texts]
    except BaseException as error:
        # A panic in the engine's Rust is no Exception, and cannot be sent to another process.
        raise TranslationFailed(str(error)) from None
    return texts


def engine_workers(count: int, use_shortlist: bool) -> Workers[Job, list[str]]:
    """Return workers that each load a model when they first need it."""
    return Workers(partial(_translate, use_shortlist=use_shortlist), count, start="spawn")
