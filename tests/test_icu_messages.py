import pytest

from bergamill.messages.icu import Variant, format_message, message_variants, parse_message

NESTED = "{who, select, female {She has {n, plural, offset:1 =0 {none} other {# of {all}}}} other {It''s '{'x'}'}}."


def test_each_branch_gives_a_whole_sentence():
    assert message_variants(NESTED) == [
        Variant({"who": "female", "n": "=0"}, "She has none."),
        Variant({"who": "female", "n": "other"}, "She has # of {all}."),
        Variant({"who": "other"}, "It's {x}."),
    ]


def test_a_message_is_written_back_as_it_was():
    assert format_message(parse_message(NESTED)) == NESTED


def test_double_braces_and_a_bare_apostrophe_before_an_argument_are_kept():
    message = "{n, plural, one {l'{app} d'{{ user }}} other {{{n}} apps}}"

    assert [variant.text for variant in message_variants(message)] == ["l'{app} d'{{ user }}", "{{n}} apps"]


def test_two_choices_on_one_argument_take_the_same_branch():
    message = "{n, plural, one {# file} other {# files}} {n, plural, one {is} other {are}} gone"

    assert [variant.text for variant in message_variants(message)] == ["# file is gone", "# files are gone"]


def test_text_without_a_choice_is_left_alone():
    assert message_variants("It''s {name} }") == [Variant({}, "It''s {name} }")]


@pytest.mark.parametrize(
    "message",
    [
        "{n, plural, one {x} other {y}",
        "{n, plural, one {x",
        "{n, plural,}",
        "{n, plural, other {x}}}",
        "{n, select, a {" * 11 + "}}" * 11,
        "".join(f"{{n{number}, select, a {{x}} b {{y}}}}" for number in range(30)),
    ],
    ids=range(6),
)
def test_a_broken_or_enormous_message_is_an_error(message):
    with pytest.raises(ValueError):
        message_variants(message)
