import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from py3langid.langid import MODEL_FILE, LanguageIdentifier

import toy
from bergamill.config.data_options import Limits
from bergamill.config.loading import load_config
from bergamill.config.settings import CleanSettings, TextSettings
from bergamill.data import analysis
from bergamill.data.cleaning import language_model, step
from bergamill.data.cleaning.rules import Rules
from bergamill.errors import UserError
from bergamill.steps import load_step
from bergamill.steps.common.keys import DatasetKey
from bergamill.text.spelling import tidy_spaces
from bergamill.text.streams import read_rows
from harness import imported, shared


def settings(languages=("en", "de"), **more):
    limits = (Limits(),) * len(languages)
    return CleanSettings(key="file_a.tsv", languages=languages, limits=limits, **more)


def verdict(row, languages=("en", "de")):
    (found,) = Rules(settings(languages))([row])[1].counts.elements()
    return found


def flores(code):
    return [
        " ".join(line.split())
        for line in gzip.decompress(shared(f"flores/dev.{code}.gz").read_bytes()).decode().splitlines()
    ]


def clean(tmp_path, rows, chosen, threads=1):
    files = {name: tmp_path / name for name in ("cleaned", "stats")}
    step.run(settings=chosen, text=toy.write_tsv(tmp_path / "text", rows), threads=threads, **files)
    return list(read_rows(files["cleaned"])), json.loads(files["stats"].read_text())


@pytest.mark.parametrize(
    ("src", "trg", "rule"),
    [
        ("A sentence.", "\x07", "empty"),
        ("word " * 151, "Wort " * 151, "length"),
        ("a" * 151, "b" * 151, "long-word"),
        ("text .mw-parser-output", "Text .mw-parser-output", "wiki"),
        ("12 34 56 ok", "12 34 56 ok", "letters"),
        ("Yes.", "Das ist ein viel zu langer Satz dafür.", "ratio"),
        ("He was born in 1984.", "Er wurde 1992 geboren.", "numbers"),
        ("It has 12 rooms.", "Es hat 15 Zimmer.", "numbers"),
        ("It was built in 1984.", "Es wurde damals gebaut.", "numbers"),
        ("Please see http://a.org for more.", "Mehr steht auf http://b.org zu lesen.", "urls"),
        ("It costs $5 here.", "Es kostet hier 5 €.", "currency"),
        ("We are going to the market this morning.", "Nous allons au marché ce matin avec les enfants.", "language"),
        ("It costs $1,000.50 here.", "Es kostet hier 1.000,50 Dollar.", "kept"),
        ("We meet at 5 pm with two friends.", "Wir treffen um 17:00 Uhr 2 Freunde.", "kept"),
        ("the insurance company", "Versicherungsgesellschaft", "kept"),
    ],
)
def test_each_rule(src, trg, rule):
    assert verdict((src.strip(), trg.strip())) == rule


@pytest.mark.parametrize(
    ("code", "src", "trg", "rule"),
    [
        ("cy", "the water", "ŵy’r dŵr", "kept"),
        ("fr", "the man", "l'eau d'a", "kept"),
        ("fa", "I want books.", "من کتاب\u200cها را می\u200cخواهم.", "kept"),
        ("hi", "This is a good book.", "यह एक अच्छी किताब है।", "kept"),
        ("th", "I like to listen to music every evening.", "ฉันชอบฟังเพลงทุกเย็น", "kept"),
        ("ja", "I bought an iPhone 15.", "iPhone 15を買いました。", "kept"),
        ("zh", "We " + "like music and " * 20, "我们" + "喜欢音乐和" * 40, "kept"),
        ("zh", "We like music.", "我們喜歡音樂。", "script"),
        ("zh_hant", "We like music.", "我們喜歡音樂。", "kept"),
        ("zh", "We like music.", "We like music.", "letters"),
        ("ru", "Open Firefox Developer Edition", "Откройте Firefox Developer Edition", "kept"),
        ("ru", "Open the window", "Open the window", "letters"),
        ("sr", "Good day", "Добар дан", "kept"),
        ("sr", "Good day", "Dobar dan", "letters"),
        ("sr_latn", "Good day", "Dobar dan", "kept"),
    ],
)
def test_other_scripts_are_judged_rightly_and_left_as_they_are(code, src, trg, rule):
    kept, tally = Rules(settings(("en", code)))([(src.strip(), trg)])

    assert list(tally.counts.elements()) == [rule]
    assert kept in ([], [(src.strip(), trg)])


