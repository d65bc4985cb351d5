"""The study's tasks. Each trains one model and scores it on the test text."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch

from bergamill.config.options import Decoding
from bergamill.config.settings import ExperimentSettings
from bergamill.nmt import runtime
from bergamill.nmt.batches import Batch, Example
from bergamill.nmt.decode.search import search
from bergamill.nmt.models.loss import log_probabilities
from bergamill.nmt.models.model import Model
from bergamill.nmt.models.transfer import to_tensors
from bergamill.nmt.models.weights import build_model
from bergamill.nmt.train.checkpoint import read_checkpoint
from bergamill.nmt.train.history import History
from bergamill.study import examples
from bergamill.study.harness import DevMeasure, ExperimentTrainer
from bergamill.study.language_model import LanguageModel
from bergamill.study.results import CURVE
from bergamill.text.metrics import corpus_scores
from bergamill.text.streams import Row
from bergamill.vocab.pieces import EOS, Vocab, Vocabs

_GENERATED_ROWS = 500
_BATCH_PIECES = 2000


class Splits(NamedTuple):
    train: list[Row]
    dev: list[Row]
    test: list[Row]


class Outcome(NamedTuple):
    model: Model
    history: History
    scores: dict[str, float]


@dataclass(frozen=True)
class Experiment:
    """What every task is given."""

    settings: ExperimentSettings
    vocab: Vocab
    splits: Splits
    trainer: ExperimentTrainer

    def language_model(self, causal: bool, start_from: Path | None = None, labels: int = 0) -> Model:
        """Return a new language model, or a pretrained one. With `labels` it gets a new output layer."""
        options = self.settings.training.options
        model = LanguageModel(options.shape(), len(self.vocab), causal, options.transformer_dropout, labels)
        if start_from:
            weights = read_checkpoint(start_from)
            if labels:
                weights = {name: weight for name, weight in weights.items() if not name.startswith("output.")}
            model.load_state_dict(weights, strict=False)
        return model


def _total_nats(model: Model, batches: Sequence[Batch]) -> float:
    with runtime.autocast(model.output.bias.device, "mixed"):
        return -sum(log_probabilities(model, batch).sum().item() for batch in batches)


def _count_targets(batches: Sequence[Batch]) -> int:
    return sum(batch.pieces for batch in batches)


def _cross_entropy_on(dev: Sequence[Example]) -> DevMeasure:
    batches = examples.batches(dev, _BATCH_PIECES)
    return DevMeasure("ce-mean-words", lambda model: _total_nats(model, batches) / _count_targets(batches))


def _scoring_batches(texts: list[str], vocab: Vocab, causal: bool) -> tuple[list[Batch], int]:
    """Return batches that predict every piece of the texts once, and how many characters those stand for."""
    characters = sum(map(len, texts))
    if causal:
        scored = [examples.causal_example(ids) for ids in vocab.encode(texts)]
        # It also predicts where each text ends.
        characters += len(texts)
    else:
        scored = [example for ids in vocab.encode(texts) for example in examples.masked_scoring_examples(ids)]
    return examples.batches(scored, _BATCH_PIECES), characters


def language_modelling(experiment: Experiment, causal: bool) -> Outcome:
    """Train a GPT-style model if `causal`, and a BERT-style one otherwise."""
    vocab = experiment.vocab
    train, dev, test = ([row[experiment.settings.column] for row in rows] for rows in experiment.splits)
    if not causal:
        # Scoring reads each text seven times, so it takes fewer of them.
        dev = dev[::4]
        test = test[::2]
    train_ids = vocab.encode(train)
    dev_batches, dev_characters = _scoring_batches(dev, vocab, causal)

    def make_epoch(rng: random.Random) -> list[Example]:
        if causal:
            return [examples.causal_example(ids) for ids in train_ids]
        return [examples.masked_example(ids, len(vocab), rng) for ids in train_ids]

    measure = DevMeasure(CURVE, lambda model: _total_nats(model, dev_batches) / math.log(2) / dev_characters)
    model, history = experiment.trainer.train(experiment.language_model(causal), make_epoch, measure)
    test_batches, test_characters = _scoring_batches(test, vocab, causal)
    nats = _total_nats(model, test_batches)
    scores = {
        "perplexity": math.exp(nats / _count_targets(test_batches)),
        "bits per character": nats / math.log(2) / test_characters,
    }
    return Outcome(model, history, scores)


def _generate(model: Model, sources: list[list[int]], vocab: Vocab) -> list[str]:
    with runtime.autocast(model.output.bias.device, "mixed"):
        return [vocab.decode(best) for best, *_ in search([model], sources, Decoding())]


def translation(experiment: Experiment, other_vocab: Vocab) -> Outcome:
    """Train a translation model in the run's direction. `other_vocab` is for the side that is not studied."""
    if experiment.settings.column == 0:
        vocabs = Vocabs(src=experiment.vocab, trg=other_vocab)
    else:
        vocabs = Vocabs(src=other_vocab, trg=experiment.vocab)

    def encode(rows: list[Row]) -> list[Example]:
        sources = vocabs.src.encode([row[0] for row in rows])
        targets = vocabs.trg.encode([row[1] for row in rows])
        return list(map(Example, sources, targets))

    train, dev, test = map(encode, experiment.splits)
    options = experiment.settings.training.options
    untrained = build_model(options, vocabs, options.transformer_dropout)
    model, history = experiment.trainer.train(untrained, lambda _: train, _cross_entropy_on(dev))
    translations = _generate(model, [example.src for example in test], vocabs.trg)
    references = [row[1] for row in experiment.splits.test]
    return Outcome(model, history, {"chrF": corpus_scores(translations, references)["chrf"].value})


