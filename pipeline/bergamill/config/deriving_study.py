"""Work out the settings of the study's steps."""

from bergamill.config import deriving, settings
from bergamill.config.datasets import Dataset
from bergamill.config.options import Training
from bergamill.config.schema import Augmentation, Config

# The vocabulary of the side that is not studied.
OTHER_SIDE = "other-side"
_VALIDATIONS = 10


def _column(config: Config) -> int:
    return int(config.study.side == "trg")


def vocab(config: Config, name: str) -> settings.StudyVocabSettings:
    segmenter = "unigram" if name in (OTHER_SIDE, "byte-bpe") else name
    own = {"segmenter": segmenter, "spm_vocab_size": config.study.vocab_size, "may_shrink": name == OTHER_SIDE}
    return settings.StudyVocabSettings(
        vocab=deriving.vocab(config, "").model_copy(update=own),
        is_byte_bpe=name == "byte-bpe",
        column=_column(config) ^ (name == OTHER_SIDE),
    )


def task_files(config: Config, task: str) -> settings.TaskFileSettings:
    files = config.study.tasks[task]
    locations = [
        each for key in (files.train, files.test) for each in Dataset.parse(key).locations(config.languages("train"))
    ]
    return settings.TaskFileSettings(
        task=task,
        train=files.train,
        test=files.test,
        pivot=getattr(files, "pivot", False),
        pair=deriving.pair_of(config),
        column=_column(config),
        content=deriving.content_of(config, *locations),
    )


def experiment(config: Config, subject: str) -> settings.ExperimentSettings:
    """The subject is TASK/SEGMENTER/SEED. Every segmenter gets the same updates, of the same number of pieces."""
    (task, segmenter, seed), study = subject.split("/"), config.study
    size, is_fine_tuning = study.larger_model if task == "gpt-larger" else study.model, task in study.tasks
    updates = study.fine_tuning_updates if is_fine_tuning else study.updates
    options = Training(
        dim_emb=size.dim_emb,
        transformer_dim_ffn=4 * size.dim_emb,
        transformer_heads=4,
        enc_depth=size.depth,
        dec_depth=max(1, size.depth // 2),
        optimizer="muon",
        learn_rate=study.learn_rate / (3 if is_fine_tuning else 1),
        adam_rate_factor=2,
        weight_decay=0.2,
        lr_warmup=updates // 20,
        lr_decay_linear=True,
        clip_norm=1,
        transformer_dropout=0.1 * is_fine_tuning,
        label_smoothing=0.1 * (task == "translation"),
        mini_batch_words=study.mini_batch_words,
        after_batches=updates,
        early_stopping=0,
        valid_freq=max(1, updates // (_VALIDATIONS if task.startswith(("gpt", "bert")) else 2)),
    )
    training = settings.TrainSettings(
        options=options, stages=(), augmentation=Augmentation(), best_model="ce-mean-words", seed=int(seed)
    )
    return settings.ExperimentSettings(
        task=task, segmenter=segmenter, column=_column(config), max_sentences=study.max_sentences, training=training
    )


def summary(config: Config, _: str) -> settings.SummarySettings:
    return settings.SummarySettings(baseline=config.study.baseline, column=_column(config))
