"""PDFs that Chromium prints, in which a glyph's place and not its order tells the text."""

import pytest

from browsers import chromium_page

TEXTS = {
    "ar": [
        "ذهب الولد إلى المدرسة في الصباح الباكر مع أصدقائه الثلاثة.",
        "في عام 2019 بلغ عدد السكان 350 ألف نسمة (حسب الإحصاء الرسمي).",
        "لا يمكن تشغيل نظام Debian Linux على هذا الجهاز القديم بسهولة.",
    ],
    "he": ["הילד הלך לבית הספר בבוקר מוקדם עם שלושת חבריו.", "בשנת 2019 היו בעיר 350 אלף תושבים (לפי המפקד הרשמי)."],
    "lo": ["ເດັກຊາຍໄປໂຮງຮຽນໃນຕອນເຊົ້າກັບໝູ່ສາມຄົນ", "ນ້ຳໃນແມ່ນ້ຳທີ່ນີ້ໃສສະອາດ"],
}
TEXTS["ru"] = ["Мальчик рано утром пошёл в школу с тремя друзьями.", "Вода в этой реке очень чистая."]
STYLES = {"ar": "direction: rtl", "he": "direction: rtl", "lo": "", "ru": "width: 15em"}


@pytest.fixture(scope="module")
def page():
    with chromium_page() as opened:
        yield opened


@pytest.mark.parametrize("code", TEXTS)
def test_a_printed_page_gives_the_words_that_were_typed(page, read, code):
    paragraph = " ".join(TEXTS[code] * 3)
    page.set_content(f"<div style='font-family: DejaVu Sans; {STYLES[code]}'>{f'<p>{paragraph}' * 8}</div>")

    rows = read(page.pdf(margin={"top": "2cm", "bottom": "2cm"}), "book.pdf", languages=(code,))

    found = " ".join(text for (text,) in rows)
    expected = " ".join([paragraph] * 8)
    if code == "lo":
        # A line may end between any two of its words, so a space there cannot be told.
        found, expected = found.replace(" ", ""), expected.replace(" ", "")
    assert found == expected
