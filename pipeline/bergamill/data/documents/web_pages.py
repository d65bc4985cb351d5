"""Read the paragraphs of HTML, and of Markdown by way of HTML, without menus and code."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from lxml import etree
from markdown_it import MarkdownIt
from mdit_py_plugins.attrs import attrs_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from bergamill.data.documents.line_breaks import unbroken
from bergamill.data.formats.lines import MAX_RECORD_CHARACTERS, text_blocks, whole_text
from bergamill.data.formats.source import Source
from bergamill.errors import UserError

_DECLARED_ENCODING = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w.-]+)""", re.IGNORECASE)
_INLINE = {
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "dfn", "em", "font", "i", "img", "ins",
    "kbd", "mark", "nobr", "q", "rb", "ruby", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u",
    "var", "wbr",
}  # fmt: skip
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_CODE = {"code", "kbd", "samp", "tt"}
_NEVER_TEXT = {
    "head", "script", "style", "template", "noscript", "svg", "iframe", "object", "video", "audio", "canvas", "pre",
    "textarea", "select", "button", "nav", "menu", "dialog", "del", "s", "strike", "rt", "rp", "annotation",
}  # fmt: skip
# ARIA's roles and EPUB's types.
_ROLES = {
    "navigation", "banner", "contentinfo", "menu", "menubar", "search", "complementary", "dialog", "toc", "doc-toc",
    "noteref", "doc-noteref", "pagebreak", "doc-pagebreak", "backlink", "doc-backlink",
}  # fmt: skip
_FURNITURE = re.compile(
    r"(?:^|[\s_-])(?:nav(?:bar|igation|header|footer)?|menu|breadcrumbs?|toc|sidebar|footer|masthead|cookies?"
    r"|pagination|pagenum)(?:$|[\s_-])",
    re.IGNORECASE,
)
_INLINE_FURNITURE = re.compile(r"page-?num|headerlink|editsection|backref|sr-only|visually-hidden", re.IGNORECASE)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.IGNORECASE)
_NOTE_MARK = re.compile(r"\s*(?:\[\w{1,3}\]|[*†‡¶#↩︎]+)\s*")
_LETTER = re.compile(r"[^\W\d_]")
_HTML_SPACE = re.compile(r"[ \t\r\n\f]+")
# The tags of site generators: Liquid, Jinja and Hugo, and the fences of their notes.
_TEMPLATE_TAG = re.compile(r"\{%.{0,500}?%\}|\{\{[<%].{0,500}?[>%]\}\}|^ *(?::::|!!!).*|\{ ?#[\w-]+ ?\}$", re.MULTILINE)
_TOML_FRONT_MATTER = re.compile(r"\A\+\+\+\n.*?\n\+\+\+\n", re.DOTALL)


@dataclass
class _Paragraph:
    pieces: list[str] = field(default_factory=list)
    # Whether it has a letter that is neither in a link nor in code.
    has_prose: bool = False


def _text_length(element: etree._Element) -> int:
    """Return the length of an element's text, without that of links and scripts."""
    return sum(
        len(text.strip()) for text in element.xpath(".//text()[not(ancestor::a or parent::script or parent::style)]")
    )


def _is_note_mark(element: etree._Element) -> bool:
    if element.tag not in ("a", "sup"):
        return False
    text = "".join(element.itertext())
    is_raised_link = element.find("sup" if element.tag == "a" else "a") is not None and len(text.strip()) < 6
    return is_raised_link or bool(_NOTE_MARK.fullmatch(text))


