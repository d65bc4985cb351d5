"""Tell whether a vocabulary that was learnt for one direction can serve the reverse one too."""

from bergamill import paths
from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.config.snapshots import read_latest_snapshot, starting_folder
from bergamill.text.streams import batched, read_rows

_BATCH_ROWS = 10_000


def _folds_source_text(config: Config) -> bool:
    """Tell whether the corpus's sources have a character that the vocabulary which is to write them folds."""
    # SentencePiece is slow to import, and few runs come here.
    from sentencepiece import SentencePieceNormalizer

    from bergamill.vocab.normalization import foldable_characters

    folder = starting_folder(config)
    vocab = folder / (paths.vocab(config.experiment.src) if Layout(config).splits_vocab else paths.JOINT_VOCAB)
    corpus = folder / paths.corpus("parallel")
    if not vocab.exists() or not corpus.exists():
        return True
    normalizer = SentencePieceNormalizer(model_file=str(vocab))
    for rows in batched(read_rows(corpus), _BATCH_ROWS):
        if any(char not in normalizer.normalize(f"a {char} a") for char in foldable_characters(row[0] for row in rows)):
            return True
    return False


def with_vocab_for_both(config: Config, retrains: bool) -> Config:
    """Return the config, with a vocabulary for both directions if the key is new and the run's own will not do.

    That outdates the run's models, so the guard refuses it, and a variant learns a vocabulary of its own.
    """
    experiment = config.experiment
    if not experiment.both_directions or config.resolved.began_with_both:
        return config
    if experiment.spm_norm_rule != "corpus" or Layout(config).has_given_vocab:
        return config
    previous = read_latest_snapshot(config.run_folder)
    is_checked = previous and previous.experiment.both_directions and not retrains
    return config if is_checked or not _folds_source_text(config) else config.with_resolved(began_with_both=True)
