"""A document gives its prose, as a reader sees it."""

import gzip
import textwrap

import pytest

from bergamill.errors import UserError
from office_files import libreoffice_document, word_document
from packing import zipped
from pdf_files import drawn, typeset

STORY = [
    f"The {colour} house by the {place} has stood there for many years, and nobody in Oakfield remembers who built it."
    for colour in ("red", "green", "yellow", "white", "grey", "brown")
    for place in ("river", "old mill", "railway station", "church", "market", "northern bridge")
]
PARAGRAPHS = [" ".join(STORY[start : start + 4]) for start in range(0, len(STORY), 4)]


@pytest.fixture
def sentences(read):
    return lambda content, name, code="en", **options: [
        text for (text,) in read(content, name, languages=(code,), **options)
    ]


@pytest.mark.parametrize("write", [word_document, libreoffice_document])
def test_each_paragraph_is_a_line_of_mono_text(read, write):
    content = write(["Good morning.", "", "Fish &\tchips\nfor you."])

    assert read(content, languages=("en",)) == [("Good morning.",), ("Fish & chips for you.",)]
    with pytest.raises(UserError, match="holds one language. Give it as mono text"):
        read(content)


def test_tracked_changes_are_accepted_and_field_codes_left_out(read):
    runs = (
        "<r><t>The ho</t></r><r><t xml:space='preserve'>use is </t></r>"
        "<del><r><delText>small</delText></r></del><ins><r><t>big.</t></r></ins><r><instrText>PAGE</instrText></r>"
    )
    content = zipped({"word/document.xml": f"<document><tbl><tr><tc><p>{runs}</p></tc></tr></tbl></document>"})

    assert read(content, languages=("en",)) == [("The house is big.",)]


def test_struck_text_code_and_contents_of_word_are_left_out(sentences):
    content = zipped({
        "word/document.xml": "<document><p><pPr><pStyle val='TOC1'/></pPr><r><t>Houses 1</t></r></p>"
        "<p><r><t>It is </t></r><r><rPr><strike/></rPr><t>not </t></r>"
        "<r><rPr><strike val='0'/></rPr><t>big.</t></r></p>"
        "<p><pPr><pStyle val='SourceCode'/></pPr><r><t>make house</t></r></p></document>"
    })  # fmt: skip

    assert sentences(content, "a.docx") == ["It is big."]


def test_struck_text_code_and_contents_of_libreoffice_are_left_out(sentences):
    content = zipped({
        "mimetype": "application/vnd.oasis.opendocument.text",
        "content.xml": "<document><style name='T1'><text-properties text-line-through-style='solid'/></style>"
        "<table-of-content><p>Houses 1</p></table-of-content><p>It is <span style-name='T1'>not </span>big.</p>"
        "<p style-name='Preformatted_20_Text'>make house</p></document>",
    })  # fmt: skip

    assert sentences(content, "a.odt") == ["It is big."]


PAGE = """<!DOCTYPE html><html><head><title>Site</title><script src="a.js"/><style>p {}</style></head>
<body class="has-sidebar"><header><a href="/">Our site</a> since 1990</header><nav>You are here</nav>
<div class="with-sidebar"><ul><li><a href="a">Home</a> | <a href="b">About us</a></ul><div id="cookie-note">Accept</div>
<h1>Our houses<a class="headerlink" href="#h">¶</a></h1>
<p>The <b>ho</b>use is <del>not </del>big &amp; beau&shy;ti<wbr>ful,<br>
and <a href="x">very old</a>.<sup><a href="#n">1</a></sup><p>Type <code>open door</code> to get in.
<pre>make house</pre><p><code>make garden</code><p hidden>Secret text<!-- note --></p>
<table><tr><td>First cell<td>Second cell</table></div><footer>All rights reserved</footer></body></html>"""
PAGE_TEXT = [
    "Our houses", "The house is big & beautiful, and very old.", "Type open door to get in.", "First cell",
    "Second cell",
]  # fmt: skip


@pytest.mark.parametrize("content", [PAGE, PAGE.replace("\n", "\r\n").encode("utf-16"), gzip.compress(PAGE.encode())])
def test_a_web_page_gives_its_prose_without_menus_and_code(sentences, content):
    assert sentences(content, "page.html") == PAGE_TEXT


def test_a_page_is_read_in_the_encoding_that_it_declares(sentences):
    page = '<meta charset="iso-8859-1"><p>Das Haus ist „schön“.'.encode("cp1252")

    assert sentences(page, "page.htm", "de") == ["Das Haus ist „schön“."]


def test_a_line_break_is_no_space_in_japanese_and_readings_are_left_out(sentences):
    assert sentences("<p><ruby>家<rt>いえ</rt></ruby>は大\nきいです。", "page.html", "ja") == ["家は大きいです。"]


def test_a_page_with_thousands_of_unclosed_tags_loses_no_text_in_silence(sentences):
    assert sentences("<div>" * 1000 + "The house is big.", "page.html") == ["The house is big."]
    with pytest.raises(UserError, match="cannot be read as HTML"):
        sentences("<div>" * 5000 + "The house is big.", "page.html")


def test_a_web_page_under_the_name_of_a_corpus_is_refused(sentences):
    with pytest.raises(UserError, match="is a web page, though its name does not say so.*format: html"):
        sentences(PAGE, "corpus.txt")
    assert sentences(PAGE, "corpus.txt", format="html") == PAGE_TEXT


