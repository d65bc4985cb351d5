"""What happens to a dataset's rows between the reader of its format and the run folder."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import toy
from bergamill.config.datasets import Places
from bergamill.config.settings import ImportSettings, Languages
from bergamill.data import importing
from bergamill.data.held_out import Reserved, wordings
from bergamill.data.sentences import split_sentences
from bergamill.text.streams import one_line
from bergamill.text.tally import Tally
from harness import imported


def test_markers_for_missing_text_are_dropped_and_words_that_look_like_them_are_not(tmp_path):
    missing = [
        ("And God saw the light.", "<range>"),
        ("__NULL__", "Ja"),
        ("Total", "#REF!"),
        ("Good morning.", "nan"),
        ("None", "Hier steht ein ganzer Satz ohne Punkt"),
    ]
    text = [("zero", "null"), ("None", "Keine"), ("N/A", "k. A."), ("Enter a <range> here.", "Gib hier <range> ein.")]
    toy.write_tsv(tmp_path / "a.tsv", [*text, *missing])
    tally = Tally()

    assert imported("file_a.tsv", tmp_path, tally=tally) == text
    assert tally["missing-text"] == len(missing)


@pytest.mark.parametrize(
    ("code", "sentences"),
    [
        (
            "en",
            ["Dr. J. Smith met Capt. Cook on Nov. 6 in the U.S. Senate.", "Did he pay $3.50?", "See a.org/?Q=1 now."],
        ),
        ("de", ["Am 3. Oktober kamen ca. 300 Gäste, z. B. Anna.", "„Das war schön!“", "Dann gingen alle heim."]),
        ("hi", ["कल प्रो. एस. के. गुप्ता दिल्ली से आए।", "उनके साथ डॉ. सिंह भी थीं।"]),
        ("bn", ["গতকাল ড. রহমান ও মো. করিম এসেছিলেন।", "তাঁরা আজ চলে গেছেন।"]),
        ("mr", ["काल डॉ. एम. एस. पाटील आले होते.", "ते आज परत गेले."]),
        ("gu", ["આજે ડૉ. પટેલ અહીં છે.", "તેઓ કાલે જવાના છે."]),
        ("ta", ["நேற்று திரு. எஸ். ராமன் வந்தார்.", "அவர் இன்று சென்றார்."]),
        ("ar", ["حضر الاجتماع أ. د. أحمد سالم أمس.", "ثم غادر المدينة."]),
        ("ru", ["Вчера проф. Иванов пришёл в музей им. Пушкина на ул. Волхонка.", "Потом он ушёл домой."]),
        ("th", ["เมื่อวานนี้ ดร. สมชาย มาที่ กทม. ในปี พ.ศ. 2560"]),
        ("el", ["Τι κάνεις σήμερα;", "Είμαι πολύ καλά."]),
        ("ar", ["كيف حالك اليوم؟", "أنا بخير والحمد لله."]),
        ("hi", ["यह एक अच्छी किताब है।", "मैं इसे रोज़ पढ़ता हूँ।"]),
        ("am", ["ዛሬ ጥሩ ቀን ነው።", "ነገ እንገናኛለን።"]),
        ("hy", ["Այսօր լավ օր է։", "Վաղը կհանդիպենք։"]),
        ("ja", ["彼は「行く。」と言った。", "今日は天気がいいですね。"]),
        ("zh_hant_tw", ["我們喜歡音樂。", "你喜歡什麼？"]),
    ],
)
def test_a_paragraph_of_mono_text_is_split_into_sentences(tmp_path, code, sentences):
    paragraph = ("" if code.startswith(("ja", "zh")) else " ").join(sentences)
    toy.write_tsv(tmp_path / "a.txt", [[paragraph]])

    assert imported("file_a.txt", tmp_path, (code,)) == [(sentence,) for sentence in sentences]


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        ("th", "ฉันชอบฟังเพลงทุกเย็นหลังเลิกงานกับเพื่อนของฉัน"),
        ("bo", "ང་ཚོ་དེ་རིང་ཁྲོམ་ལ་འགྲོ་གི་ཡིན་པ་རེད།"),
        ("qaa", "bolu stan dafi " * 7 + "mira."),
    ],
)
def test_a_long_paragraph_without_capitals_or_full_stops_is_split_too(code, sentence):
    assert split_sentences(" ".join([sentence] * 8), code) == [sentence] * 8


@given(
    st.text(st.sampled_from("aB1 .!?;。」ก😀"), min_size=1, max_size=600).map(one_line).filter(bool),
    st.sampled_from(["en", "th"]),
)
def test_splitting_loses_nothing_but_spaces(text, code):
    sentences = split_sentences(text, code)

    assert all(sentences)
    assert "".join(sentences).replace(" ", "") == text.replace(" ", "")


def test_a_short_sentence_stays_with_its_neighbour_unless_it_is_asked_for():
    assert split_sentences("Yes. We are late.", "en") == ["Yes. We are late."]
    assert split_sentences("Yes. We are late.", "en", shortest=0) == ["Yes.", "We are late."]


def test_an_escape_hides_no_boundary(tmp_path):
    (tmp_path / "a.txt").write_text("He said &quot;good day.&quot;&nbsp;Then he went home.\n")

    assert imported("file_a.txt", tmp_path, ("en",)) == [('He said "good day."',), ("Then he went home.",)]


def test_each_sentence_of_a_test_line_is_kept_out_of_mono_text():
    reserved = Reserved(wordings([("The cat sleeps. The dog barks at it.", "Die Katze schläft.")], ("en", "de")))

    assert reserved.holds_any(["The dog barks at it."])


@pytest.mark.parametrize("content", ["", "<range>\n\n"])
def test_mono_text_with_no_usable_line_is_reported_and_stops_nothing(tmp_path, caplog, content):
    (tmp_path / "a.txt").write_text(content)
    settings = ImportSettings(key="file_a.txt", pair=Languages(src="en", trg="de"), languages=("de",))

    importing.run(settings=settings, places=Places(tmp_path, {}), text=tmp_path / "text", stats=tmp_path / "stats")

    assert (tmp_path / "text").read_text() == ""
    assert "file_a.txt holds no usable text" in caplog.text