@pytest.mark.parametrize(
    ("code", "src", "trg", "rule"),
    [
        ("de", "The barn holds 7,000 bales.", "Die Scheune fasst 700 Ballen.", "numbers"),
        ("de", "On day 2 and day 9, take 30 mg.", "An Tag 2 und Tag 9 nehmen Sie 300 mg.", "numbers"),
        ("de", "It weighs 1.250 kg.", "Es wiegt 1.250 kg.", "numbers"),
        ("de", "They owe 3 billion.", "Sie schulden 3 Billionen.", "numbers"),
        ("de", "The rope is 1.5 metres long.", "Das Seil ist 15 Meter lang.", "numbers"),
        ("de", "We open at 9:30 on Monday.", "Wir öffnen am Montag um 9:45.", "numbers"),
        ("ja", "The hall seats 8,000 people.", "会場には80,000人が入れます。", "numbers"),
        ("fr", "We open at 9:45 on Monday.", "Nous ouvrons lundi à 9h45.", "kept"),
        ("fa", "The town has 3,400 schools.", "این شهر ۳٬۴۰۰ مدرسه دارد.", "kept"),
        ("de", "We walked 5 miles that day.", "Wir gingen an dem Tag 5 Meilen (8,05 km).", "kept"),
        ("fi", "It was built in the 18th century.", "Se rakennettiin 1700-luvulla.", "kept"),
        ("zh", "He came in the 1970s.", "他在20世纪70年代来到这里。", "kept"),
        ("zh", "It takes 687 days.", "这需要六百八十七天。", "kept"),
        ("ko", "We meet at 19:30.", "우리는 오후 7시 30분에 만납니다.", "kept"),
        ("sw", "We will meet at 8 am tomorrow.", "Tutakutana kesho saa 2 asubuhi.", "kept"),
        ("de", "Delete the file %(name)s now?", "Die Datei %(Name)s jetzt löschen?", "placeholders"),
        ("de", "Welcome back, {user}!", "Willkommen zurück!", "placeholders"),
        ("de", "Page %1$d of %2$d", "Seite %1$d von %2$d", "kept"),
        ("de", "%s has %d new files", "%2$d neue Dateien hat %1$s", "kept"),
        ("de", "Hello ${name}, come in", "Hallo ${name}, komm herein", "kept"),
        ("ru", "The ticket costs $40.", "Билет стоит 40 евро.", "currency"),
        ("ja", "The ticket costs €40.", "チケットは40ドルです。", "currency"),
        ("de", "The ticket costs 40 dollars.", "Die Karte kostet 40 Euro.", "currency"),
        ("de", "The ticket costs ¥400.", "Die Karte kostet 400 CHF.", "currency"),
        ("de", "The ticket costs $40.", "Die Karte kostet nur 40.", "currency"),
        ("ru", "The ticket costs $40.", "Билет стоит 40 долларов.", "kept"),
        ("hu", "The ticket costs £40.", "A jegy 40 fontba kerül.", "kept"),
        ("de", "It costs 40 USD in Europe.", "In Europa kostet es 40 $.", "kept"),
    ],
)
def test_the_sides_must_agree_on_numbers_placeholders_and_currencies(code, src, trg, rule):
    assert verdict((src, trg), ("en", code)) == rule


def test_a_chinese_source_is_converted():
    assert Rules(settings(("zh", "en")))([("我們喜歡音樂。", "We like music.")])[0] == [
        ("我们喜欢音乐。", "We like music.")
    ]


def test_repairs():
    rows = [("- Tom and Ann[1] sat \u200bdown.", "\uf0b7 Tom und Ann setz\u00adten\x07sich.")]

    assert Rules(settings())(rows)[0] == [("Tom and Ann sat down.", "Tom und Ann setzten sich.")]


@pytest.mark.parametrize(
    ("code", "src", "trg"),
    [
        ("fr", "He asks: “Now?”", "Il demande\u00a0: «\u00a0Maintenant\u202f?\u00a0»"),
        ("ja", "Really? Thanks!", "そうですか？\u3000ありがとう！"),
        ("km", "I go to school", "ខ្ញុំ\u200bទៅ\u200b សាលា\u200bរៀន"),
        ("qab", "a new letter", "wex\uf1c8yol zik"),
    ],
)
def test_what_a_language_spells_with_survives_import_and_cleaning(tmp_path, code, src, trg):
    file = toy.write_tsv(tmp_path / "a.tsv", [(src, trg)])

    assert Rules(settings(("en", code)))(imported(f"file_{file}", languages=("en", code)))[0] == [(src, trg)]


@pytest.mark.parametrize("text", ["Ella va a barrer.", "Aquel hombre es malo.", "Sé que es difícil.", "No estas sola."])
def test_a_short_sentence_that_could_be_in_another_language_is_kept(text):
    assert verdict((text, "Bolu dafi gemo hiku."), ("es", "qaa")) == "kept"


def test_an_unknown_language_gets_warnings_and_is_not_filtered_away(caplog):
    assert verdict(("good day", "ᓇᐅᒃ wex"), ("en", "qab")) == "kept"
    assert "alphabet of qab is not known" in caplog.text
    assert "does not know qab" in caplog.text


