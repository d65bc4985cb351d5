"""Train a small English-Finnish model with and without a dictionary: python -m benchmarks.dictionary"""

import argparse
import gzip
import random
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import chosen_parts, lines, pairs, rows, show, timed
from benchmarks.training import student
from bergamill.config.data_options import Limits, Reading
from bergamill.config.datasets import Places
from bergamill.config.options import Decoding
from bergamill.config.schema import Augmentation
from bergamill.config.settings import CleanSettings, DecodeSettings, ImportSettings, Languages, MergeSettings
from bergamill.data import held_out, importing, merging
from bergamill.data.cleaning import step as cleaning
from bergamill.nmt.decode.translation import TextTranslator
from bergamill.nmt.train import training_job
from bergamill.text.metrics import corpus_scores
from bergamill.text.streams import Row, count_lines, read_rows, write_lines, write_rows
from bergamill.text.tally import Tally
from bergamill.vocab import sentence_piece

_LANGUAGES = ("en", "fi")
_PAIR = Languages(src="en", trg="fi")
# Where Debian's package dict-freedict-eng-fin puts it.
_FREEDICT = Path("/usr/share/dictd/freedict-eng-fin.dict.dz")
_HEADWORD = re.compile(r"(?P<word>[^/]+) /.*/ <\w+>")
_SENSE = re.compile(r"\d+\. (?P<translations>.+)")
_TRAINING = {"mini-batch-words": 800, "learn-rate": 0.005, "transformer-dropout": 0.1, "guided-alignment-weight": 0}


class Case(NamedTuple):
    sentence_pairs: int
    # The dictionary has the entries of so many of the commonest English words.
    common_words: int
    # Whether it has every translation of every sense, or the main one alone, as a learner's word list does.
    all_senses: bool
    vocab_size: int
    updates: int


_CASES = {"word-list": Case(2000, 3000, False, 1000, 500), "all-senses": Case(5000, 5000, True, 2000, 1000)}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.lower())


def _freedict_entries(path: Path) -> Iterator[Row]:
    """Yield each headword with the translations of one sense. They follow it directly, or after a number."""
    word = ""
    follows_headword = False
    for line in gzip.decompress(path.read_bytes()).decode().splitlines():
        headword = _HEADWORD.fullmatch(line)
        sense = _SENSE.fullmatch(line)
        if headword:
            word = headword["word"]
        elif word and (sense or follows_headword):
            yield word, (sense["translations"] if sense else line).removesuffix(" 2.")
        follows_headword = bool(headword)


def _main_translations(entries: list[Row]) -> list[Row]:
    """Return each headword with the translation that the most of its senses have."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word, translations in entries:
        counts[word].update(translations.split(", "))
    return [(word, translations.most_common(1)[0][0]) for word, translations in counts.items()]


def _word_list(path: Path, case: Case) -> list[Row]:
    """Return the entries of the commonest words. They are counted in news and captions, and not in Tatoeba."""
    counts: Counter[str] = Counter()
    for name in ("ntrex/ntrex.en.gz", "multi30k/task1/raw/train.en.gz"):
        counts.update(_words(" ".join(lines(name))))
    common = {word for word, _ in counts.most_common(case.common_words)}
    entries = [entry for entry in _freedict_entries(path) if entry[0] in common]
    return entries if case.all_senses else _main_translations(entries)


def _import_and_clean(folder: Path, name: str, text: Sequence[Row], reading: Reading) -> Path:
    write_rows(folder / f"{name}.tsv", text)
    key = f"file_{name}.tsv"
    imported = folder / f"{name}.imported"
    cleaned = folder / f"{name}.cleaned"
    import_settings = ImportSettings(key=key, pair=_PAIR, languages=_LANGUAGES, reading=reading)
    importing.run(settings=import_settings, places=Places(folder, {}), text=imported, stats=folder / "stats")
    clean_settings = CleanSettings(
        key=key, languages=_LANGUAGES, limits=(Limits(), Limits()), is_dictionary=reading.kind == "dictionary"
    )
    cleaning.run(settings=clean_settings, text=imported, cleaned=cleaned, stats=folder / "stats")
    return cleaned


def _django_labels() -> list[Row]:
    """Return Django's messages that are one word, such as the labels of buttons."""
    settings = ImportSettings(key="pypi_django==5.2.20", pair=_PAIR, languages=_LANGUAGES)
    messages = importing.import_rows(settings, Places(Path.cwd(), {}), Tally())
    return list({src.lower(): (src, trg) for src, trg in messages if src.isalpha()}.values())


