"""Workbooks give the pairs of the right sheets, and each cell as it is shown."""

import datetime
import io

import openpyxl
import pytest
import xlsxwriter
from odf import opendocument, style, table, text

from bergamill.errors import UserError
from office_files import WORKBOOK_WRITERS, by_openpyxl, by_xlsxwriter, saved
from writers import PAIRS

HEADER = ("English", "German")
every_writer = pytest.mark.parametrize("write", WORKBOOK_WRITERS.values(), ids=WORKBOOK_WRITERS)


@every_writer
def test_titles_row_numbers_notes_and_blank_cells_are_passed_over(read, write):
    rows = [
        ["Our corpus"],
        [],
        [None, "No.", "German", "English", "Notes"],
        *([None, number, de, en] for number, (en, de) in enumerate(PAIRS)),
        [None, 5, None, "Not translated yet", "Ask again"],
        [None, 6, 1984, 1984, None, "A note beside the table"],
        [None, 7, 2.5, 2.5],
    ]

    assert read(write({"Sheet1": rows})) == [*PAIRS, ("1984", "1984"), ("2.5", "2.5")]


@every_writer
def test_every_sheet_that_names_the_languages_is_read(read, write, caplog):
    sheets = {
        "Read me": [["Fill in the sheets.", "Thank you."]],
        "Health": [HEADER, *PAIRS[:2]],
        "For Paris": [("English", "French"), ("Yes", "Oui")],
        "School": [HEADER[::-1], *(pair[::-1] for pair in PAIRS[2:])],
        "Empty": [],
    }

    assert read(write(sheets)) == PAIRS
    assert "are Health, School, and not Read me, For Paris" in caplog.text


@every_writer
def test_sheets_without_a_header_are_listed_to_choose_from(read, write):
    content = write({"First": PAIRS[:2], "Second": PAIRS[2:]})

    with pytest.raises(UserError, match=r"It has First, Second.*sheet: \[NAME\]"):
        read(content)
    with pytest.raises(UserError, match="has no sheet third"):
        read(content, sheet=("third",))
    assert read(content, sheet=("first", "Second")) == PAIRS
    assert read(write({"Only": PAIRS})) == PAIRS


def test_a_hidden_sheet_is_not_read(read):
    assert read(by_openpyxl({"New": [HEADER, *PAIRS], "Old": [HEADER, ("Yes", "Nein")]}, hidden=["Old"])) == PAIRS


def test_dates_percentages_and_errors_are_not_read_as_their_stored_numbers(read):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in [HEADER, *PAIRS, ("New Year", datetime.date(2025, 1, 1)), ("Half", 0.5), ("Lost", "#N/A")]:
        sheet.append(row)
    sheet["B7"].number_format = "0%"

    assert read(saved(workbook)) == [*PAIRS, ("New Year", "2025-01-01"), ("Half", "50%")]


@every_writer
def test_each_language_may_have_a_workbook_of_its_own(read, write):
    sides = {"en": write({"A": [["Yes"], ["Maybe"], ["No"]]}), "de": write({"A": [["Ja"], [], ["Nein"]]})}

    assert read(sides, "words.[LANG].xlsx") == [("Yes", "Ja"), ("No", "Nein")]


def test_one_long_text_cannot_be_repeated_past_the_limit_of_a_line(read):
    with pytest.raises(UserError, match="row 1, is longer than 1,000,000"):
        read(by_xlsxwriter({"A": [["word " * 6000] * 40]}))


def test_a_row_that_fills_over_a_thousand_cells_is_refused(read):
    with pytest.raises(UserError, match="sheet A, row 1, fills more than 1,000 cells"):
        read(by_xlsxwriter({"A": [["word"] * 1001]}))


def test_a_cut_off_workbook_and_an_old_one_are_refused(read):
    with pytest.raises(UserError, match="cut off"):
        read(by_xlsxwriter({"A": PAIRS})[:-200])
    with pytest.raises(UserError, match="old Excel or Word file, or has a password"):
        read(b"\xd0\xcf\x11\xe0" + bytes(500))


def _reviewed_xlsx():
    with io.BytesIO() as file:
        with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            struck = workbook.add_format({"font_strikeout": True})
            sheet.merge_range("A1:A2", "English")
            sheet.merge_range("B1:B2", "German")
            sheet.write_column("C1", ["Checked", "by"])
            sheet.merge_range("A3:A4", "big")
            sheet.write_column("B3", ["groß", "riesig", "ohne Quelle"])
            sheet.write_column("A6", ["It is red.", "old"])
            sheet.write_rich_string("B6", "Es ist ", struck, "nicht ", "rot.")
            sheet.write("B7", "neu", struck)
        return file.getvalue()


def _reviewed_ods():
    workbook = opendocument.OpenDocumentSpreadsheet()
    for name, family in (("struck", "text"), ("struck-cell", "table-cell")):
        struck = style.Style(name=name, family=family)
        struck.addElement(style.TextProperties(textlinethroughstyle="solid"))
        workbook.automaticstyles.addElement(struck)

    def cell(*parts, **attributes):
        paragraph = text.P()
        for part in parts:
            paragraph.addElement(text.Span(text=part.lstrip("~"), stylename="struck" if "~" in part else "plain"))
        filled = table.TableCell(**attributes)
        filled.addElement(paragraph)
        return filled

    sheet = table.Table(name="Words")
    for cells in [
        (cell("English"), cell("German")),
        (cell("big", numberrowsspanned=2), cell("groß")),
        (table.CoveredTableCell(), cell("riesig")),
        (cell(), cell("ohne Quelle")),
        (cell("It is red."), cell("Es ist ", "~nicht ", "rot.")),
        (cell("old"), cell("neu", stylename="struck-cell")),
    ]:
        row = table.TableRow()
        for each in cells:
            row.addElement(each)
        sheet.addElement(row)
    workbook.spreadsheet.addElement(sheet)
    return saved(workbook)


@pytest.mark.parametrize("write", [_reviewed_xlsx, _reviewed_ods])
def test_a_merged_cell_stands_in_each_of_its_rows_and_struck_out_text_is_left_out(read, write):
    assert read(write()) == [("big", "groß"), ("big", "riesig"), ("It is red.", "Es ist rot.")]
