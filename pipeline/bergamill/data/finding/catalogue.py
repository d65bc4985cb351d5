"""List the public corpora and test sets of a language pair, from mtdata's index and its list of OPUS."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from sacrebleu.dataset import DATASETS

from bergamill.config.datasets import Dataset
from bergamill.config.languages import closeness
from bergamill.data.finding.corpus import Corpus
from bergamill.data.sources import mtdata_index, opus, sacrebleu_sets
from bergamill.data.sources.plain import code_in_flores

# Why a corpus is not trained on, by a pattern of its name. The known faults are those that Mozilla has met.
_UNFIT = {
    r"wmt.?news|flores|ntrex|tico|^ELRC-(499[2-5]|5042|5189|5190|521[78])-": "it holds test sets",
    r"wiki_?titles": "it is known for swapped sides and wrong translations",
    r"^SPC$|-swedish_work_environment$|-lithuanian_legislation_seimas": "it is known not to load",
    r"backtrans": "it is machine-translated",
}
_FOR_EVALUATION = re.compile(r"test|(?<![a-z])(news)?dev|valid|eval|tst|syscomb|challenge|_val$|_tune$")
# mtdata reads these with packages that Bergamill does not install.
_UNREADABLE_FORMATS = {"hfds", "xlsx"}


@dataclass(frozen=True)
class Catalogue:
    train: list[Corpus]
    # The keys of test sets other than FLORES.
    tests: list[str]
    is_in_flores: bool


def _version_numbers(version: str) -> list[int]:
    # Tatoeba has both v20190709 and v2023-04-12.
    with_dashes = re.sub(r"(?<!\d)(\d{4})(\d\d)(\d\d)(?!\d)", r"\1-\2-\3", version)
    return [int(number) for number in re.findall(r"\d+", with_dashes)]


def _is_a_key(key: str) -> bool:
    try:
        Dataset.parse(key)
    except ValueError:
        return False
    return True


def opus_corpora(packages: Iterable[opus.Package], languages: tuple[str, ...]) -> list[Corpus]:
    """Return the newest version of each corpus, with the address that the importer will take."""
    by_corpus = defaultdict(list)
    for package in packages:
        if package.closeness(languages):
            by_corpus[package.corpus].append(package)
    corpora = []
    for name, found in by_corpus.items():
        version = max((package.version for package in found), key=lambda version: (_version_numbers(version), version))
        of_version = [package for package in found if package.version == version]
        best = opus.ranked_packages(name, version, languages, of_version)[0]
        corpora.append(Corpus(f"opus_{name}/{version}", name, (best.address,)))
    return corpora


def _addresses(entry: Any) -> tuple[str, ...]:
    return (entry.url,) if isinstance(entry.url, str) else tuple(entry.url)


def _is_usable(entry: Any, languages: tuple[str, ...]) -> bool:
    if len(entry.did.langs) != 2 or not _UNREADABLE_FORMATS.isdisjoint((entry.ext, entry.in_ext)):
        return False
    # The Moses packages of OPUS are listed under their own names, and FLORES and NTREX have importers.
    if "/moses/" in str(entry.url) or entry.did.group == "Flores" or entry.did.name == "ntrex":
        return False
    return mtdata_index.language_columns(entry, languages) is not None and _is_a_key(f"mtdata_{entry.did}")


def _preference(entry: Any, languages: tuple[str, ...]) -> tuple[list[int], int, str]:
    """Rank the entries of one corpus: the newest, and then the one of the nearest variety of the languages."""
    nearness = sum(closeness(str(tag), code) for tag in entry.did.langs for code in languages)
    return _version_numbers(entry.did.version), nearness, str(entry.did)


def mtdata_datasets(entries: list[Any], languages: tuple[str, ...]) -> tuple[list[Corpus], list[str]]:
    """Return the newest version of each corpus that is not from OPUS, and the keys of the test sets."""
    by_name = defaultdict(list)
    tests = []
    for entry in entries:
        if not _is_usable(entry, languages):
            continue
        if _FOR_EVALUATION.search(entry.did.name):
            tests.append(f"mtdata_{entry.did}")
        else:
            # WMT has some corpora again under the year in which it used them.
            name = re.sub(r"_wmt\d+$|_v\d+$", "", entry.did.name) if entry.did.group == "Statmt" else entry.did.name
            by_name[f"{entry.did.group}-{name}"].append(entry)
    sharing = Counter(_addresses(entry) for entry in entries if not _FOR_EVALUATION.search(entry.did.name))
    corpora = []
    for name, versions in by_name.items():
        entry = max(versions, key=lambda entry: _preference(entry, languages))
        corpora.append(Corpus(f"mtdata_{entry.did}", name, _addresses(entry), shared_by=sharing[_addresses(entry)]))
    return corpora, sorted(tests)


def _marked_if_unfit(corpus: Corpus) -> Corpus:
    reasons = (reason for pattern, reason in _UNFIT.items() if re.search(pattern, corpus.name, re.IGNORECASE))
    return replace(corpus, left_out=next(reasons, None))


def read_catalogue(entries: list[Any], packages: Iterable[opus.Package], languages: tuple[str, ...]) -> Catalogue:
    """Return what mtdata's entries, OPUS's packages and sacreBLEU have for a pair. Unfit corpora are marked."""
    others, tests = mtdata_datasets(entries, languages)
    corpora = [corpus for corpus in [*opus_corpora(packages, languages), *others] if _is_a_key(corpus.key)]
    flores = [entry for entry in entries if entry.did.group == "Flores"]
    in_flores = map(code_in_flores, languages)
    in_sacrebleu = [f"sacrebleu_{name}" for name in DATASETS if sacrebleu_sets.direction(name, languages)]
    return Catalogue(
        train=list(map(_marked_if_unfit, corpora)),
        tests=[*in_sacrebleu, *tests],
        is_in_flores=all(any(mtdata_index.language_columns(entry, (code,)) for entry in flores) for code in in_flores),
    )
