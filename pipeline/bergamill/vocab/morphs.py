"""What the morph segmenters share: their word list, case, and how they are pruned."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

Cuts = dict[str, list[str]]


def lowered(word: str) -> str:
    """Letter for letter, so that a cut in it is a cut in the word."""
    return "".join(low if len(low := letter.lower()) == 1 else letter for letter in word)


def cut_like(word: str, morphs: Sequence[str]) -> list[str]:
    """The word with its own case, cut where its lower-cased form is."""
    ends = list(accumulate(map(len, morphs)))
    return [word[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def word_list(counts: Mapping[str, int]) -> Counter[str]:
    words: Counter[str] = Counter()
    for word, count in counts.items():
        words[lowered(word)] += count
    return words


class MorphSegmenter(ABC):
    def __init__(self, words: Counter[str]) -> None:
        self.words = words

    def weight(self, word: str) -> int:
        """One more for each doubling of its count. By full counts few words are cut, and by none, too many."""
        return max(1, self.words[word].bit_length())

    @abstractmethod
    def cuts(self) -> Cuts:
        """Of every word of the list."""

    @abstractmethod
    def drop(self, morphs: Iterable[str]) -> None:
        """Cut again the words that have these. No new morph may be made, but for single letters."""

    def morph_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for word, morphs in self.cuts().items():
            for morph in morphs:
                counts[morph] += self.words[word]
        return counts

    def prune(self, size: int) -> None:
        """Until there are at most `size` morphs, or letters alone. By steps, since a dropped morph's parts gain."""
        while len(counts := self.morph_counts()) > size:
            rarest = sorted((count, morph) for morph, count in counts.items() if len(morph) > 1)
            if not rarest:
                return
            self.drop(morph for _, morph in rarest[: min(len(counts) - size, max(50, len(counts) // 4))])


def learn_morphs(method: str, words: Counter[str], seed: int) -> MorphSegmenter:
    if method == "morfessor":
        from bergamill.vocab.morfessor_baseline import Morfessor

        return Morfessor(words, seed)
    from bergamill.vocab.statemorph import StateMorph

    return StateMorph(words, seed)