def _train(folder: Path, corpus: Path, case: Case, seed: int) -> None:
    vocab = corpus.with_suffix(".spm")
    if not vocab.exists():
        texts = (text for row in read_rows(corpus) for text in row)
        vocab.write_bytes(sentence_piece.train(texts, case.vocab_size, "nmt_nfkc"))
    options = _TRAINING | {"after-batches": case.updates, "valid-freq": 250}
    model = folder / f"{corpus.stem}-{seed}" / "model.npz"
    training_job.run(
        settings=student("small", options, seed=seed).model_copy(update={"augmentation": Augmentation()}),
        corpora=[corpus],
        dev=folder / "dev.tsv",
        vocabs=[vocab],
        model=model,
        record=model.with_name("record"),
    )


def print_scores(model: Path, vocab: Path, test_sets: dict[str, Sequence[Row]]) -> None:
    translate = TextTranslator([model], [vocab], DecodeSettings(options=Decoding(beam_size=1), decoder="marian"))
    for name, test in test_sets.items():
        sources, references = zip(*test, strict=True)
        translations = [found[0] if found else "" for found in translate(sources)]
        chrf = corpus_scores(translations, references)["chrf"].value
        exact = sum(map(str.__eq__, translations, references)) / len(test)
        show(f"  {len(test):,} {name}", f"chrF {chrf:.1f}, {exact:.1%} exactly right")


def compare(folder: Path, freedict: Path, case: Case, seeds: int) -> None:
    """Train both models with each seed, and print their scores."""
    rng = random.Random(0)
    challenge = rng.sample(list(dict(pairs("tatoeba/challenge.en-fi.{}.gz", _LANGUAGES)).items()), 2300)
    test = challenge[300:]
    write_rows(folder / "dev.tsv", challenge[:300])
    write_lines(folder / "reserved", held_out.wordings(challenge))
    tatoeba = [row[:2] for row in rows("tatoeba/en-fi.tsv.gz") if len(row) > 1]
    sentences = _import_and_clean(folder, "sentences", rng.sample(tatoeba, case.sentence_pairs), Reading())
    entries = _import_and_clean(folder, "entries", _word_list(freedict, case), Reading(kind="dictionary"))
    known = {word for src, _ in read_rows(sentences) for word in _words(src)}
    only_listed = {src for src, _ in read_rows(entries)} - known
    labels = _django_labels()
    test_sets: dict[str, Sequence[Row]] = {
        "sentences": test,
        "with a word that only it teaches": [row for row in test if not only_listed.isdisjoint(_words(row[0]))],
        "labels as written": labels,
        "labels in lower case": [(src.lower(), trg.lower()) for src, trg in labels],
    }
    for name, dictionaries in (("without", []), ("with", [entries])):
        merging.merge_parallel(
            settings=MergeSettings(seed=1),
            parts=[sentences],
            dictionaries=dictionaries,
            reserved=folder / "reserved",
            merged=folder / f"{name}.tsv",
            stats=folder / "stats",
        )
        show(f"Pairs {name} the dictionary", f"{count_lines(folder / f'{name}.tsv'):,}")
    for seed in range(1, seeds + 1):
        for name in ("without", "with"):
            with timed(time.process_time) as took:
                _train(folder, folder / f"{name}.tsv", case, seed)
            show(f"Seed {seed}, {name} the dictionary", f"{took.seconds:.0f} CPU s")
            print_scores(folder / f"{name}-{seed}" / "model.npz", folder / f"{name}.spm", test_sets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--freedict", type=Path, default=_FREEDICT, help="FreeDict's English-Finnish .dict.dz file")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--updates", type=int, help="train for longer than the few minutes that it takes by default")
    options = chosen_parts(parser, list(_CASES))
    if not options.freedict.exists():
        sys.exit(f"{options.freedict} is not there. On Debian: apt-get install dict-freedict-eng-fin")
    for name in options.parts:
        print(name)
        case = _CASES[name]._replace(updates=options.updates or _CASES[name].updates)
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(scratch), options.freedict, case, options.seeds)


if __name__ == "__main__":
    main()