@pytest.mark.parametrize("code", ["de", "fi", "ja", "ru", "tr", "zh"])
def test_flores_survives(code):
    pairs = list(zip(flores("en"), flores(code), strict=True))

    assert len(Rules(settings(("en", code)))(pairs)[0]) >= 0.97 * len(pairs)


@pytest.mark.parametrize("code", ["de", "fi", "ja", "zh"])
def test_tatoeba_survives(code):
    pairs = imported(f"file_{shared(f'tatoeba/en-{code}.tsv.gz')}", languages=("en", code))

    assert len(Rules(settings(("en", code)))(pairs)[0]) >= 0.97 * len(pairs)


def test_the_compiled_identifier_computes_what_py3langid_does():
    texts = [
        "",
        "12",
        "Guten Morgen",
        "Добар дан",
        "Dobar dan, kako ste danas?",
        "我们喜欢音乐",
        "the the the the end",
        *(trg for _, trg in toy.TEST),
    ]
    theirs = list(map(LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True).classify, texts))

    best, certainty = language_model.classify([text.encode() for text in texts])

    for (label, probability), index, ours in zip(theirs, best, certainty, strict=True):
        assert ours == pytest.approx(probability, abs=0.02)
        assert probability < 0.3 or language_model.labels()[index] == label


@pytest.mark.parametrize(("other", "named"), [("en", "sides-swapped"), ("fi", "wrong-language")])
def test_a_dataset_that_is_wrong_as_a_whole_is_named_and_left_out(tmp_path, caplog, other, named):
    rows = list(zip(flores("ru" if other == "en" else "en"), flores(other), strict=True))[:200]

    kept, stats = clean(tmp_path, rows, settings(("en", "ru")))

    assert (kept, stats["dropped"]) == ([], {named: 200})
    assert "file_a.tsv is left out whole" in caplog.text
    with pytest.raises(UserError, match="probably swapped" if other == "en" else "the ru side is in fi"):
        clean(tmp_path, rows, settings(("en", "ru"), is_only_dataset=True))


def test_the_result_does_not_depend_on_the_threads(tmp_path):
    rows = [(src, trg if n % 7 else f"{trg} {n}") for n, (src, trg) in enumerate(toy.TRAIN * 12)]

    kept, stats = clean(tmp_path, rows, settings((toy.SRC, toy.TRG)))

    assert clean(tmp_path, rows, settings((toy.SRC, toy.TRG)), threads=3) == (kept, stats)
    assert stats["input"] == len(rows) == len(kept) + stats["dropped"]["numbers"]
    assert stats["samples"].keys() == {"kept", "numbers"}


TEXT = st.text(st.characters(exclude_categories=("Cs",)) | st.sampled_from("ab -[1]&;$"), max_size=30).map(
    lambda text: " ".join(text.split())
)


@given(rows=st.lists(st.tuples(TEXT, TEXT), max_size=8), code=st.sampled_from(["de", "zh", "fa", "qab"]))
def test_any_rows_are_all_counted_and_judged_each_by_itself(rows, code):
    rules = Rules(settings(("en", code)))

    kept, tally = rules(rows)

    assert (tally.total(), tally["kept"]) == (len(rows), len(kept))
    assert kept == [row for each in rows for row in rules([each])[0]]
    assert all(text and text == tidy_spaces(text) for row in kept for text in row)


def test_limits_are_basic_then_by_language_then_by_dataset(tmp_path):
    cleaning = {
        "max-words": 90,
        "max-ratio": 3,
        "skip": "urls",
        "languages": {toy.TRG: {"max-words": 70, "skip": "letters"}},
    }
    config = load_config(
        [
            toy.write_config(
                tmp_path, {"cleaning": cleaning}, dataset_options={"file_train.tsv": {"cleaning": {"max-ratio": 4}}}
            )
        ]
    )

    src, trg = (
        load_step("clean_dataset")
        .settings(config, DatasetKey(role="train", dataset=config.datasets.of("train")[0].file_name))
        .limits
    )

    assert (src.max_words, src.max_ratio, src.skip) == (90, 4, ("urls",))
    assert (trg.max_words, trg.max_ratio, trg.skip) == (70, 4, ("letters", "urls"))


def test_the_analysis_shows_mixed_scripts_duplicates_and_ratios(tmp_path, caplog):
    files = {name: tmp_path / name for name in ("table", "chart", "summary")}
    text = toy.write_tsv(tmp_path / "text", [("Good day!", "Dobar dan"), ("Good day!", "Добар дан")] * 5)

    analysis.run(settings=TextSettings(key="file_$a$.tsv", languages=("en", "sr")), text=text, **files)

    summary = json.loads(files["summary"].read_text())
    assert (summary["scripts"]["sr"], summary["duplicates"]) == ({"Latin": 0.5, "Cyrillic": 0.5}, 8)
    assert "sr/en\tratio\t1.0\t10" in files["table"].read_text()
    assert files["chart"].read_bytes().startswith(b"\x89PNG")
    assert "mixes scripts" in caplog.text
