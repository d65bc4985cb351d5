"""Tell the user when a step drops most of a corpus, with the cause and the remedy."""

import logging
from collections import Counter

from bergamill.text.tally import KEPT

log = logging.getLogger(__name__)
_SKIP_THE_RULE = "If those lines are good, change or skip the rule with `cleaning` under dataset-options."
_CHECK_THE_READING = "`bergamill preview` shows how the file is read."
_TRAIN_LONGER = "The model that translates them needs more data or more training, or a better one must be given."
_MEND_THE_PROMPT = "Read the samples, and change its prompt, add examples or give another model."
# For each verdict: what is the matter with such lines, and what to do about it.
_CAUSES = {
    "empty": ("are empty", _CHECK_THE_READING),
    "missing-text": ("have a marker in the place of their text", _CHECK_THE_READING),
    "length": ("have too few or too many words", "The limits are `min-words` and `max-words` under `cleaning`."),
    "encoding": (
        "have lost characters, or are in Zawgyi",
        "Export the text again as Unicode, or convert Zawgyi with ICU's `uconv -x Zawgyi-my`.",
    ),
    "letters": (
        "have too few letters of their language's script",
        "If it is written in another script, name that in the language's code, as in sr-Latn.",
    ),
    "copy": ("repeat their source", _SKIP_THE_RULE),
    "language": ("are in another language", _SKIP_THE_RULE),
    "wrong-language": ("are in another language", "Check the dataset, and the order of its columns."),
    "low-score": ("score too low", "If they are good, lower the dataset's threshold."),
    "duplicate": ("repeat other training text", "Only new text adds to the model."),
    "dev-or-test": ("are dev or test sentences", "Nothing may be trained on those."),
    "untranslated": (
        "are longer than the decoder's max-length, or got an empty translation",
        "Raise max-length under marian-args, in decoding-backward or decoding-teacher, or give shorter lines.",
    ),
    "looping": ("got a translation that repeats itself", _TRAIN_LONGER),
    "token-lost": ("lost a number, an address or a placeholder in translation", _TRAIN_LONGER),
    "refusal": ("were refused by the language model", _MEND_THE_PROMPT),
    "chatter": ("got more than a translation from the language model", _MEND_THE_PROMPT),
    "wrong-target-language": (
        "were translated into the wrong language, or not at all",
        "Check the model's prefix or prompt.",
    ),
    "cut-off": ("got an answer that is cut off", "Raise max-answer-tokens. A model that reasons needs many more."),
    "no-answer": ("got an empty answer from the language model", _MEND_THE_PROMPT),
    "rejected": ("were rejected by the language model's server", "Its context may be too short for them."),
    "no-links": ("have no word alignment", "Such pairs are usually overlong, or no translations of each other."),
    "too-long": ("are longer than max-length", "Raise it under marian-args, or give shorter pairs."),
}
# Lines that a cap leaves out are no loss.
_NOT_LOSSES = (KEPT, "not-sampled")


def describe_losses(counts: Counter[str]) -> str:
    """Say how much a step kept of a corpus that lost lines, why most of the rest went, and what can be done."""
    reason, count = next(item for item in counts.most_common() if item[0] not in _NOT_LOSSES)
    cause, remedy = _CAUSES.get(reason, (f"were dropped as {reason!r}", "The samples in stats/ show them."))
    share = f"only {counts[KEPT]:,}" if counts[KEPT] else "none"
    return f"{share} of {counts.total():,} lines are kept, and {count:,} {cause}. {remedy}"


def warn_of_losses(action: str, counts: Counter[str], expected_share: float = 0.5) -> None:
    """Warn if a step kept less than this share of a corpus. One that came in empty was reported earlier."""
    passed = sum(counts[verdict] for verdict in _NOT_LOSSES)
    if passed < expected_share * counts.total():
        log.warning("%s: %s", action, describe_losses(counts))
