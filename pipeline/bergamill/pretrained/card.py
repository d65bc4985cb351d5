"""Read the card of a given model."""

import yaml
from huggingface_hub import ModelCard


def name_and_license(card: str) -> tuple[str | None, str | None]:
    """Return what a card's front matter says."""
    if not card.startswith("---"):
        return None, None
    try:
        data = ModelCard(card, ignore_metadata_errors=True).data
    except (yaml.YAMLError, ValueError):
        return None, None
    name = data.get("model_name")
    stated = data.get("license_link") or data.get("license_name") or data.get("license") or "unknown"
    return str(name) if name else None, None if stated == "unknown" else str(stated)
