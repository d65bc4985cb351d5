"""Cut text into a Hugging Face model's pieces, among them those that fine-tuning has added, and join them again."""

from functools import cache
from itertools import count, groupby
from pathlib import Path
from typing import Any

from bergamill.config.huggingface import HuggingFaceRecord
from bergamill.nmt.batches import Example
from bergamill.nmt.models.pretrained_folder import TOKENIZER
from bergamill.text.spelling import tidy_spaces

_PRIVATE_USE = 0xE000


def _language_tokens(tokenizer: Any) -> dict[str, int]:
    """Return M2M-100's, which its tokenizer may leave out of its vocabulary."""
    return getattr(tokenizer, "lang_token_to_id", {})


def whole_vocab(tokenizer: Any) -> dict[str, int]:
    return tokenizer.get_vocab() | _language_tokens(tokenizer)


class Pieces:
    """A model's own tokenizer. A new piece has taken over the id of a rare one, so the model keeps its size.

    New characters are not given to the tokenizer as added tokens, after which it would begin a new word.
    """

    def __init__(self, folder: Path, record: HuggingFaceRecord) -> None:
        from transformers import AutoTokenizer

        self.tokenizer: Any = AutoTokenizer.from_pretrained(folder / TOKENIZER, trust_remote_code=False)
        self.lacks = cache(self._lacks)
        self._new_ids = record.new_pieces
        self._new_texts = {number: text for text, number in record.new_pieces.items()}
        self._unknown = self.tokenizer.unk_token_id
        self.special_ids = {*self.tokenizer.all_special_ids, *_language_tokens(self.tokenizer).values()}
        self.vocab = whole_vocab(self.tokenizer)
        self._stand_in = chr(next((code for code in range(_PRIVATE_USE, 0xF900) if self.lacks(chr(code), False)), 0))

        self._prefix = record.prefix
        self._head, self._tail = self._frame(record.src_token)
        for tag, number in record.new_pieces.items():
            if len(tag) > 1 and tag in self._prefix:
                self._prefix = self._prefix.replace(tag, "").lstrip()
                self._head.append(number)
        if self._prefix and not self._prefix.endswith(" "):
            self._prefix += " "
        # The language token with which a multilingual model starts its output.
        self.start = [self._id_of(record.trg_token)] if record.trg_token else []

    def _id_of(self, tag: str) -> int:
        return self._new_ids.get(tag) or self.tokenizer.convert_tokens_to_ids(tag)

    def _frame(self, src_token: str | None) -> tuple[list[int], list[int]]:
        """Return the ids that stand before a source and after it."""
        is_new = src_token in self._new_ids
        if src_token and not is_new:
            self.tokenizer.src_lang = src_token.strip("_")
        ids = self.tokenizer.encode("")
        end = self.tokenizer.eos_token_id
        if src_token and is_new:
            ids = [each if each == end else self._id_of(src_token) for each in ids]
        return ids[: ids.index(end)], ids[ids.index(end) :]

    def _own_ids(self, text: str, is_target: bool) -> list[int]:
        # A Marian tokenizer has a model for each side. A multilingual one would ask for the target's language.
        side = "text_target" if is_target and not hasattr(self.tokenizer, "src_lang") else "text"
        return self.tokenizer(**{side: text}, add_special_tokens=False, verbose=False).input_ids

    def _lacks(self, character: str, is_target: bool) -> bool:
        return self._unknown in self._own_ids(character, is_target)

    def ids(self, text: str, is_target: bool) -> list[int]:
        if not self._new_ids:
            return self._own_ids(text, is_target)
        # The tokenizer gives one unknown piece for each run of characters that it lacks.
        parts = []
        runs = []
        for is_lacking, characters in groupby(text, lambda character: self.lacks(character, is_target)):
            part = "".join(characters)
            if is_lacking:
                runs.append([self._new_ids.get(character, self._unknown) for character in part])
            parts.append(self._stand_in if is_lacking else part)
        own = self._own_ids("".join(parts), is_target)
        if own.count(self._unknown) != len(runs):
            runs = [[self._unknown]] * own.count(self._unknown)
        places = count()
        ids = []
        for number in own:
            if number == self._unknown:
                ids += runs[next(places)]
            else:
                ids.append(self._unknown if number in self._new_texts else number)
        return ids

    def source(self, text: str) -> list[int]:
        return [*self._head, *self.ids(self._prefix + text, is_target=False), *self._tail]

    def target(self, text: str) -> list[int]:
        return [*self.start, *self.ids(text, is_target=True)]

    def example(self, src: str, trg: str) -> Example:
        target = [*self.target(trg), self.tokenizer.eos_token_id]
        return Example(self.source(src), target, unscored=range(len(self.start)))

    def text(self, ids: list[int]) -> str:
        """Return what a model has written. Language tokens are left out."""
        written = [each for each in ids if each not in self.special_ids and len(self._new_texts.get(each, "")) <= 1]
        tokens = self.tokenizer.convert_ids_to_tokens(written)
        # A model may have more embeddings than its tokenizer has pieces.
        texts = [self._new_texts.get(number, token) for number, token in zip(written, tokens, strict=True) if token]
        return tidy_spaces(self.tokenizer.convert_tokens_to_string(texts))
