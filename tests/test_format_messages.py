"""Software messages keep their placeholders, give a pair for each form, and are left out if unapproved."""

import polib
import pytest

from bergamill.errors import UserError
from bergamill.text.tally import Tally
from writers import PAIRS, catalogue, tmx, tsv


def xliff(*units):
    body = "".join(f"<trans-unit {unit}</trans-unit>" for unit in units)
    return f'<xliff version="1.2"><file source-language="en" target-language="de"><body>{body}</body></file></xliff>'


def xliff_2(unit):
    return f'<xliff version="2.0" srcLang="en" trgLang="de"><file><unit id="1">{unit}</unit></file></xliff>'


def sides(code):
    return f"<source>Delete {code} now</source><target>{code} jetzt löschen</target>"


@pytest.mark.parametrize(
    ("content", "placeholder"),
    [
        (tmx([("Delete <ph>%s</ph> now", "<ph>%s</ph> jetzt löschen")], quote=str), "%s"),
        (xliff(">" + sides('<ph id="1">{0}</ph>')), "{0}"),
        (xliff(">" + sides('<x id="A" equiv-text="{{name}}"/>')), "{{name}}"),
        (xliff(">" + sides('<x id="7"/>')), "{7}"),
        (xliff(">" + sides("<ph>&lt;filename&gt;</ph>")), "<filename>"),
        (xliff(">" + sides('<g id="1"><ph id="2">&lt;mq:rxt val="%1$s"/&gt;</ph></g>')), "%1$s"),
        (xliff_2("<segment>" + sides('<ph id="1" disp="{name}"/>') + "</segment>"), "{name}"),
        (
            xliff_2(
                '<originalData><data id="d">%d</data></originalData><segment>'
                + sides('<ph id="1" dataRef="d"/>')
                + "</segment>"
            ),
            "%d",
        ),
    ],
    ids=range(8),
)
def test_placeholders_are_text(read, content, placeholder):
    assert read(content) == [(f"Delete {placeholder} now", f"{placeholder} jetzt löschen")]


def test_a_placeholder_takes_its_text_from_the_other_side(read):
    unit = '><source>Hi <x id="A" equiv-text="{name}"/></source><target>Hallo <x id="A"/></target>'

    assert read(xliff(unit)) == [("Hi {name}", "Hallo {name}")]


@pytest.mark.parametrize(
    ("unit_attributes", "target_attributes", "is_read"),
    [
        ("", "", True),
        ("", 'state="translated"', True),
        ("", 'state="final" state-qualifier="fuzzy-match"', True),
        ('approved="no"', "", False),
        ("", 'state="needs-review-translation"', False),
        ("", 'state="needs-adaptation"', False),
        ("", 'state="translated" state-qualifier="fuzzy-match"', False),
        ('approved="yes"', 'state="translated" state-qualifier="rejected-grammar"', False),
    ],
)
def test_unapproved_units_are_left_out_and_counted(read, unit_attributes, target_attributes, is_read):
    content = xliff(
        "><source>Yes</source><target>Ja</target>",
        f"{unit_attributes}><source>Door</source><target {target_attributes}>Tür</target>",
    )
    tally = Tally()

    assert (("Door", "Tür") in read(content, tally=tally)) == is_read
    assert tally["unapproved"] == (0 if is_read else 1)
    assert read(content, keep_unapproved=True) == [("Yes", "Ja"), ("Door", "Tür")]


def test_a_file_with_nothing_approved_names_the_setting(read):
    with pytest.raises(UserError, match="keep-unapproved: true"):
        read(xliff_2('<segment state="initial"><source>Door</source><target>Tür</target></segment>'))


def plural_catalogue(code, formula, forms):
    made = catalogue([])
    made.metadata |= {"Language": code, "Plural-Forms": f"nplurals={len(forms)}; plural={formula};"}
    made.append(polib.POEntry(msgid="%d file", msgid_plural="%d files", msgstr_plural=dict(enumerate(forms))))
    return made


POLISH = (
    "pl",
    "n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2",
    ["%d plik", "%d pliki", "%d plików"],
)


@pytest.mark.parametrize(
    ("code", "formula", "forms", "originals"),
    [
        ("de", "n != 1", ["%d Datei", "%d Dateien"], ["%d file", "%d files"]),
        ("ja", "0", ["%d 個のファイル"], ["%d files"]),
        (*POLISH, ["%d file", "%d files", "%d files"]),
        # Latvian's first form is for zero, so the singular is not always form 0.
        (
            "lv",
            "n%10==0 ? 0 : n%10==1 ? 1 : 2",
            ["%d failu", "%d fails", "%d faili"],
            ["%d files", "%d file", "%d files"],
        ),
    ],
)
def test_every_plural_form_is_paired_with_the_english_of_its_number(read, code, formula, forms, originals):
    made = plural_catalogue(code, formula, forms)

    for content in (str(made), made.to_binary()):
        assert sorted(read(content, languages=("en", code))) == sorted(zip(originals, forms, strict=True))


@pytest.mark.parametrize(
    ("src", "trg", "pairs"),
    [
        (
            "You have {n, plural, =0 {no file} one {# file} other {# files}}.",
            "Masz {n, plural, one {# plik} few {# pliki} other {# plików}}.",
            [
                ("You have # file.", "Masz # plik."),
                ("You have # files.", "Masz # pliki."),
                ("You have # files.", "Masz # plików."),
            ],
        ),
        (
            "{g, select, male {He} female {She} other {They}} left",
            "{g, select, female {Sie} male {Er} other {Man}} ging",
            [("He left", "Er ging"), ("She left", "Sie ging"), ("They left", "Man ging")],
        ),
        ("{n, plural, one {# file} other {# files}}", "{n} 個", [("{n} files", "{n} 個")]),
    ],
    ids=["plural", "select", "one side"],
)
def test_an_icu_message_gives_a_pair_for_each_branch(read, src, trg, pairs):
    assert read(xliff(f"><source>{src}</source><target>{trg}</target>")) == pairs
    assert read(tsv([(src, trg)])) == pairs


def test_a_broken_icu_message_is_counted(read):
    tally = Tally()

    assert read(tsv([*PAIRS, ("{n, plural, one {# file}", "Datei")]), tally=tally) == PAIRS
    assert tally["broken-message"] == 1


@pytest.mark.parametrize(
    "mark",
    ['mtype="x-sdl-deleted"', 'mtype="x-sdl-feedback-deleted"', 'xmlns:mq="MQXliff" mtype="x-mq-tc" mq:tctype="del"'],
)
def test_text_that_a_reviewer_deleted_is_left_out(read, mark):
    target = f'Es ist <mrk {mark}>nicht <g id="1">blau</g></mrk><mrk mtype="x-sdl-added">rot</mrk>.'

    assert read(xliff(f"><source>It is red.</source><target>{target}</target>")) == [("It is red.", "Es ist rot.")]
