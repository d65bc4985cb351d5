"""Read translation memories and localisation files: TMX, and XLIFF 1.2 and 2.0."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple
from xml.etree.ElementTree import Element

from bergamill.config.languages import closeness
from bergamill.data.formats import labels
from bergamill.data.formats.inline_codes import segment_texts
from bergamill.data.formats.messages import Entry
from bergamill.data.formats.query import SAMPLE_ROWS, Query
from bergamill.data.formats.source import Source
from bergamill.data.formats.varieties import ColumnChooser, Labels
from bergamill.data.formats.xml_units import units
from bergamill.messages import xliff
from bergamill.messages.elements import attribute, children, tag
from bergamill.text.streams import Row


class Unit(NamedTuple):
    """A text and its translations."""

    # The language tag of each text.
    tags: Labels
    texts: Sequence[str]
    is_approved: bool = True
    id: str = ""


def _select_languages(found: Iterator[Unit], query: Query, name: str) -> Iterator[Row]:
    """Yield the wanted texts of each unit, with an empty one for a language that the unit lacks."""
    sample = list(islice(found, SAMPLE_ROWS))
    chooser = ColumnChooser((unit.tags for unit in sample), query, name)
    seen_tags: dict[str, None] = {}
    has_languages = False
    for tags, texts, is_approved, _ in chain(sample, found):
        indices, is_other_variety = chooser.choose(tags)
        if not has_languages:
            has_languages = None not in indices
            seen_tags |= dict.fromkeys(tags)
            if has_languages:
                query.layout.columns += [tags[index] for index in indices if index is not None]
        row = ["" if index is None else texts[index] for index in indices]
        # Mono text from the originals needs no approval.
        has_translation = all(row) and indices != [0]
        if is_other_variety:
            query.tally.count("other-variety", row)
        elif is_approved or query.reading.keep_unapproved or not has_translation:
            yield row
        else:
            query.tally.count("unapproved", row)
    if seen_tags and not has_languages:
        raise labels.not_found(list(seen_tags), query, name)


def _tmx_units(source: Source, query: Query) -> Iterator[Unit]:
    for unit, _ in units(source, query.reading.encoding, {"tu"}):
        segments: dict[str, list[Element]] = {}
        for variant in children(unit, "tuv"):
            # Of two texts with one tag, the first is the main one.
            segments.setdefault(attribute(variant, "lang"), children(variant, "seg"))
        yield Unit(tuple(segments), segment_texts(list(segments.values()), {}))


def tmx_rows(source: Source, query: Query) -> Iterator[Row]:
    """Return the rows of a TMX file."""
    return _select_languages(_tmx_units(source, query), query, source.name)


def _marked_segments(side: list[Element]) -> dict[str, Element]:
    """Return the sentences that XLIFF 1.2 marks inside a source or a target, by their ids."""
    marks = (mark for element in side for mark in element.iter() if tag(mark) == "mrk")
    return {attribute(mark, "mid"): mark for mark in marks if attribute(mark, "mtype") == "seg"}


def _sentences(segment: xliff.Segment) -> Iterator[tuple[list[list[Element]], bool]]:
    """Yield the source's and the target's elements for each sentence of a segment, and whether it is approved."""
    unit = segment.element
    marked_sources = _marked_segments(children(unit, "seg-source"))
    marked_targets = _marked_segments(segment.targets) if marked_sources else {}
    if not marked_targets:
        yield [segment.sources, segment.targets], segment.is_approved
        return
    # Trados notes the status of each sentence apart from it.
    statuses = {
        attribute(each, "id"): attribute(each, "conf") for group in children(unit, "seg-defs") for each in group
    }
    for key, mark in marked_sources.items():
        translation = [marked_targets[key]] if key in marked_targets else []
        is_confirmed = not statuses.get(key, "").lower().startswith(xliff.UNAPPROVED_STATUSES)
        yield [[mark], translation], segment.is_approved and is_confirmed


def _xliff_units(source: Source, query: Query) -> Iterator[Unit]:
    """Yield the segments of XLIFF 1.2's <trans-unit> and of XLIFF 2's <unit>."""
    for unit, ancestors in units(source, query.reading.encoding, xliff.UNITS):
        original_data = {
            attribute(data, "id"): "".join(data.itertext())
            for group in children(unit, "originaldata")
            for data in group
        }
        for segment in xliff.segments(unit, ancestors):
            # A file that names no language gets the labels `source` and `target`.
            tags = (segment.source_language or "source", segment.target_language or "target")
            for sides, is_approved in _sentences(segment):
                original, translation = segment_texts(sides, original_data)
                texts = [original, translation if segment.is_translatable else ""]
                yield Unit(tags, texts, is_approved, attribute(unit, "id"))


def xliff_rows(source: Source, query: Query) -> Iterator[Row]:
    """Return the rows of an XLIFF file."""
    found = _xliff_units(source, query)
    # Xcode exports the project's own language with that language on both sides.
    distinct = (unit._replace(tags=unit.tags[:1]) if unit.tags[0] == unit.tags[1] else unit for unit in found)
    return _select_languages(distinct, query, source.name)


def xliff_entries(source: Source, query: Query) -> Iterator[Entry]:
    """Yield the texts of one side of a [LANG] pair: the targets, or the sources if they are in its language."""
    (code,) = query.languages
    for unit in _xliff_units(source, query):
        src, trg = unit.tags
        original, translation = unit.texts
        key = f"{unit.id}\x04{original}"
        is_usable = unit.is_approved or query.reading.keep_unapproved
        if closeness(src, code) and not (closeness(trg, code) and translation and is_usable):
            yield Entry.parse(key, original)
        elif trg != "target" and not closeness(trg, code):
            raise labels.not_found([src, trg], query, source.name)
        elif is_usable or not translation:
            yield Entry.parse(key, translation)
        else:
            yield Entry.parse(key, translation)._replace(fault="unapproved")
