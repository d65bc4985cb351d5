"""Read an export's card for publishing. One of Bergamill 0.1 has local folders and private addresses."""

import re
import textwrap
from pathlib import Path
from typing import Any

import yaml

from bergamill.bergamot.front_matter import dataset_type, license_fields
from bergamill.bergamot.model_card import NAMES_NOTE, config_block, public_row
from bergamill.config.datasets import IMPORTERS
from bergamill.config.public_names import PublicNames, public_license
from bergamill.errors import UserError
from bergamill.text.markdown import escape, table

# The parts that Bergamill wrote. What a person has added around them stays.
_FRONT_MATTER = re.compile(r"(?<=\A---\n).*?\n(?=---\n)", re.DOTALL)
_LICENSE = re.compile(r"^.*(?=\. The licences of its data may bind it too)", re.MULTILINE)
_TABLE = re.compile(r"^\| (role|model) \| dataset \|.*(\n\|.*)+", re.MULTILINE)
_SETS_AGAINST_TEACHER = re.compile(r"(?<=scores on ).*(?= are against the teacher)")
_CONFIG = re.compile(r"^ {4}(extends|experiment):.*\n(\n* {4}.*\n)*", re.MULTILINE)


def _unescaped(markdown: str) -> str:
    return re.sub(r"\\(.)", r"\1", markdown)


def _public_table(text: str, names: PublicNames) -> str:
    header, _, *lines = text.split("\n")
    rows = [
        [_unescaped(cell.strip()) for cell in re.findall(r"((?:\\.|[^\\|])+)\|", line)] for line in (header, *lines)
    ]
    return table(public_row(row, names) for row in rows)


def _public_sets(text: str, names: PublicNames) -> str:
    keys = re.split(rf", (?=(?:{'|'.join(IMPORTERS)})_)", text)
    return ", ".join(map(names.of, keys))


def _public_front_matter(text: str, names: PublicNames, written_license: str | None) -> str:
    fields = yaml.safe_load(text)
    if not isinstance(fields, dict) or "bergamill" not in fields.get("tags", ()):
        return text
    if "license_link" in fields:
        fields["license_link"] = public_license(fields["license_link"])
    elif written_license and public_license(written_license) != written_license:
        fields |= license_fields(written_license)
    for model in fields.get("model-index", ()):
        for result in model["results"]:
            name = names.of(result["dataset"]["name"])
            result["dataset"] |= {"name": name, "type": dataset_type(name)}
    return yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)


def _with_public_names(card: str) -> str:
    block = _CONFIG.search(card)
    settings: dict[str, Any] = yaml.safe_load(textwrap.dedent(block[0])) if block else {}
    names = PublicNames(settings)
    license_line = _LICENSE.search(card)
    written_license = _unescaped(license_line[0]) if license_line else None
    card = _CONFIG.sub(lambda _: f"{NAMES_NOTE}\n\n{config_block(settings, names)}", card, count=1)
    card = _FRONT_MATTER.sub(lambda part: _public_front_matter(part[0], names, written_license), card)
    card = _LICENSE.sub(lambda part: escape(public_license(_unescaped(part[0]))), card)
    card = _TABLE.sub(lambda part: _public_table(part[0], names), card)
    return _SETS_AGAINST_TEACHER.sub(lambda part: _public_sets(part[0], names), card)


def public_card(path: Path) -> str:
    """Return the card's text, with public names in the parts that Bergamill wrote."""
    card = path.read_text(encoding="utf-8-sig", errors="replace")
    if NAMES_NOTE in card:
        return card
    try:
        return _with_public_names(card if card.endswith("\n") else f"{card}\n")
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(
            f"{path} may name local folders or private addresses, and they cannot be taken out, since its front matter,"
            " tables or config are no longer as Bergamill wrote them. Mend that part, or delete it."
        ) from error
