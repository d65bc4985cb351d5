"""Tell a language model's translations from all else that it writes."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from bergamill.data.copying.faults import loops, tokens_are_kept
from bergamill.data.translated_language import WRONG_LANGUAGE, in_wrong_language
from bergamill.llm.prompt import Prompt, has_control_token
from bergamill.llm.store import Answer
from bergamill.text.spelling import tidy
from bergamill.text.tally import KEPT

# What servers call an answer that the model has ended itself. One with an unknown ending counts as cut off.
_WHOLE_ENDINGS = ("stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete")
_VERDICTS_BY_ENDING = {
    "repetition": "looping",
    "content_filter": "refusal",
    "rejected": "rejected",
    "control-token": "control-token",
    "tool_calls": "chatter",
    "function_call": "chatter",
}
# Some chat templates write the opening tag themselves.
_REASONING = regex.compile(r"\A.*</think>", regex.DOTALL)
_QUOTES = "\"'“”„«»‹›‘’‚「」『』"
_DOUBLE_QUOTES = '"“”„«»「」'
_QUOTED = regex.compile(rf"[{_DOUBLE_QUOTES}]\s?(.+?)\s?[{_DOUBLE_QUOTES}]")
# Models mostly refuse and comment in English, whatever they are asked in.
_REFUSAL = regex.compile(
    r"\bI(?: can(?:no|['’])t| won['’]t| will not|(?:['’]m| am) (?:unable|not able) to)"
    r" (?:translate|assist|comply|fulfil|provide|help (?:you )?with|process|continue with)"
    r"|\bas an AI\b|\bas a language model\b|\bI(?:['’]m| am) sorry, but I\b",
    regex.IGNORECASE,
)
_COMMENT = regex.compile(
    r"\btranslat(?:ion|ed|es)\b[^.:]{0,40}(?::| is\b| to\b| would be\b)|[(\[](?:note|literally|translat\w+)\b"
    r"|\blet me know if you\b|\bI hope (?:this|that) helps\b",
    regex.IGNORECASE,
)
_ABOUT_TRANSLATING = regex.compile("translat", regex.IGNORECASE)
# In any language: a few words and a colon, such as "Übersetzung: " or "Hier ist der Text auf Deutsch: ".
_PREFACE = regex.compile(r"[^:：]{1,80}(?::\s|：)")
# A translator may put a colon where the source has one of these.
_COLON_OR_ITS_LIKE = regex.compile(rf"[:：;–—{_DOUBLE_QUOTES}]| - ")
_MARKDOWN = ("**", "```")
_LINE_BREAK = regex.compile(r"[\n\r\u2028\u2029]")
_REMARK_AT_END = regex.compile(r"[.!?。]\s*[(（][^()（）]+[)）]\.?\Z")
_DENSE = regex.compile(r"[\p{Han}\p{Hangul}\p{Ethiopic}]")
_MAX_LENGTH_RATIO = 2.5
_LENGTH_SLACK = 15
# A sentence of this length that answers so many unlike texts is a refusal, in whatever language.
_MIN_STOCK_LENGTH = 25
_MIN_STOCK_SOURCES = 3
_MAX_LIKENESS = 0.6


class Translation(NamedTuple):
    text: str
    # KEPT, or why no model should learn from it.
    verdict: str


def _unwrapped(source: str, answer: str) -> str:
    """Return an answer without the reasoning before it, and without quotes around it that the source lacks."""
    if "</think>" not in source:
        answer = _REASONING.sub("", answer)
    answer = answer.strip()
    quoted = _QUOTED.fullmatch(answer)
    has_own_quotes = any(char in _DOUBLE_QUOTES for char in source) or source[:1] in _QUOTES
    return quoted[1] if quoted and not has_own_quotes else answer


def _length(text: str) -> int:
    """Return a text's length in letters of an alphabet. A character for a word or a syllable counts as several."""
    return len(text) + 2 * len(_DENSE.findall(text))


def _is_too_long(text: str, other: str) -> bool:
    return _length(text) > _MAX_LENGTH_RATIO * _length(other) + _LENGTH_SLACK


def _has_preface(source: str, answer: str) -> bool:
    """Say whether an answer starts with a label, after which a whole translation follows."""
    preface = _PREFACE.match(answer)
    if not preface or _COLON_OR_ITS_LIKE.search(source):
        return False
    return _length(answer[preface.end() :]) >= 0.6 * _length(source)


def _is_chatter(source: str, answer: str) -> bool:
    return (
        bool(_LINE_BREAK.search(answer))
        or has_control_token(answer)
        or _has_preface(source, answer)
        or bool(_COMMENT.search(answer) and not _ABOUT_TRANSLATING.search(source))
        or bool(_REMARK_AT_END.search(answer) and not regex.search("[(（]", source))
        or any(mark in answer and mark not in source for mark in _MARKDOWN)
        or (len(source.split()) > 3 and source in answer and source != answer)
        or _is_too_long(answer, source)
    )


def _verdict(source: str, answer: str, ending: str, is_wrong_language: bool, languages: tuple[str, str]) -> str:
    if ending.lower() not in _WHOLE_ENDINGS:
        return _VERDICTS_BY_ENDING.get(ending, "cut-off")
    if not answer:
        return "no-answer"
    if "\ufffd" in answer and "\ufffd" not in source:
        return "cut-off"
    if _REFUSAL.search(answer):
        return "refusal"
    if loops(answer, source):
        return "looping"
    if _is_chatter(source, answer):
        return "chatter"
    if is_wrong_language:
        return WRONG_LANGUAGE
    if _is_too_long(source, answer):
        return "cut-off"
    return KEPT if tokens_are_kept(source, answer, None, *languages) else "token-lost"


def _stock_answers(sources: Sequence[str], answers: Sequence[str]) -> set[str]:
    """Return the sentences that were the answer to several texts which are no paraphrases of each other."""
    unlike_sources: dict[str, list[str]] = defaultdict(list)
    for source, answer in zip(sources, answers, strict=True):
        earlier = unlike_sources[answer]
        if _length(answer) < _MIN_STOCK_LENGTH or len(earlier) == _MIN_STOCK_SOURCES:
            continue
        if all(SequenceMatcher(None, source, other).ratio() < _MAX_LIKENESS for other in earlier):
            earlier.append(source)
    return {answer for answer, found in unlike_sources.items() if len(found) == _MIN_STOCK_SOURCES}


def judge_answers(sources: Sequence[str], answers: Sequence[Answer], prompt: Prompt) -> list[Translation]:
    """Return each answer on one line, with its verdict."""
    texts = [_unwrapped(source, answer.text) for source, answer in zip(sources, answers, strict=True)]
    wrong = in_wrong_language(sources, texts, prompt.languages) if prompt.checks_language else [False] * len(texts)
    stock = _stock_answers(sources, texts)
    translations = []
    for source, text, answer, is_wrong in zip(sources, texts, answers, wrong, strict=True):
        verdict = "refusal" if text in stock else _verdict(source, text, answer.ending, is_wrong, prompt.languages)
        translations.append(Translation(tidy(text), verdict))
    return translations
