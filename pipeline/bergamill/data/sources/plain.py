"""Datasets that are a file or two at a known place."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from bergamill.config.datasets import Dataset
from bergamill.config.languages import closeness, language
from bergamill.data.documents.dataset import read_dataset
from bergamill.data.downloads import check_sha256
from bergamill.data.formats import archives
from bergamill.data.formats.reading import read
from bergamill.data.formats.source import Source
from bergamill.data.sources.request import Request
from bergamill.errors import UserError
from bergamill.text.streams import Row

FLORES = "https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz"
# FLORES has one variety of each of these languages, and CLDR lets their codes stand for another.
_FLORES_VARIETIES = {"ps": "pbt", "pus": "pbt", "qu": "quy", "que": "quy", "ff": "fuv", "ful": "fuv", "tmh": "taq"}
_NTREX = "https://github.com/MicrosoftTranslator/NTREX/raw/468c6b6/NTREX-128/newstest2019"
_CHINESE_REGIONS = {"Hans": "CN", "Hant": "TW"}
# Pontoon has these languages only with a region.
_PONTOON_REGIONS = {"sv": "SE", "gu": "IN", "pa": "IN", "nn": "NO", "nb": "NO", "ne": "NP", "hi": "IN", "hy": "AM",
                    "ga": "IE", "fy": "NL", "pt": "PT"}  # fmt: skip


def file(request: Request) -> Iterator[Row]:
    """Read a local file, or one for each language."""
    names = request.places.spelt_names(Dataset.parse(request.settings.key), request.languages).values()
    files = {name: request.places.path(name) for name in names}
    for name, path in files.items():
        if request.settings.reading.sha256 and path.is_dir():
            raise UserError(f"{name} is a folder, which has no checksum. Take `sha256` out of its options.")
        check_sha256(path, name, request.settings.reading.sha256)
    return read_dataset([Source.of(path, name) for name, path in files.items()], request.query, request.aligning)


def url(request: Request) -> Iterator[Row]:
    """Read a file at an address, or one for each language."""
    spelt_addresses = Dataset.parse(request.settings.key).spelt_locations(request.languages)
    return read_dataset([request.fetch(addresses) for addresses in spelt_addresses], request.query, request.aligning)


def locale_names(code: str, separator: str) -> list[str]:
    """Return what a service may call a language, with its region and without, the likelier name first."""
    wanted = language(code)
    region = wanted.region.upper() or _CHINESE_REGIONS.get(wanted.script)
    if not region:
        return [wanted.base]
    regional = f"{wanted.base}{separator}{region}"
    return [wanted.base, regional] if code == wanted.base else [regional, wanted.base]


def news_crawl(request: Request) -> Iterator[Row]:
    """Read a year of WMT's mono news."""
    code = language(request.languages[0]).base
    address = f"https://data.statmt.org/news-crawl/{code}/{request.name}.{code}.shuffled.deduped.gz"
    return read([request.fetch([address])], request.plain_text_query)


def pontoon(request: Request) -> Iterator[Row]:
    """Read Mozilla's translation memory for the run's language other than English."""
    (code,) = (code for code in request.languages if code != "en")
    if code == "no":
        code = "nb"
    locales = locale_names(code, "-")
    if code in _PONTOON_REGIONS:
        locales.append(f"{code}-{_PONTOON_REGIONS[code]}")
    addresses = [f"https://pontoon.mozilla.org/translation-memory/{locale}.all-projects.tmx" for locale in locales]
    return read([request.fetch(addresses)], request.query)


def code_in_flores(code: str) -> str:
    base, separator, rest = code.partition("_")
    return _FLORES_VARIETIES.get(base, base) + separator + rest


def flores(request: Request) -> Iterator[Row]:
    """Read a split of FLORES-200, whose one archive has a file for each language."""
    with archives.members(request.fetch([FLORES])) as members:
        by_label = {PurePosixPath(name).stem: file for name, file in members.items() if file.suffix == request.name}
        sides = []
        for code in request.languages:
            wanted = code_in_flores(code)
            label = max(by_label, key=lambda label: closeness(label, wanted), default="")
            if not closeness(label, wanted):
                raise UserError(f"FLORES-200 has no {code}. Name another set, or none to hold one out of train.")
            sides.append(by_label[label])
        yield from read(sides, request.plain_text_query)


def _ntrex_addresses(code: str) -> list[str]:
    wanted = language(code)
    if wanted.base == "en":
        return [f"{_NTREX}-src.eng.txt"]
    suffixes = [name.removeprefix(wanted.base) for name in locale_names(code, "-")]
    suffixes.append(f"-{wanted.script}")
    return [f"{_NTREX}-ref.{base}{suffix}.txt" for suffix in suffixes for base in wanted.three_letter_codes]


def ntrex(request: Request) -> Iterator[Row]:
    """Read NTREX-128, which has a file for each language."""
    return read([request.fetch(_ntrex_addresses(code)) for code in request.languages], request.plain_text_query)