def test_markdown_gives_its_prose_without_syntax_and_code(sentences):
    text = """\
    ---
    title: houses
    ---
    # Our houses {#houses}

    The *house* is [very
    old](http://example.org).[^1] ![A door](door.png)

    ```sh
    make house
    ```

    - Type `open door` to get in.

    | First cell |
    |---|

    [^1]: It was built in 1900.
    """
    expected = [
        "Our houses",
        "The house is very old.",
        "Type open door to get in.",
        "First cell",
        "It was built in 1900.",
    ]

    assert sentences(textwrap.dedent(text), "guide.md") == expected


def epub(**more):
    items = "".join(
        f'<item id="{name}" href="text/{name}%20x.xhtml" media-type="application/xhtml+xml" properties="{name}"/>'
        for name in ("a", "b", "nav")
    )
    spine = '<itemref idref="nav"/><itemref idref="b"/><itemref idref="a"/>'
    return zipped({
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/content.opf"/></container>',
        "book/content.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
        "book/text/nav x.xhtml": "<html><body><h1>Contents</h1></body></html>",
        "book/text/a x.xhtml": '<html><head><title/></head><p>The <span epub:type="pagebreak">7</span>end.</p></html>',
        "book/text/b x.xhtml": '<?xml version="1.0" encoding="UTF-8"?><html><body><p>The café opens.</p></body></html>',
        **more,
    })  # fmt: skip


def test_an_epub_is_read_in_the_order_of_its_spine(sentences):
    assert sentences(epub(), "book.epub") == ["The café opens.", "The end."]


def test_a_locked_epub_is_refused(sentences):
    locked = epub(
        **{"META-INF/encryption.xml": '<encryption><CipherReference URI="book/text/a%20x.xhtml"/></encryption>'}
    )

    with pytest.raises(UserError, match="locked with DRM"):
        sentences(locked, "book.epub")


@pytest.mark.parametrize("columns", [1, 2])
def test_a_pdf_gives_whole_sentences_without_heads_numbers_and_code(sentences, columns):
    content = typeset(["# Houses of Oakfield", *PARAGRAPHS[:4], "$ make house --all", *PARAGRAPHS[4:]], columns)

    assert sentences(content, "book.pdf") == ["Houses of Oakfield", *STORY]


def test_a_hyphen_at_the_end_of_a_line_stays_only_where_it_belongs_to_the_word(sentences):
    first_page = [
        "A well-known builder built the house and the garden around the build-",
        "ing, and he was so fond of the building that he became a well-",
        "known man. His plans are kept in the archive of the North-",
        "West, and every visitor of the town can see them at https://example.",
        "org/plans/ or in the library. They are drawn with astonishing pre-",
    ]
    content = drawn(first_page, ["cision."])

    assert sentences(content, "book.pdf") == [
        "A well-known builder built the house and the garden around the building, and he was so fond of the building"
        " that he became a well-known man.",
        "His plans are kept in the archive of the North-West, and every visitor of the town can see them at"
        " https://example.org/plans/ or in the library.",
        "They are drawn with astonishing precision.",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (drawn(None, None), "has no text layer: it is scanned.*OCR"),
        (typeset(STORY[:1], encrypt="secret"), "has a password"),
        (typeset(STORY[:1])[:500], "is cut off or is not a sound PDF"),
    ],
    ids=["scanned", "locked", "cut"],
)
def test_a_pdf_without_readable_text_is_refused_with_the_cause(sentences, content, message):
    with pytest.raises(UserError, match=message):
        sentences(content, "book.pdf")


def test_the_scanned_pages_of_a_pdf_are_announced(sentences, caplog):
    assert sentences(drawn(["The house is big."], None, None, None), "book.pdf") == ["The house is big."]
    assert "3 of its 4 pages are scanned" in caplog.text


@pytest.mark.parametrize("between", ["\n\n", "\r\n\r\n", "\n"])
@pytest.mark.parametrize("width", [50, 72, 100])
def test_wrapped_text_is_unwrapped(sentences, between, width):
    text = between.join(textwrap.fill(paragraph, width) for paragraph in PARAGRAPHS)

    assert sentences(text, "book.txt") == STORY


def test_the_pages_of_wrapped_text_lose_their_heads(sentences):
    lines = "\n\n".join(textwrap.fill(paragraph, 60) for paragraph in PARAGRAPHS).splitlines()
    pages = [
        ["The Book of Houses", "", *lines[start : start + 20], "", str(start // 20 + 1)]
        for start in range(0, len(lines), 20)
    ]

    assert sentences("\n\f".join(map("\n".join, pages)), "book.txt") == STORY


def test_equally_long_lines_without_marks_are_not_taken_for_wrapped_text(sentences):
    lines = [sentence.lower().replace(",", "").rstrip(".") for sentence in STORY]

    assert sentences("\n".join(lines), "corpus.txt") == lines


def test_a_hyphen_stays_in_a_text_whose_words_are_never_broken(sentences):
    lines = textwrap.wrap(" ".join(STORY), 60)
    ending = ["After all these years the people of the town still have no in-", "principle objection to it."]

    found = sentences("\n".join([*lines, "", *ending]), "book.txt")

    assert found[-1] == "After all these years the people of the town still have no in-principle objection to it."