def _is_left_out(element: etree._Element, page_length: int) -> bool:
    roles = f"{element.get('role', '')} {element.get('epub:type', '')}".split()
    is_hidden = element.get("hidden") is not None or _HIDDEN.search(element.get("style", ""))
    if element.tag in _NEVER_TEXT or is_hidden or _ROLES.intersection(roles) or _is_note_mark(element):
        return True
    if element.tag in ("header", "footer", "aside"):
        # In a chapter they hold its title and its notes.
        seems_furniture = not roles and next(element.iterancestors("article", "section", "main"), None) is None
        if element.tag == "header" and element.find(".//a") is None:
            return False
    else:
        # The id of a section or a heading is made from its title.
        has_own_id = element.tag in ("div", "ul", "table") and "section" not in element.get("class", "")
        names = f"{element.get('class', '')} {element.get('id', '') if has_own_id else ''}"
        seems_furniture = bool((_INLINE_FURNITURE if element.tag in _INLINE else _FURNITURE).search(names))
    # A wrapper of the whole page may be called "with-sidebar".
    return seems_furniture and _text_length(element) <= page_length / 2


def _paragraphs(root: etree._Element) -> Iterator[_Paragraph]:
    page_length = _text_length(root)
    paragraph = _Paragraph()
    # For each open element, whether its text counts as prose.
    is_prose = [True]
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        is_double_break = tag == "br" and not "".join(paragraph.pieces[-1:]).strip()
        is_inline = tag in _INLINE or tag in ("br", "del", "s", "strike", "rt", "rp", "script", "svg", "button")
        if not is_inline or (is_double_break and event == "start"):
            yield paragraph
            paragraph = _Paragraph()
        if event == "end":
            is_prose.pop()
            text = element.tail if element is not root else None
        else:
            is_link = tag == "a" and element.get("href") and element.getparent().tag not in _HEADINGS
            is_prose.append(is_prose[-1] and not is_link and tag not in _CODE)
            text = "\n" if tag == "br" else element.text
            if element is not root and _is_left_out(element, page_length):
                walk.skip_subtree()
                text = None
        if text:
            paragraph.pieces.append(text)
            paragraph.has_prose = paragraph.has_prose or (is_prose[-1] and bool(_LETTER.search(text)))
    yield paragraph


def markup_paragraphs(markup: str, name: str) -> Iterator[str]:
    """Yield the paragraphs of a page's main part. One that has nothing but links or code is left out."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(markup.encode(errors="replace"), parser) if markup.strip() else None
    if any(error.level == etree.ErrorLevels.FATAL for error in parser.error_log):
        raise UserError(f"{name} cannot be read as HTML ({parser.error_log.last_error.message}). Save it again.")
    if root is None:
        return
    main_parts = root.xpath("//main | //*[@role='main']")
    for paragraph in _paragraphs(main_parts[0] if len(main_parts) == 1 else root):
        if paragraph.has_prose:
            yield _HTML_SPACE.sub(" ", unbroken("".join(paragraph.pieces).replace("\r", "\n")))


def _declared_encoding(source: Source) -> str | None:
    """Return the encoding that a page declares, as a browser takes it."""
    declared = _DECLARED_ENCODING.search(source.head())
    with suppress(LookupError):
        if declared and "<".encode(declared[1].decode()) == b"<":
            name = codecs.lookup(declared[1].decode()).name
            return "cp1252" if name in ("ascii", "iso8859-1") else name
    return None


def html_paragraphs(source: Source, encoding: str | None) -> Iterator[str]:
    markup = ""
    # A page may be one line of any length.
    for block in text_blocks(source, encoding or _declared_encoding(source)):
        markup += block
        if len(markup) > MAX_RECORD_CHARACTERS:
            raise UserError(f"{source.name} is longer than {MAX_RECORD_CHARACTERS:,} characters. Split it.")
    return markup_paragraphs(markup, source.name)


def markdown_paragraphs(source: Source, encoding: str | None) -> Iterator[str]:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(footnote_plugin).use(attrs_plugin)
    text = _TEMPLATE_TAG.sub("", _TOML_FRONT_MATTER.sub("", whole_text(source, encoding)))
    return markup_paragraphs(f"<body>{parser.render(text)}", source.name)
