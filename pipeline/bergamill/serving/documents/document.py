"""What every file format is given, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bergamill.config.languages import closeness, language, language_code, names_a_language
from bergamill.errors import UserError
from bergamill.serving.markup import TextTranslation


class Origin(NamedTuple):
    """The sums of a message's source and of the model's translation. The second is empty for a person's."""

    source: str
    translation: str


@dataclass(frozen=True)
class Document:
    # For messages to the user.
    name: str
    # With LF for each line end.
    text: str
    # What the output file holds now, if that is to stay.
    earlier: "Document | None" = None
    # By key, for an output whose format does not hold its sources.
    origins: Mapping[str, Origin] = field(default_factory=dict)


@dataclass
class Translated:
    text: str = ""
    # The keys of the new translations, in a format that cannot mark them for review itself.
    keys_to_review: list[str] = field(default_factory=list)
    # Messages that were translated now, and those that had a translation already.
    new: int = 0
    kept: int = 0
    warnings: list[str] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)


def is_same_language(label: str, tag: str) -> bool:
    """Say whether a file's label names the language of a tag, in any of its varieties."""
    code = language_code(tag)
    return closeness(label, code) > 0 or closeness(label, language(code).base) > 0


def is_other_language(label: str, tag: str) -> bool:
    """Say whether both are known languages, and differ.

    A language with no code of its own goes by a private one, and its files by that of some neighbour.
    """
    is_known = names_a_language(label) and names_a_language(tag) and tag != "und"
    return is_known and not is_same_language(label, tag)


def check_target_language(document: Document, label: str, translation: TextTranslation) -> None:
    """Refuse to mix the model's language into a file of another."""
    if is_other_language(label, translation.target):
        raise UserError(
            f"{document.name} is for the language {label}, and the model translates into {translation.target}. Give"
            f" the file of {translation.target}, or a template with no target language."
        )


def conflict_warning(source: Document, output: Document, message: str) -> str:
    return f"{source.name} and {output.name} differ on {message[:40]!r}. It stays as {output.name} has it."
