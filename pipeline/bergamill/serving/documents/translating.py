"""Translate a whole document, or a stream of lines, on all cores."""

from collections.abc import Generator, Iterable

from bergamill.errors import UserError
from bergamill.serving.documents.document import Document, Translated
from bergamill.serving.documents.formats import Format
from bergamill.serving.markup import Nodes, TextTranslation
from bergamill.serving.progress import progress_bar
from bergamill.serving.translator import Translator
from bergamill.text.parallel import Workers


def translate_lines(batches: Iterable[list[str]], translator: Translator, cores: int) -> Generator[str, None, None]:
    """Yield each line's translation. A batch is answered in full before the next one is asked for."""
    with Workers(translator.translate_text, cores) as workers:
        for batch in batches:
            yield from workers.map(batch)


def translate_document(document: Document, file_format: Format, translator: Translator, cores: int) -> Translated:
    """Translate a structured file. A first pass finds its faults and its texts, before the model does any work."""
    translations: dict[Nodes, Nodes] = {}

    def note(nodes: Nodes) -> Nodes:
        translations[nodes] = nodes
        return nodes

    untranslated = file_format.translate(document, TextTranslation(translator.source, translator.target, note))
    _refuse_to_lose_translations(document, file_format, untranslated)
    texts = list(translations)
    with Workers(translator.translate_nodes, cores) as workers, progress_bar("texts", len(texts)) as progress:
        for text, translation in zip(texts, workers.map(texts), strict=True):
            translations[text] = translation
            progress.update()

    def look_up(nodes: Nodes) -> Nodes:
        return translations.get(nodes) or translator.translate_nodes(nodes)

    return file_format.translate(document, TextTranslation(translator.source, translator.target, look_up))


def _refuse_to_lose_translations(document: Document, file_format: Format, result: Translated) -> None:
    """Raise a UserError if the output file holds a person's translations that the result lacks."""
    earlier = document.earlier
    if not earlier or not earlier.text.strip() or not file_format.reviewed_translations:
        return
    kept = file_format.reviewed_translations(Document(document.name, result.text))
    lost = file_format.reviewed_translations(earlier) - kept
    if lost:
        raise UserError(
            f"{earlier.name} has {len(lost)} reviewed translation(s) that {document.name} lacks, such as that of"
            f" {min(lost)[0][:40]!r}. To fill its gaps, give {earlier.name} as the FILE. Or choose another -o."
        )
