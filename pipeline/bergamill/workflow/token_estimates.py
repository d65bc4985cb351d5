"""Tell how many requests and tokens a run asks of a language model."""

from typing import NamedTuple

from bergamill import paths
from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.llm.store import read_spending
from bergamill.pretrained.language_model import make_prompt
from bergamill.steps.common.sizes import (
    estimate_lines,
    known_lines,
    lines_of_test_sets,
    pieces_per_line,
    student_lines,
    teacher_reference_lines,
)
from bergamill.steps.teachers import TRIAL_SENTENCES

# Rules of thumb for English. Most other languages take more tokens, which the first answers show.
_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 5


class Usage(NamedTuple):
    requests: int
    tokens: int
    # Whether the tokens of a request are those of the answers so far.
    is_measured: bool


def _requests(config: Config, model: str) -> int:
    layout = Layout(config)
    if model == "teacher" and layout.has_teacher_references("test"):
        # It is scored by the answers that it gave as references.
        return student_lines(config) + teacher_reference_lines(config)
    requests = TRIAL_SENTENCES + lines_of_test_sets(config)
    if model == "teacher":
        return requests + student_lines(config) + teacher_reference_lines(config)
    if layout.backtranslates:
        requests += estimate_lines(config, "mono-trg")
    return requests + (student_lines(config) if layout.filters else 0)


def estimate_usage(config: Config, model: str) -> Usage:
    """Return what the whole run asks of the `teacher` or the `backward` model."""
    given = config.continuation.model(model)
    assert given
    src, trg = config.languages("train")
    messages = make_prompt(given, (trg, src) if model == "backward" else (src, trg), config.places).messages("")
    prompt_tokens = sum(_TOKENS_PER_MESSAGE + len(each["content"].encode()) / _BYTES_PER_TOKEN for each in messages)
    spent = read_spending(config.run_folder / paths.answers(model))
    per_request = spent.tokens / spent.requests if spent.requests else prompt_tokens + 2 * pieces_per_line(config)
    requests = _requests(config, model)
    return Usage(requests, round(requests * per_request), is_measured=bool(spent.requests))


def _describe_model(config: Config, model: str) -> str:
    given = config.continuation.model(model)
    assert given
    usage = estimate_usage(config, model)
    spent = read_spending(config.run_folder / paths.answers(model))
    key = config.continuation.key(model)
    text = f"{key} ({given.model}) gets about {usage.requests:,} requests, of about {usage.tokens:,} tokens in all."
    if usage.is_measured:
        text += f" {spent.requests:,} answers are stored, which cost {spent.tokens:,} tokens."
    else:
        text += " The tokens are a guess until the trial has run (`--until teacher`)."
    roles = [role for role in Layout(config).roles if role != "devtest"]
    if any(known_lines(config, role, dataset) is None for role in roles for dataset in config.datasets.of(role)):
        text += " The size of some datasets is assumed until the download step has run."
    if given.token_cap and usage.tokens > given.token_cap:
        fitting = usage.requests * given.token_cap // usage.tokens
        text += (
            f"\nWarning: its token-cap of {given.token_cap:,} would stop the run after about {fitting:,} requests."
            " Raise it, or lower experiment.mono-max-sentences-src, mono-max-sentences-trg or corpus-max-sentences."
        )
    return text


def describe_usage(config: Config) -> list[str]:
    """Return a paragraph for each language model that the run uses."""
    served = filter(config.continuation.is_served, Layout(config).tried_models)
    return [_describe_model(config, model) for model in served]
