"""Fill the empty targets of an XLIFF 1.2 or 2.0 file, and mark them as needing review."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from bergamill.errors import UserError
from bergamill.messages import xliff
from bergamill.messages.elements import tag
from bergamill.serving.documents.document import (
    Document,
    Translated,
    check_target_language,
    conflict_warning,
    is_other_language,
    is_same_language,
)
from bergamill.serving.documents.messages import MessageError, translate_message
from bergamill.serving.documents.xliff_inline import InlineElements, make_ids_unique, without_marker_stand_ins
from bergamill.serving.markup import TextTranslation
from bergamill.text.streams import one_line

_DECLARATION = re.compile(r"<\?xml\s[^>]*\?>\s*")
# By major version: the attributes that hold the languages.
_SOURCE_LANGUAGE = {1: "source-language", 2: "srcLang"}
_TARGET_LANGUAGE = {1: "target-language", 2: "trgLang"}
# Weblate takes needs-review-translation for a finished translation.
_REVIEW_STATE = "needs-l10n"
_REVIEW_SUB_STATE = "bergamill:needs-review"


def _parse(document: Document) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False, encoding="utf-8")
    try:
        root = etree.fromstring(document.text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        cause = one_line(error.msg)
        raise UserError(f"{document.name} is not well-formed XML: {cause}. Mend it, or export it again.") from error
    if tag(root) != "xliff":
        raise UserError(f"{document.name} is not XLIFF: its root is <{tag(root)}>. Export it as XLIFF.")
    return root


def _serialize(document: Document, root: etree._Element) -> str:
    declaration = _DECLARATION.match(document.text.lstrip())
    start = declaration[0] if declaration else ""
    # The output is UTF-8, whatever the file was.
    start = re.sub(r"""(encoding\s*=\s*["'])(?!(?i:utf-8))[^"']*""", r"\g<1>UTF-8", start)
    end = document.text[len(document.text.rstrip()) :]
    return start + etree.tostring(root.getroottree(), encoding="unicode") + end


def _segments(holder: etree._Element) -> list[xliff.Segment]:
    """Return the segments that are meant to be translated."""
    units = [element for element in holder.iter() if tag(element) in xliff.UNITS]
    found = [segment for unit in units for segment in xliff.segments(unit, list(unit.iterancestors())[::-1])]
    return [segment for segment in found if segment.is_translatable and segment.has_source]


def _units(root: etree._Element) -> Iterator[tuple[str, etree._Element]]:
    """Yield each unit that is meant to be translated, with its key."""
    for file in root.iterfind("{*}file"):
        for unit in file.iter():
            if tag(unit) in xliff.UNITS and _segments(unit):
                yield f"{_file_key(file)}\x04{unit.tag}\x04{unit.get('id')}", unit


def _file_key(file: etree._Element) -> str:
    return str(file.get("id") or file.get("original"))


def _sources(unit: etree._Element) -> list[str]:
    return [segment.texts[0] for segment in _segments(unit)]


def reviews(document: Document) -> dict[str, bool]:
    """Return each unit's key, and whether it has a translation that is not marked as unfinished."""
    return {
        # Many tools number their units, so an id alone says little.
        f"{key}\x04{_sources(unit)}": any(each.is_translated and each.is_approved for each in _segments(unit))
        for key, unit in _units(_parse(document))
    }


def _empty_target(segment: etree._Element, source: etree._Element) -> etree._Element:
    """Return the segment's target with nothing in it. A new one is indented as the source is."""
    target = segment.find("{*}target")
    if target is None:
        target = etree.SubElement(segment, etree.QName(etree.QName(source).namespace, "target"))
        segment.insert(segment.index(source) + 1, target)
        previous = source.getprevious()
        target.tail = source.tail
        source.tail = segment.text if previous is None else previous.tail
    del target[:]
    target.text = None
    return target


def _marks(unit: etree._Element, side: str) -> dict[str, etree._Element]:
    """Return the segments of an XLIFF 1.2 unit's <seg-source> or <target>, by their ids."""
    return {mark.get("mid"): mark for mark in unit.iterfind(f"{{*}}{side}//{{*}}mrk[@mtype='seg']")}


def _is_empty(element: etree._Element) -> bool:
    return not len(element) and not (element.text or "").strip()


def _trados_states(unit: etree._Element) -> dict[str, etree._Element]:
    return {state.get("id"): state for state in unit.iterfind("{*}seg-defs/{*}seg")}


def _empty_marks(unit: etree._Element) -> list[tuple[etree._Element, etree._Element]]:
    """Return the source and the target of each segment that is still to be translated, in a unit that has several."""
    sources = _marks(unit, "seg-source")
    locked = {key for key, state in _trados_states(unit).items() if state.get("locked") == "true"}
    return [
        (sources[key], target)
        for key, target in _marks(unit, "target").items()
        if key in sources and key not in locked and _is_empty(target) and not _is_empty(sources[key])
    ]


def _fill_marks(unit: etree._Element, translation: TextTranslation) -> None:
    for source, target in _empty_marks(unit):
        inline = InlineElements()
        inline.fill(target, translate_message(inline.to_message(source), translation))
        if (state := _trados_states(unit).get(target.get("mid"))) is not None:
            state.attrib.update({"conf": "Draft", "origin": "mt"})
    _mark_for_review(unit, unit.find("{*}target"))


def _fill(segment: etree._Element, translation: TextTranslation) -> None:
    source = segment.find("{*}seg-source")
    if source is None:
        source = segment.find("{*}source")
    inline = InlineElements()
    translated = translate_message(inline.to_message(source), translation)
    target = _empty_target(segment, source)
    inline.fill(target, translated)
    if tag(segment) == "segment":
        make_ids_unique(target)
    _mark_for_review(segment, target)


def _mark_for_review(segment: etree._Element, target: etree._Element) -> None:
    if tag(segment) == "segment":
        # XLIFF 2 has no state for review. Tools take a target in the initial state as unfinished.
        segment.set("state", "initial")
        segment.set("subState", _REVIEW_SUB_STATE)
    else:
        target.set("state", _REVIEW_STATE)
        target.set("state-qualifier", "mt-suggestion")
        if segment.get("approved") == "yes":
            segment.set("approved", "no")


def _is_template(holder: etree._Element, label: str, translation: TextTranslation) -> bool:
    """Say whether a file names its source's language as its target, as Xcode's templates do, and has no translation."""
    if not is_same_language(label, translation.source) or not is_other_language(label, translation.target):
        return False
    return all(not each.is_translated or each.texts[0] == each.texts[1] for each in _segments(holder))


def _set_languages(document: Document, root: etree._Element, translation: TextTranslation) -> list[str]:
    """Name the target language where the file does not. Return any warnings."""
    version = 2 if root.get("version", "").startswith("2") else 1
    holders = [root] if version == 2 else root.findall("{*}file")
    warnings = []
    for holder in holders:
        source = holder.get(_SOURCE_LANGUAGE[version], "")
        target = holder.get(_TARGET_LANGUAGE[version], "")
        if is_other_language(source, translation.source):
            warnings.append(f"{document.name} says its source is {source}, and the model's is {translation.source}.")
        if target and _is_template(holder, target, translation):
            holder.set(_TARGET_LANGUAGE[version], translation.target)
            for segment in _segments(holder):
                if segment.is_translated:
                    _empty_target(segment.element, segment.sources[0])
        elif target:
            check_target_language(document, target, translation)
        elif translation.knows_target:
            holder.set(_TARGET_LANGUAGE[version], translation.target)
    return list(dict.fromkeys(warnings))


def _append_copy(parent: etree._Element, element: etree._Element) -> None:
    """Append a copy of the element, indented as the parent's first child is."""
    added = copy.deepcopy(element)
    if len(parent):
        added.tail = parent[-1].tail
        parent[-1].tail = parent.text
    parent.append(added)


def _take_translation(segment: xliff.Segment, other: xliff.Segment) -> None:
    """Give an untranslated segment the target of another, with its state."""
    element: etree._Element = segment.element
    empty = _empty_target(element, segment.sources[0])
    target = copy.deepcopy(other.targets[0])
    target.tail = empty.tail
    element.replace(empty, target)
    for name in ("state", "subState", "approved"):
        element.attrib.pop(name, None)
        if value := other.element.get(name):
            element.set(name, value)


def merge(source: Document, output: Document, translation: TextTranslation) -> Translated:
    """Return the output file, with the units and the translations that only the source has."""
    source_root = _parse(source)
    # This refuses a source whose translations are in another language.
    _set_languages(source, source_root, translation)
    root = _parse(output)
    files = {_file_key(file): file for file in root.iterfind("{*}file")}
    for file in source_root.iterfind("{*}file"):
        if _file_key(file) not in files:
            _append_copy(root, file)
    present: dict[str, list[etree._Element]] = defaultdict(list)
    for key, unit in _units(root):
        present[key].append(unit)
    result = Translated()
    for key, unit in _units(source_root):
        same = next((each for each in present[key] if _sources(each) == _sources(unit)), None)
        if not present[key]:
            file = files[_file_key(next(unit.iterancestors("{*}file")))]
            _append_copy(next(file.iterfind("{*}body"), file), unit)
        elif same is None:
            result.warnings.append(conflict_warning(source, output, _sources(unit)[0]))
        else:
            for segment, other in zip(_segments(same), _segments(unit), strict=True):
                if other.is_translated and not segment.is_translated:
                    _take_translation(segment, other)
                elif other.is_translated and other.texts != segment.texts:
                    result.warnings.append(conflict_warning(source, output, other.texts[0]))
    result.text = _serialize(output, root)
    return result


def translate_xliff(document: Document, translation: TextTranslation) -> Translated:
    """Return the file with each empty target translated and marked for review."""
    root = _parse(document)
    result = Translated(warnings=_set_languages(document, root, translation))
    translate = translation.translate
    translation = replace(translation, translate=lambda nodes: translate(without_marker_stand_ins(nodes)))
    for segment in _segments(root):
        has_gaps = bool(_empty_marks(segment.element))
        if segment.is_translated and not has_gaps:
            result.kept += 1
            continue
        try:
            fill = _fill_marks if has_gaps else _fill
            fill(segment.element, translation)
        except MessageError as error:
            result.warnings.append(str(error))
        else:
            result.new += 1
    result.text = _serialize(document, root)
    return result
