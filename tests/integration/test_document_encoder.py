"""The dataset option `encoder`, with the real LaBSE."""

from office_files import word_document

# Alike in length, with no number or name in common, so only their meaning can link them.
PAIRS = [
    ("The dog sleeps in the garden.", "Собака спит в нашем саду."),
    ("My mother is baking some bread.", "Моя мама сейчас печёт хлеб."),
    ("The train leaves in the morning.", "Поезд отправляется утром."),
    ("It often rains here in autumn.", "Осенью здесь часто идёт дождь."),
    ("The children are playing football.", "Дети сейчас играют в футбол."),
    ("She has bought a new bicycle.", "Она купила новый велосипед."),
]


def test_an_encoder_finds_the_sentence_that_was_not_translated(read):
    english = [source for source, _ in PAIRS]
    english.insert(3, "The bank raised its interest rate.")
    sides = {"en": word_document(english), "ru": word_document([target for _, target in PAIRS])}

    assert read(sides, "book.[LANG].docx", languages=("en", "ru"), encoder="sentence-transformers/LaBSE") == PAIRS
