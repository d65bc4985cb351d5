"""What `bergamill translate` does with its input and its output, whether they are files or standard streams."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from bergamill.errors import UserError
from bergamill.serving import outputs
from bergamill.serving.documents.document import Document, Translated
from bergamill.serving.documents.formats import FORMATS, HTML_LINES, Format, format_by_content, format_of_file
from bergamill.serving.documents.origins import read_origins, write_origins
from bergamill.serving.documents.reading import TextInput, WholeText, read_whole
from bergamill.serving.documents.translating import translate_document, translate_lines
from bergamill.serving.progress import progress_bar
from bergamill.serving.translator import Translator
from bergamill.text.atomic import write_bytes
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
    # The other files that the command reads, and what each is.
    other_inputs: Mapping[Path, str]

    @property
    def source_path(self) -> Path:
        """The input's file, even if the shell has opened it."""
        return self.file or Path("/dev/stdin")


def translate(request: Request, translator: Translator) -> None:
    """Translate the input to the output. A file is written whole, or not at all."""
    with _open_input(request) as source:
        file_format = _choose_format(request, source)
        if request.output:
            _check_output(request.output, request, file_format)
        if translator.glossary.looks_swapped(source.head):
            log.warning("The text has words of the glossary's second column only. Put the source's column first.")
        if file_format:
            _translate_whole(request, source, file_format, translator)
        else:
            _translate_line_for_line(request, source, translator)


def _check_output(output: Path, request: Request, file_format: Format | None) -> None:
    if output.is_dir():
        raise UserError(f"{output} is a folder. Give -o the name of the file to write.")
    outputs.check_is_no_input(output, request.other_inputs)
    # A bilingual file can be filled in place.
    if not (file_format and file_format.merge):
        outputs.check_is_no_input(output, {request.source_path: "its source"})


@contextmanager
def _open_input(request: Request) -> Iterator[TextInput]:
    if request.file is None:
        yield TextInput(sys.stdin.buffer, "the input", request.encoding)  # type: ignore[arg-type]
        return
    if request.file.is_dir() or not request.file.exists():
        raise UserError(f"{request.file} is not a file. Check its name. To translate words, pipe them in with echo.")
    with request.file.open("rb") as stream:
        yield TextInput(stream, str(request.file), request.encoding)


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
        outputs.replacing_own(request.output) if request.output else nullcontext() as write,
        progress_bar("lines", _count_lines(request.file), is_shown=shows_progress) as bar,
        closing(translate_lines(source.line_batches(), translator, request.cores)) as translations,
    ):
        if write:
            write(source.byte_order_mark.encode())
        for translation in translations:
            if write:
                write(translation.encode())
            else:
                # To a program that reads the answers in text mode, a CR would be one more line.
                print(translation.rstrip("\r\n").replace("\r", "\n" if request.file else " "), flush=True)
            bar.update()


def _is_stale_copy(output: Document, source: Document, file_format: Format, origin: str) -> bool:
    """Return whether the output is an unedited translation of this file, which still has all its reviewed messages."""
    if not file_format.reviews or not outputs.is_unedited(Path(output.name), origin):
        return False
    in_source = file_format.reviews(source)
    return all(in_source.get(key) for key, is_reviewed in file_format.reviews(output).items() if is_reviewed)


def _translate_whole(request: Request, source: TextInput, file_format: Format, translator: Translator) -> None:
    whole = source.whole()
    document = Document(source.name, whole.text)
    review_list = None
    if request.output is None:
        result = translate_document(document, file_format, translator, request.cores)
        sys.stdout.write(result.text)
    elif file_format.keeps_translations:
        result, review_list = _translate_into(request.output, request, whole, document, file_format, translator)
    else:
        with outputs.replacing_own(request.output) as write:
            result = translate_document(document, file_format, translator, request.cores)
            write(whole.saved_alike(result.text))
    _report(result, file_format, review_list)


def _translate_into(
    path: Path, request: Request, whole: WholeText, document: Document, file_format: Format, translator: Translator
) -> tuple[Translated, Path | None]:
    """Translate messages into a file that keeps what it has. Also return the list of keys to review, if any."""
    origin = os.path.realpath(request.source_path)
    is_in_place = path.is_file() and request.source_path.exists() and path.samefile(request.source_path)
    if outputs.has_content(path) and not is_in_place:
        present = read_whole(path)
        earlier = Document(str(path), present.text, origins=read_origins(path))
        if present.text.strip() and not _is_stale_copy(earlier, document, file_format, origin):
            document = replace(document, earlier=earlier)
            whole = present
    with outputs.replacing(path) as write:
        result = translate_document(document, file_format, translator, request.cores)
        # The list comes first, so that no translation is ever there without its mark.
        review_list = _write_review_list(path, result.keys_to_review)
        write(whole.saved_alike(result.text))
    # Were this lost, a new translation would only be listed as a person's.
    write_origins(path, result.origins)
    if file_format.merge and not document.earlier and not is_in_place:
        outputs.remember(path, origin)
    return result, review_list


def _write_review_list(output: Path, keys: list[str]) -> Path | None:
    """Add the keys to the list beside the output, and return its path."""
    if not keys or (output.exists() and not output.is_file()):
        return None
    path = output.with_name(f"{output.name}.review.txt")
    listed = read_whole(path) if path.exists() else WholeText("", "\n", "")
    lines = listed.text.splitlines()
    known = set(lines)
    lines += [key for key in dict.fromkeys(keys) if key not in known]
    write_bytes(path, listed.saved_alike("".join(f"{line}\n" for line in lines)))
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
    elif result.new and file_format.merge:
        summary += " The new ones are marked as needing review."
    progress.info("%s", summary)
