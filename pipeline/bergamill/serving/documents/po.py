"""Fill the empty messages of a gettext catalogue, and mark them fuzzy.

polib reads the entries. Only the lines of a changed translation are written anew, so that a diff shows nothing else.
"""

import re
from itertools import chain, pairwise

import polib
from babel.messages.plurals import PLURALS

from bergamill.config.languages import language, language_code
from bergamill.errors import UserError
from bergamill.messages import po
from bergamill.messages.plurals import WHOLE_NUMBERS, Number, choose_source, group_by_form, one_or_other
from bergamill.messages.syntax import Syntax, uses_underscores
from bergamill.serving.documents.document import (
    Document,
    Translated,
    check_target_language,
    conflict_warning,
    is_same_language,
)
from bergamill.serving.documents.messages import MessageError, translate_message
from bergamill.serving.markup import TextTranslation
from bergamill.text.placeholders import placeholders_agree

_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=[^;]+")
_TWO_FORMS = "nplurals=2; plural=(n != 1);"


def _parse(document: Document) -> polib.POFile:
    catalogue = po.parse_po(document.text.split("\n"), document.name)
    if not catalogue and not catalogue.metadata:
        raise UserError(f"{document.name} holds no PO messages. Check the file, or name its --format.")
    return catalogue


def _forms(entry: polib.POEntry) -> list[str]:
    return list(entry.msgstr_plural.values()) if entry.msgid_plural else [entry.msgstr]


def reviews(document: Document) -> dict[str, bool]:
    """Return each message's key, and whether it has a translation that is not fuzzy."""
    return {po.message_key(entry): entry.translated() for entry in po.current_messages(_parse(document))}


def _known_plural_forms(target: str) -> str | None:
    code = language(language_code(target))
    known = PLURALS.get(f"{code.base}_{code.region.upper()}") or PLURALS.get(code.base)
    return f"nplurals={known[0]}; plural={known[1]};" if known else None


def _update_header(document: Document, catalogue: polib.POFile, translation: TextTranslation) -> list[str]:
    """Give the header the target's language and plural forms, unless it has them. Return any warnings."""
    header = catalogue.metadata
    is_empty = not any(any(_forms(entry)) for entry in catalogue)
    label = header.get("Language", "")
    is_template = not label or (is_empty and is_same_language(label, translation.source))
    if not is_template:
        check_target_language(document, label, translation)
    elif translation.knows_target:
        header["Language"] = translation.target.replace("-", "_")
    if "utf-8" not in header.get("Content-Type", "").lower():
        header["Content-Type"] = "text/plain; charset=UTF-8"
    known_forms = _known_plural_forms(translation.target)
    has_forms = bool(_PLURAL_FORMS.search(header.get("Plural-Forms", "")))
    if known_forms and (not has_forms or (is_template and is_empty)):
        header["Plural-Forms"] = known_forms
    elif not has_forms and any(entry.msgid_plural for entry in catalogue):
        header["Plural-Forms"] = _TWO_FORMS
        return [
            f"The plural rule of {translation.target} is not known. To use another than English's, set Plural-Forms."
        ]
    return []


def _numbers_by_form(document: Document, catalogue: polib.POFile) -> list[list[Number]]:
    """Return the numbers that take each of the header's plural forms."""
    declared = _PLURAL_FORMS.search(catalogue.metadata.get("Plural-Forms", ""))
    if not declared:
        return []
    try:
        groups = group_by_form(po.plural_rule(declared[0]), WHOLE_NUMBERS)
    except (ValueError, ZeroDivisionError) as error:
        raise UserError(f"{document.name}: Plural-Forms is not valid ({error}). Mend it, or remove it.") from error
    # A form that no whole number takes is for fractions.
    return [groups.get(form, [2]) for form in range(int(declared[1]))]


def _fill(
    entry: polib.POEntry, numbers_by_form: list[list[Number]], translation: TextTranslation, syntax: Syntax
) -> None:
    if not entry.msgid_plural:
        entry.msgstr = translate_message(po.original_text(entry), translation, syntax=syntax)
        return
    sources = {"one": entry.msgid, "other": entry.msgid_plural}
    shows_count = {"one": placeholders_agree(entry.msgid, entry.msgid_plural), "other": True}
    filled = {form: text for form, text in entry.msgstr_plural.items() if text}
    for form, numbers in enumerate(numbers_by_form):
        if form not in filled:
            source = choose_source(numbers, one_or_other, shows_count)
            filled[form] = translate_message(sources[source.category], translation, source.example, syntax)
    entry.msgstr_plural = filled


def _is_complete(entry: polib.POEntry, form_count: int) -> bool:
    if entry.msgid_plural:
        return all(entry.msgstr_plural.get(form) for form in range(form_count))
    return bool(entry.msgstr)


