"""The rule that a line is not clearly in another language."""

from collections.abc import Sequence

import numpy as np

from bergamill.data.cleaning import language_model
from bergamill.data.cleaning.identification import CERTAINTY, accepted_labels, encode, labels_close_to, mask_of

# A few words are often as likely in another language: `Ella va a barrer.` is taken for Catalan.
_SHORT_TEXT_BYTES = 50
_CERTAINTY_WHEN_SHORT = 0.8
# A close language wins by a little on many good lines: English about Nigeria looks like Pidgin, and Xhosa like Zulu.
_LOG_ODDS_WHEN_CLOSE = 3
_FEWEST_CLEAR_LINES = 3
_FEWEST_PLAIN_WORDS = 3
_MARKS = ".,;:!?()\"'“”„«»"


def _without_shared_names(text: str, other: str) -> str:
    shared = {word.strip(_MARKS) for word in other.split() if not word.islower()}
    return " ".join(word for word in text.split() if word.strip(_MARKS) not in shared)


def _without_capitalised_words(text: str) -> str:
    words = [word for word in text.split() if not word.istitle()]
    # A title has too few other words to judge it by.
    return " ".join(words) if len(words) >= _FEWEST_PLAIN_WORDS else text


class LanguageRule:
    """Passes the texts that can be in a language. A sample shows which close languages the corpus really has."""

    def __init__(self, code: str, sample: Sequence[str]) -> None:
        self._is_accepted = mask_of(accepted_labels(code))
        # Text that is really in a close language mostly wins by far, and text that is mistaken for it by a little.
        winners, is_narrow = self._margins([sample[index] for index in self._doubtful(sample)])
        narrow, clear = (
            np.bincount(winners[which], minlength=len(self._is_accepted)) for which in (is_narrow, ~is_narrow)
        )
        self._is_mistaken = mask_of(labels_close_to(code)) & (clear < np.maximum(_FEWEST_CLEAR_LINES, narrow / 2))

    def __call__(self, texts: Sequence[str], others: Sequence[str]) -> list[bool]:
        passed = np.ones(len(texts), bool)
        if doubtful := self._doubtful(texts):
            winners, is_narrow = self._margins([texts[index] for index in doubtful])
            without_names = (_without_shared_names(texts[index], others[index]) for index in doubtful)
            best, certainty = language_model.classify(encode(without_names))
            is_due_to_names = self._is_accepted[best] & (certainty >= CERTAINTY)
            passed[doubtful] = is_due_to_names | (is_narrow & self._is_mistaken[winners])
        return passed.tolist()

    def _doubtful(self, texts: Sequence[str]) -> list[int]:
        """Return the indices of the texts that seem to be in another language."""
        best, certainty = language_model.classify(encode(texts))
        return [
            index
            for index in np.flatnonzero(~self._is_accepted[best] & (certainty >= CERTAINTY)).tolist()
            if certainty[index] >= _CERTAINTY_WHEN_SHORT or len(texts[index].encode()) >= _SHORT_TEXT_BYTES
        ]

    def _margins(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return each text's likeliest label, and whether that wins by only a little, with or without its names."""
        odds = language_model.log_odds(encode(texts))
        odds_without_names = language_model.log_odds(encode(map(_without_capitalised_words, texts)))
        own_odds = np.maximum(odds, odds_without_names)[:, self._is_accepted].max(axis=1)
        return odds.argmax(axis=1), own_odds > -_LOG_ODDS_WHEN_CLOSE
