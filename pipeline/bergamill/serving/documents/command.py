"""What `bergamill translate` does with its input and its output, whether they are files or standard streams."""

import logging
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from bergamill.errors import UserError
from bergamill.serving.documents.document import Document, Translated
from bergamill.serving.documents.formats import FORMATS, HTML_LINES, Format, format_by_content, format_of_file
from bergamill.serving.documents.reading import TextInput
from bergamill.serving.documents.translating import translate_document, translate_lines
from bergamill.serving.progress import progress_bar
from bergamill.serving.translator import Translator
from bergamill.text.atomic import atomic_path, write_text
from bergamill.text.tally import progress

log = logging.getLogger(__name__)
_MAX_WARNINGS = 10


@dataclass(frozen=True)
class Request:
    # None stands for stdin, and for stdout.
    file: Path | None
    output: Path | None
    # `text` or a key of FORMATS. Without it, the file's name and its start decide.
    format_name: str | None
    encoding: str | None
    cores: int


def translate(request: Request, translator: Translator) -> None:
    """Translate the input to the output. A file is written whole, or not at all."""
    if request.output and request.output.is_dir():
        raise UserError(f"{request.output} is a folder. Give -o the name of the file to write.")
    with _open_input(request) as source:
        file_format = _choose_format(request, source)
        if _is_in_place(request) and not (file_format and file_format.reviewed_translations):
            raise UserError(f"The translation would take the place of its source, {request.file}. Choose another -o.")
        if translator.glossary.looks_swapped(source.head):
            log.warning("The text has words of the glossary's second column only. Put the source's column first.")
        if file_format:
            _translate_whole(request, source, file_format, translator)
        else:
            _translate_line_for_line(request, source, translator)


def _is_in_place(request: Request) -> bool:
    if not request.file or not request.output:
        return False
    return request.output.is_file() and request.output.samefile(request.file)


@contextmanager
def _open_input(request: Request) -> Iterator[TextInput]:
    if request.file is None:
        yield TextInput(sys.stdin.buffer, "the input", request.encoding)  # type: ignore[arg-type]
        return
    if request.file.is_dir() or not request.file.exists():
        raise UserError(f"{request.file} is not a file. Check its name. To translate words, pipe them in with echo.")
    with request.file.open("rb") as stream:
        yield TextInput(stream, str(request.file), request.encoding)


@contextmanager
def _open_output(path: Path | None, byte_order_mark: str) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
    elif path.exists() and not path.is_file():
        # A device or a pipe cannot be replaced.
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield stream
    else:
        try:
            with atomic_path(path.resolve()) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
                stream.write(byte_order_mark)
                yield stream
        except OSError as error:
            raise UserError(f"{path} cannot be written ({error.strerror}). Choose another -o.") from error


def _choose_format(request: Request, source: TextInput) -> Format | None:
    """Return the input's format, or None for plain text."""
    if request.format_name == "html" and request.file is None:
        return HTML_LINES
    if request.format_name:
        return FORMATS.get(request.format_name)
    if request.file:
        return format_of_file(request.file, source.head)
    found = format_by_content(source.head)
    if found:
        raise UserError(
            f"The input looks like {found.name.upper()}, and line for line its syntax would be translated too. Write"
            f" `bergamill translate EXPORT FILE -o OUT`, or add `--format {found.name}`. For plain text, add"
            " `--format text`."
        )
    return None


def _count_lines(file: Path | None) -> int | None:
    if file is None or not file.is_file():
        return None
    with file.open("rb") as stream:
        return sum(1 for _ in stream)


def _translate_line_for_line(request: Request, source: TextInput, translator: Translator) -> None:
    # On a terminal the translations themselves show the progress.
    is_typed = request.file is None and sys.stdin.isatty()
    is_watched = request.output is None and sys.stdout.isatty()
    shows_progress = not is_typed and not is_watched
    with (
        _open_output(request.output, source.byte_order_mark) as output,
        progress_bar("lines", _count_lines(request.file), is_shown=shows_progress) as bar,
        closing(translate_lines(source.line_batches(), translator, request.cores)) as translations,
    ):
        for translation in translations:
            if request.output:
                output.write(translation)
            else:
                # To a program that reads the answers in text mode, a CR would be one more line.
                print(translation.rstrip("\r\n").replace("\r", "\n" if request.file else " "), flush=True)
            bar.update()


def _earlier_output(request: Request, file_format: Format) -> Document | None:
    """Return what the output file holds now, if it may have translations that must stay."""
    if not file_format.keeps_translations or not request.output or not request.output.is_file():
        return None
    if _is_in_place(request):
        return None
    with request.output.open("rb") as stream:
        return Document(str(request.output), TextInput(stream, str(request.output)).whole().text)


def _translate_whole(request: Request, source: TextInput, file_format: Format, translator: Translator) -> None:
    whole = source.whole()
    document = Document(source.name, whole.text, _earlier_output(request, file_format))
    with _open_output(request.output, source.byte_order_mark) as output:
        result = translate_document(document, file_format, translator, request.cores)
        # The list comes first, so that no translation is ever there without its mark.
        review_list = _write_review_list(request.output, result.keys_to_review)
        output.write(result.text.replace("\n", whole.line_end) if request.output else result.text)
    _report(result, file_format, review_list)


def _write_review_list(output: Path | None, keys: list[str]) -> Path | None:
    """Add the keys to the list beside the output, and return its path."""
    if output is None or not keys or (output.exists() and not output.is_file()):
        return None
    path = output.with_name(f"{output.name}.review.txt")
    listed = []
    if path.exists():
        with path.open("rb") as stream:
            listed = TextInput(stream, str(path)).whole().text.splitlines()
    write_text(path, "".join(f"{key}\n" for key in dict.fromkeys([*listed, *keys])))
    return path


def _report(result: Translated, file_format: Format, review_list: Path | None) -> None:
    for warning in result.warnings[:_MAX_WARNINGS]:
        log.warning("%s", warning)
    if len(result.warnings) > _MAX_WARNINGS:
        log.warning("There are %d more such warnings.", len(result.warnings) - _MAX_WARNINGS)
    if not file_format.keeps_translations:
        return
    summary = f"Messages translated: {result.new}. Translations kept: {result.kept}."
    if review_list:
        summary += f" {review_list} lists the keys to review."
    elif result.new and file_format.reviewed_translations:
        summary += " The new ones are marked as needing review."
    progress.info("%s", summary)