@torch.no_grad()
def _error_rate(model: Model, batches: Sequence[Batch]) -> float:
    errors = 0
    for batch in batches:
        src, src_mask, trg, trg_mask, _ = to_tensors(batch, model.output.bias.device)
        hidden = model(src, src_mask, trg)[trg_mask]
        predictions = model.output(hidden).argmax(-1)
        errors += (predictions != trg[trg_mask]).sum().item()
    return errors / _count_targets(batches)


def labelling(experiment: Experiment, start_from: Path, by_word: bool) -> Outcome:
    """Fine-tune a BERT-style model to label each word if `by_word`, and each text otherwise."""
    answers = [answer for _, answer in [*experiment.splits.train, *experiment.splits.dev]]
    labels = {tag for answer in answers for tag in answer.split()} if by_word else set(answers)
    label_ids = {label: number for number, label in enumerate(sorted(labels))}
    # A label that training never saw cannot be predicted, and counts as an error.
    unseen_id = len(labels)

    def make_example(text: str, answer: str) -> Example:
        if by_word:
            tags = [label_ids.get(tag, unseen_id) for tag in answer.split()]
            return examples.tagging_example(text.split(), tags, experiment.vocab)
        (ids,) = experiment.vocab.encode([text])
        return examples.classification_example(ids, label_ids.get(answer, unseen_id))

    train, dev, test = ([make_example(*row) for row in rows] for rows in experiment.splits)
    measure = DevMeasure("errors", partial(_error_rate, batches=examples.batches(dev, _BATCH_PIECES)))
    pretrained = experiment.language_model(causal=False, start_from=start_from, labels=max(2, len(labels)))
    model, history = experiment.trainer.train(pretrained, lambda _: train, measure)
    accuracy = 1 - _error_rate(model, examples.batches(test, _BATCH_PIECES))
    return Outcome(model, history, {"accuracy": 100 * accuracy})


def generation(experiment: Experiment, start_from: Path) -> Outcome:
    """Fine-tune a GPT-style model to follow a prompt with its answer."""
    vocab = experiment.vocab

    def make_example(row: Row) -> Example:
        prompt, answer = vocab.encode(row)
        return examples.causal_example(answer, prompt)

    train = list(map(make_example, experiment.splits.train))
    dev = list(map(make_example, experiment.splits.dev))
    pretrained = experiment.language_model(causal=True, start_from=start_from)
    model, history = experiment.trainer.train(pretrained, lambda _: train, _cross_entropy_on(dev))
    prompts, answers = zip(*experiment.splits.test[:_GENERATED_ROWS], strict=True)
    outputs = _generate(model, [[EOS, *ids] for ids in vocab.encode(prompts)], vocab)
    return Outcome(model, history, {"chrF++": corpus_scores(outputs, answers)["chrf++"].value})
