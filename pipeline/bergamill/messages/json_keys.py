"""What the keys of a JSON message file mean, as i18next, Rails, FormatJS, Flutter and browser extensions write it."""

import re
from typing import Any, NamedTuple

from bergamill.messages.plurals import CATEGORIES

# A message may be a record, whose other fields are notes for the translator.
_MESSAGE_FIELDS = {"message", "defaultMessage", "string"}
NOTE_FIELDS = {"description", "placeholders", "context", "developer_comment", "character_limit", "id"}
_PLURAL_KEY = re.compile(rf"(.*)([_.])({'|'.join(CATEGORIES)})", re.DOTALL)


class PluralKey(NamedTuple):
    """i18next's `files_one`, or the path of Rails's {"files": {"one": ...}}."""

    stem: str
    separator: str
    category: str

    @classmethod
    def parse(cls, key: str) -> "PluralKey | None":
        match = _PLURAL_KEY.fullmatch(key)
        return cls(*match.groups()) if match else None

    def of(self, category: str) -> str:
        """Return the key of another of the message's forms."""
        return self.stem + self.separator + category


def is_metadata(key: str) -> bool:
    """Return whether a key holds no message, as Flutter's notes do."""
    return key.startswith(("@", "$schema", "$comment"))


def message_field(value: Any) -> str | None:
    """Return the field with a record's message, or None if the value is no message with notes beside it."""
    fields = value.keys() - NOTE_FIELDS if isinstance(value, dict) else set()
    return fields.pop() if len(fields) == 1 and fields <= _MESSAGE_FIELDS else None
