"""Cleaning keeps what translators rightly do in other languages and corpora, and still drops what is wrong."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bergamill.config.data_options import Limits
from bergamill.config.settings import CleanSettings
from bergamill.data.cleaning.rules import Rules


def rules(code, sample=(), src="en", skip=()):
    settings = CleanSettings(key="file_a.tsv", languages=(src, code), limits=(Limits(skip=skip),) * 2)
    return Rules(settings, sample)


def verdict(code, row, sample=(), src="en"):
    (found,) = rules(code, sample, src)([row])[1].counts.elements()
    return found


def numbered(src, trg, values):
    return [(src.format(value), trg.format(value)) for value in values]


@pytest.mark.parametrize(
    ("code", "src", "template", "right", "wrong"),
    [
        ("ja", "The school was built in 1998.", "学校は{}年に建てられました。", "平成10", "平成98"),
        ("ja", "The school was built in 2019.", "学校は{}年に建てられました。", "令和元", "平成19"),
        ("ja", "It was built in Showa 40.", "学校は{}年に建てられました。", "昭和40", "昭和41"),
        ("zh_hant", "The school was built in 2011.", "學校建於{}年。", "民國100", "民國11"),
        ("th", "The school was built in 2013.", "โรงเรียนสร้างขึ้นในปี {}", "2556", "2546"),
        ("th", "The school was built in 2013.", "โรงเรียนสร้างขึ้นในปี พ.ศ. {}", "2556", "2013"),
        ("fa", "The school was built in 2013.", "این مدرسه در سال {} ساخته شد.", "۱۳۹۲", "۱۳۸۲"),
        ("ar", "The school was built in 2013.", "بنيت المدرسة في عام {}.", "1434", "1424"),
        ("am", "The school was built in 2013.", "ትምህርት ቤቱ በ{} ተሠራ።", "2005", "2003"),
        ("ti", "It opened on March 14, 2013.", "ቤት ትምህርቲ {} ተኸፊቱ።", "መጋቢት 5 2005", "መጋቢት 5 1995"),
        ("ne", "The school was built in 2013.", "विद्यालय {} सालमा बनेको हो।", "२०७०", "२०६०"),
        ("de", "The school was built in 2013.", "Die Schule wurde {} gebaut.", "2013", "2005"),
        ("de", "The lake is 25 miles away.", "Der See ist {} entfernt.", "40 km", "25 Kilometer"),
        ("de", "The lake is 25 miles away.", "Der See ist {} entfernt.", "25 Meilen", "55 km"),
        ("fi", "We expect 2 to 4 inches of rain.", "Odotamme {} millimetriä sadetta.", "50-100", "70-130"),
        ("ru", "The calf weighs 330 pounds.", "Телёнок весит {} килограммов.", "150", "330"),
        ("fr", "It was 95°F in the shade.", "Il faisait {} °C à l'ombre.", "35", "95"),
        ("ta", "The town has 1.2 million people.", "நகரத்தில் {} மக்கள் உள்ளனர்.", "12 லட்சம்", "1.2 லட்சம்"),
        ("te", "The town has 40 million people.", "నగరంలో {} మంది ఉన్నారు.", "4 కోట్ల", "40 కోట్ల"),
        ("hi", "It has 25 million people.", "वहाँ {} लोग रहते हैं।", "2 करोड़ 50 लाख", "2 करोड़ 5 लाख"),
        ("de", "The town has 12 Lakh people.", "Die Stadt hat {} Einwohner.", "1,2 Millionen", "12 Millionen"),
        ("de", "The state spent 3 lakh crore.", "Der Staat gab {} aus.", "3 Billionen", "3 Millionen"),
        ("de", "We have two hundred and fifty-seven goats.", "Wir haben {} Ziegen im Stall.", "257", "275"),
        ("fi", "The shop opens on June 12.", "Kauppa avataan {} aamulla.", "12.6.", "13.6."),
        ("de", "The town has 81,500 people.", "Die Stadt hat {} Einwohner.", "81. 500", "81. 600"),
        ("de", "This is page 2 of 7 in the book.", "Das ist Seite {} von 7 im Buch.", "2", "7"),
    ],
)
def test_a_right_conversion_is_kept_and_a_wrong_one_is_dropped(code, src, template, right, wrong):
    assert verdict(code, (src, template.format(right))) == "kept"
    assert verdict("en", (template.format(right), src), src=code) == "kept"
    assert verdict(code, (src, template.format(wrong))) == "numbers"
    assert verdict("en", (template.format(wrong), src), src=code) == "numbers"


def test_a_word_for_million_is_learnt_from_the_corpus():
    sample = numbered("They sold {} million books.", "Bolu dafi zimbali {} hiku.", range(2, 9))
    right = ("They sold 3,000,000 books.", "Bolu dafi zimbali 3 hiku.")
    wrong = ("They sold 3 billion books.", "Bolu dafi zimbali 3 hiku.")

    assert [verdict("qaa", row) for row in (right, wrong)] == ["numbers", "kept"]
    assert [verdict("qaa", row, sample) for row in (right, wrong)] == ["kept", "numbers"]


def test_numbers_may_be_spelled_out_where_the_corpus_does_so():
    sample = numbered("The well was dug in {}.", "Bolu dafi gemo hiku ak fukki junni.", range(1991, 1999))

    assert verdict("qaa", sample[0]) == "numbers"
    assert verdict("qaa", sample[0], sample) == "kept"
    assert verdict("qaa", sample[0], [*sample, *(row[::-1] for row in sample)]) == "numbers"
    assert verdict("qaa", (sample[0][0], "Bolu dafi gemo."), sample) == "numbers"
    assert verdict("qaa", (sample[0][0], "Bolu dafi gemo hiku 1875."), sample) == "numbers"


def test_separators_may_be_copied_where_the_corpus_does_so():
    sample = numbered("The hall has {},500 seats.", "Die saal het {},500 sitplekke.", range(2, 9))

    assert verdict("af", sample[0]) == "numbers"
    assert verdict("af", sample[0], sample) == "kept"


def test_a_missing_currency_counts_only_where_its_name_is_known():
    sample = numbered("The book costs £{}.", "Kniha stojí {} liber.", range(5, 9))

    assert verdict("rw", ("The book costs $7.", "Igitabo kigura amadorari 7.")) == "kept"
    assert verdict("cs", sample[0], sample) == "kept"
    assert verdict("cs", ("The book costs €7.", "Kniha stojí jenom 7."), sample) == "currency"
    assert verdict("cs", ("The book costs £7.", "Kniha stojí 7 €."), sample) == "currency"


@pytest.mark.parametrize(
    ("code", "src", "trg", "rule"),
    [
        ("qaa", "Nigerian senate sends Lagos budget to Abuja", "Bolu dafi gemo hiku wexa yol", "kept"),
        ("hu", "a rise of 20%", "20 %-os emelkedés", "kept"),
        ("de", "Gender", "Geschlecht", "kept"),
        (
            "qaa",
            "Dem don tok say di pikin no go fit waka go skool bikos im belle dey pain am.",
            "Bolu dafi " * 7,
            "language",
        ),
        (
            "es",
            "We are not going to the market today.",
            "Nós não vamos ao mercado hoje, porque não há pão.",
            "language",
        ),
        ("es", '"Wait," he said.', "—Espera —pidió.", "kept"),
        ("es", "Go!", "-¡Ve!", "kept"),
        ("es", "[sighs]", "[suspira]", "kept"),
        ("fr", "Oh? Yes!", "« Ah ? Oui ! »", "kept"),
        ("gn", "the water", "’y ’a’ã", "kept"),
        ("de", "a ?!?!?!?!?!", "a ?!?!?!?!?!", "letters"),
        ("bo", "Good luck to you all. " * 10, "བཀྲ་ཤིས་" * 50, "kept"),
        ("qaa", "in three days' time", "mañéki", "kept"),
        ("de", "The bridge is new.", "Die Br\ufffdcke ist neu.", "encoding"),
        ("my", "Myanmar is a country.", "ျမန္မာႏိုင္ငံ ျဖစ္ပါတယ္။", "encoding"),
        ("my", "Myanmar is a country.", "မြန်မာနိုင်ငံ ဖြစ်ပါတယ်။", "kept"),
        ("qaa", "We sat by the old well in Lima.", "We sat by the old well in Lima .", "copy"),
        ("qaa", "We sat by the old radio in Lima.", "Bolu dafi gemo radio hiku Lima.", "kept"),
        ("qaa", "Bank of New South Wales Limited", "Bank of New South Wales Limited", "kept"),
        ("en_gb", "We sat by the old well in Lima.", "We sat by the old well in Lima.", "kept"),
    ],
)
def test_each_rule_in_other_languages(code, src, trg, rule):
    assert verdict(code, (src.strip(), trg.strip())) == rule


def test_a_close_language_gets_no_benefit_of_the_doubt_in_a_corpus_that_has_much_of_it():
    pidgin = "Dem don tok say di pikin no go fit waka go skool bikos im belle dey pain am."
    row = ("Nigerian senate sends Lagos budget to Abuja", "Bolu dafi gemo hiku wexa yol")

    assert verdict("qaa", row, [row] * 5) == "kept"
    assert verdict("qaa", row, [(pidgin, "Bolu dafi gemo hiku wexa yol " * 2)] * 5) == "language"


def test_a_copy_stays_where_the_corpus_shows_that_the_languages_share_most_words():
    sample = numbered("the old man sold {} goats there", "di old man sell {} goats there", range(60))

    assert verdict("qaa", ("the old man came home late",) * 2, sample) == "kept"


def test_the_usual_ratio_of_lengths_is_learnt():
    src = "We will all go down to the river in the morning."
    sample = [(src, "Bolu dafi " * 9 + "gemo")] * 100
    long_one = (src, "Bolu dafi " * 14 + "gemo")

    assert verdict("qaa", long_one) == "ratio"
    assert verdict("qaa", long_one, sample) == "kept"
    assert verdict("qaa", (src, "Bolu dafi"), sample) == "ratio"


@pytest.mark.parametrize(
    ("code", "text", "encoding"),
    [
        ("de", "Die Tür ist groß.", "cp1252"),
        ("fr", "Il est déjà à l’école.", "latin-1"),
        ("fr", "Il est déjà là, l’ami.", "mac-roman"),
        ("ru", "Дверь уже открыта.", "cp1251"),
        ("ru", "Дверь уже открыта.", "latin-1"),
    ],
)
def test_mojibake_is_mended(code, text, encoding):
    garbled = text.encode().decode(encoding)

    assert rules(code)([("The door is big.", garbled)])[0] == [("The door is big.", text)]


@pytest.mark.parametrize("text", ["Â\u00a0shə́ŋ gaə́ pú", "Er sagte: „Weiß“ und ging.", "NÃO É ASSIM"])
def test_sound_text_is_not_taken_for_mojibake(text):
    assert rules("qaa")([("It is not so.", text)])[0] == [("It is not so.", text)]


@pytest.mark.parametrize("form", ["{}- ", "{}. ", "({}) ", "{} ", "3:{} "])
def test_running_numbers_on_one_side_are_stripped(form):
    rows = [("The rain came late.", "Der Regen kam spät."), ("We have 40 goats.", "Wir haben 40 Ziegen.")] * 3
    counted = [(src, form.format(number) + trg) for number, (src, trg) in enumerate(rows, 39)]

    assert rules("de", counted)(counted)[0] == rows
    assert not rules("de", counted, skip=("numbers",)).running_numbers


@pytest.mark.parametrize(
    "rows",
    [
        numbered("{}. Open the door.", "{}. Öffne die Tür.", range(9)),
        numbered("There were {} goats.", "{} Ziegen waren da.", range(9)),
        [*numbered("Some goats came.", "{} Ziegen kamen.", range(3)), *[("It rains.", "Es regnet.")] * 20],
    ],
)
def test_numbers_that_are_part_of_the_text_stay(rows):
    assert rules("de", rows)(rows)[0] == rows


PIECES = [
    "0",
    "7",
    "2013",
    "9" * 40,
    ",",
    ".",
    " ",
    " ",
    "- ",
    " miles ",
    " km ",
    "°F",
    "平成",
    "พ.ศ. ",
    " lakh ",
    "May ",
    "Ã¼",
    "word ",
]
NUMERIC_TEXT = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: " ".join("".join(pieces).split()))


@given(st.lists(st.tuples(NUMERIC_TEXT, NUMERIC_TEXT), max_size=6), st.sampled_from(["am", "de", "fa", "ja", "qaa"]))
def test_the_rules_learn_from_any_rows_and_count_them_all(rows, code):
    settings = CleanSettings(key="a", languages=("en", code), limits=(Limits(skip=("letters", "ratio")),) * 2)

    assert Rules(settings, rows)(rows)[1].total() == len(rows)
