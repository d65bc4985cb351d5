"""Put together the words of scripts whose letters join, stack or run from right to left, by where their glyphs are.

PDFium's own text of such a line may have words backwards, syllables twice, and spaces inside words.
"""

import codecs
import ctypes
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import pypdfium2
import regex
from pypdfium2 import raw

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LEFT_TO_RIGHT = regex.compile(r"[\p{Bidi_Class=L}\p{Nd}]")
# From Hebrew to Myanmar, Khmer, and the joined forms of Arabic.
SHAPED_SCRIPT = regex.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdef\ufe70-\ufefc]")
_MARK = regex.compile(r"\p{Mn}")
_OPENING_BRACKET = regex.compile(r"^[)\]»](?=.)")
_CLOSING_BRACKET = regex.compile(r"(?<=.)[(\[«](?=\W*$)")
_MIRRORED = str.maketrans("()[]«»", ")(][»«")
# In font sizes.
_NARROWEST_SPACE = 0.16


@dataclass
class Cluster:
    """The characters that one glyph stands for, or a few glyphs together, or a word of such clusters."""

    text: str
    left: float
    right: float
    # The index of its first character on the page.
    start: int


def is_right_to_left(text: str) -> bool:
    return len(_RIGHT_TO_LEFT.findall(text)) > len(_LEFT_TO_RIGHT.findall(text)) / 2


def _address(handle: Any) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


def _span_of(drawn: Any) -> Any:
    """Return the span that states the text of some glyphs, or None if they lie in none."""
    for number in range(raw.FPDFPageObj_CountMarks(drawn) if drawn else 0):
        mark = raw.FPDFPageObj_GetMark(drawn, number)
        if raw.FPDFPageObjMark_GetParamValueType(mark, b"ActualText"):
            return mark
    return None


def _stated_text(span: Any) -> str:
    """Return a span's text if it is in UTF-16, as all beyond Latin is."""
    content = (ctypes.c_ubyte * 1024)()
    length = ctypes.c_ulong()
    raw.FPDFPageObjMark_GetParamBlobValue(span, b"ActualText", content, len(content), length)
    stated = bytes(content)[: length.value]
    return stated.decode("utf-16", "replace") if stated.startswith(codecs.BOM_UTF16_BE) else ""


class ShapedText:
    """The glyphs of one page."""

    def __init__(self, page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, text: str) -> None:
        self._handle = text_page.raw
        self._text = text
        self._runs_leftwards = is_right_to_left(text)
        # PDFium gives a span's text the place of its first glyphs alone.
        self._extents: dict[int, tuple[float, float]] = {}
        for drawn in page.get_objects([raw.FPDF_PAGEOBJ_TEXT], max_depth=1):
            if span := _address(_span_of(drawn.raw)):
                left, _, right, _ = drawn.get_bounds()
                known_left, known_right = self._extents.get(span, (left, right))
                self._extents[span] = (min(left, known_left), max(right, known_right))

    def _clusters(self, indices: range) -> list[Cluster]:
        clusters: dict[object, Cluster] = {}
        first_objects: dict[int, int] = {}
        box = raw.FS_RECTF()
        x, y = ctypes.c_double(), ctypes.c_double()
        for index in indices:
            character = self._text[index]
            drawn = raw.FPDFText_GetTextObject(self._handle, index)
            mark = _span_of(drawn)
            span = _address(mark)
            # A span's text may come again with each of its glyphs.
            if character == " " or (span and first_objects.setdefault(span, _address(drawn)) != _address(drawn)):
                continue
            raw.FPDFText_GetLooseCharBox(self._handle, index, box)
            raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
            left, right = self._extents.get(span, (box.left, box.right))
            key = span or (_address(drawn), round(x.value, 2), round(right, 2))
            cluster = clusters.setdefault(key, Cluster("", min(left, x.value), right, index))
            # PDFium turns the letters of a ligature round with the rest of their word.
            stated = _stated_text(mark) if mark else ""
            cluster.text = stated or cluster.text + character
        return list(clusters.values())

    def words(self, indices: range, size: float) -> list[Cluster]:
        """Return the words of a line in the order in which they are read."""
        clusters = self._clusters(indices)
        text = self._text[indices.start : indices.stop]
        if not _RIGHT_TO_LEFT.search(text):
            return _as_words(_with_spaces(clusters, size))
        in_view = _with_spaces(_from_left_to_right(clusters), size)
        if self._runs_leftwards or is_right_to_left(text):
            words = _as_words(_with_runs_reversed(in_view[::-1], _LEFT_TO_RIGHT, _RIGHT_TO_LEFT))
        else:
            words = _as_words(_with_runs_reversed(in_view, _RIGHT_TO_LEFT, _LEFT_TO_RIGHT))
        for word in words:
            for bracket in (_OPENING_BRACKET, _CLOSING_BRACKET):
                word.text = bracket.sub(lambda found: found[0].translate(_MIRRORED), word.text)
        return words


def _from_left_to_right(clusters: list[Cluster]) -> list[Cluster]:
    """Return the clusters by their place, with each vowel sign added to the letter that it stands on."""
    letters = [cluster for cluster in clusters if _MARK.sub("", cluster.text)] or clusters
    for sign in clusters:
        if sign not in letters:
            middle = (sign.left + sign.right) / 2
            min(letters, key=lambda letter: abs((letter.left + letter.right) / 2 - middle)).text += sign.text
    return sorted(letters, key=lambda cluster: cluster.left + cluster.right)


def _with_spaces(clusters: list[Cluster], size: float) -> list[Cluster]:
    spaced: list[Cluster] = []
    end = float("inf")
    for cluster in clusters:
        if cluster.left - end > _NARROWEST_SPACE * size and not _MARK.match(cluster.text):
            spaced.append(Cluster(" ", end, cluster.left, cluster.start))
        end = max(cluster.right, end) if spaced else cluster.right
        spaced.append(cluster)
    return spaced


def _with_runs_reversed(clusters: list[Cluster], inner: regex.Pattern, outer: regex.Pattern) -> list[Cluster]:
    """Turn round each run that goes against the line's direction, such as a number in Arabic."""
    kinds = "".join("o" if outer.search(each.text) else "i" if inner.search(each.text) else "-" for each in clusters)
    ordered = list(clusters)
    for run in regex.finditer("i[i-]*i", kinds):
        ordered[run.start() : run.end()] = clusters[run.start() : run.end()][::-1]
    return ordered


def _as_words(clusters: list[Cluster]) -> list[Cluster]:
    words = []
    for is_space, group in groupby(clusters, lambda cluster: cluster.text == " "):
        parts = list(group)
        if not is_space:
            left = min(part.left for part in parts)
            right = max(part.right for part in parts)
            words.append(Cluster("".join(part.text for part in parts), left, right, parts[0].start))
    return words