def _first_line(lines: list[str], *prefixes: str) -> int:
    return next((index for index, line in enumerate(lines) if line.lstrip().startswith(prefixes)), len(lines))


def _with_translation(lines: list[str], entry: polib.POEntry) -> list[str]:
    """Return an entry's lines, with those of its translation written anew."""
    start = _first_line(lines, "msgstr")
    end = start
    for index in range(start, len(lines)):
        if lines[index].lstrip().startswith(("msgstr", '"')):
            end = index + 1
    written = str(entry).removesuffix("\n").split("\n")
    return [*lines[:start], *written[_first_line(written, "msgstr") :], *lines[end:]]


def _marked_fuzzy(lines: list[str]) -> list[str]:
    flags = _first_line(lines, "#,")
    if flags < len(lines):
        return [*lines[:flags], lines[flags].replace("#,", "#, fuzzy,", 1), *lines[flags + 1 :]]
    position = _first_line(lines, "#|", "msgctxt", "msgid")
    return [*lines[:position], "#, fuzzy", *lines[position:]]


def _header_lines(lines: list[str], catalogue: polib.POFile) -> list[str]:
    header = polib.POEntry(msgstr="".join(f"{key}: {value}\n" for key, value in catalogue.metadata.items()))
    return _with_translation(lines or ['msgid ""', 'msgstr ""', ""], header)


def _split_lines(document: Document, catalogue: polib.POFile) -> tuple[list[str], list[list[str]]]:
    """Return the lines of the header, and those of each entry."""
    lines = document.text.split("\n")
    # polib counts lines from 1, but gives 0 for a file's first entry.
    starts = [*(max(0, entry.linenum - 1) for entry in catalogue), len(lines)]
    return lines[: starts[0]], [lines[start:end] for start, end in pairwise(starts)]


def _revived(lines: list[str]) -> list[str]:
    """Return the lines of an obsolete entry as those of a current one."""
    return [re.sub(r"^\s*#~ ?", "", re.sub(r"^#~\|", "#|", line)) for line in lines]


def merge(source: Document, output: Document, translation: TextTranslation) -> Translated:
    """Return the output catalogue, with the messages and the translations that only the source has."""
    source_catalogue = _parse(source)
    # This refuses a source whose translations are in another language.
    _update_header(source, source_catalogue, translation)
    catalogue = _parse(output)
    header, blocks = _split_lines(output, catalogue)
    # A current entry counts before an obsolete one with its key.
    in_order = sorted(enumerate(catalogue), key=lambda pair: not pair[1].obsolete)
    positions = {po.message_key(entry): index for index, entry in in_order}
    result = Translated()
    added: list[str] = []
    for message, lines in zip(source_catalogue, _split_lines(source, source_catalogue)[1], strict=True):
        if message.obsolete or not message.msgid:
            continue
        index = positions.get(po.message_key(message))
        if index is None:
            added += ["", "\n".join(lines).strip("\n")]
            continue
        present = catalogue[index]
        if present.obsolete:
            blocks[index] = _revived(blocks[index])
        brings_translation = any(_forms(message)) and _forms(message) != _forms(present)
        if present.msgid_plural != message.msgid_plural or (brings_translation and any(_forms(present))):
            result.warnings.append(conflict_warning(source, output, message.msgid))
        elif brings_translation:
            needs_mark = message.fuzzy and not present.fuzzy
            blocks[index] = _with_translation(_marked_fuzzy(blocks[index]) if needs_mark else blocks[index], message)
    result.text = "\n".join(chain(header, *blocks))
    if added:
        result.text = "\n".join([result.text.rstrip("\n"), *added, ""])
    return result


def translate_po(document: Document, translation: TextTranslation) -> Translated:
    """Return the catalogue with each empty message translated and marked fuzzy."""
    catalogue = _parse(document)
    header_before = dict(catalogue.metadata)
    result = Translated(warnings=_update_header(document, catalogue, translation))
    numbers_by_form = _numbers_by_form(document, catalogue)
    has_underscores = uses_underscores(entry.msgid for entry in catalogue)
    output, blocks = _split_lines(document, catalogue)
    if catalogue.metadata != header_before:
        output = _header_lines(output, catalogue)
    for entry, entry_lines in zip(catalogue, blocks, strict=True):
        if not entry.obsolete and _is_complete(entry, len(numbers_by_form)):
            result.kept += 1
        elif not entry.obsolete and entry.msgid:
            try:
                _fill(entry, numbers_by_form, translation, Syntax.of_flags(entry.flags, has_underscores))
            except MessageError as error:
                result.warnings.append(str(error))
            else:
                entry_lines = _with_translation(entry_lines if entry.fuzzy else _marked_fuzzy(entry_lines), entry)
                result.new += 1
        output += entry_lines
    result.text = "\n".join(output)
    return result
