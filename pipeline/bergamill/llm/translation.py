"""Translate and score shards with a language model."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bergamill.config.server import Server
from bergamill.llm.client import ChatClient
from bergamill.llm.filters import Translation, judge_answers
from bergamill.llm.prompt import Prompt, has_control_token
from bergamill.llm.store import Answer, open_store
from bergamill.text.metrics import sentence_chrf
from bergamill.text.streams import Row, batched, count_lines, read_rows, write_rows
from bergamill.text.tally import with_progress

_WINDOW_LINES = 1000
# As a window ends, fewer requests are under way than the server could take.
_ROUNDS_PER_WINDOW = 30
_NOT_SENT = Answer("", "control-token")


class LanguageModel:
    """`folder` is the given model's, which has its prompt."""

    def __init__(self, folder: Path, server: Server | None) -> None:
        assert server
        self._prompt = Prompt.read(folder)
        self._server = server

    def _answers(self, texts: Iterable[str]) -> Iterator[tuple[list[str], list[Answer]]]:
        """Yield windows of the texts, each with its answers."""
        with open_store(self._server) as store:
            client = ChatClient(self._prompt, self._server, store)
            for window in batched(texts, max(_WINDOW_LINES, _ROUNDS_PER_WINDOW * self._server.concurrency)):
                found = client.answers([text for text in window if not has_control_token(text)])
                yield window, [found.get(text, _NOT_SENT) for text in window]

    def translate(self, texts: Iterable[str]) -> Iterator[Translation]:
        for window, answers in self._answers(texts):
            yield from judge_answers(window, answers, self._prompt)

    def __call__(self, texts: Sequence[str]) -> list[list[str]]:
        """Return what the model wrote for each text, faulty or not. That is what it is scored by."""
        return [[translation.text] for translation in self.translate(texts)]

    def seconds_for(self, texts: Sequence[str]) -> float:
        """Return the wall time that texts like these add to a long job, from how long the server took over each."""
        latency = sum(answer.seconds for _, answers in self._answers(texts) for answer in answers)
        rate = self._server.requests_per_minute
        return max(latency / min(len(texts), self._server.concurrency), 60 * len(texts) / rate if rate else 0)


def translate_shard(model: LanguageModel, shard: Path, translated: Path, backward: bool) -> None:
    """Write pairs in the run's direction, each with its verdict. A killed job finds its answers in the store."""

    def rows() -> Iterator[Row]:
        translations = model.translate(row[0] for row in read_rows(shard))
        for (text, *_), translation in zip(read_rows(shard), translations, strict=True):
            pair = (translation.text, text) if backward else (text, translation.text)
            yield *pair, translation.verdict

    write_rows(translated, with_progress(rows(), count_lines(shard)))


def round_trip_scores(model: LanguageModel, shard: Path) -> Iterator[float]:
    """Yield the chrF of each pair's source against its target translated back. A chat server scores no given text."""
    translations = model.translate(target for _, target in read_rows(shard))
    for (source, _), translation in zip(read_rows(shard), translations, strict=True):
        yield sentence_chrf([translation.text], source)[0]
