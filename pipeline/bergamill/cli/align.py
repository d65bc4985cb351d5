"""`bergamill align`."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bergamill.cli.options import parse_language_pair
from bergamill.cli.preview import print_findings
from bergamill.config.data_options import Reading
from bergamill.config.datasets import DOCUMENT_SUFFIXES, SCRIPTURE_SUFFIXES, Places, content_suffix
from bergamill.errors import UserError
from bergamill.text.streams import write_rows
from bergamill.text.tally import Tally


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("src_file", type=Path, metavar="SRC_FILE", help="a document, or a folder of them")
    parser.add_argument("trg_file", type=Path, metavar="TRG_FILE", help="its translation")
    parser.add_argument("--src", required=True, metavar="L")
    parser.add_argument("--trg", required=True, metavar="L")
    parser.add_argument("-o", "--output", type=Path, metavar="PAIRS.tsv", help="the file to write, in place of stdout")
    parser.add_argument("--encoder", metavar="HUB_NAME", help="a sentence encoder, such as sentence-transformers/LaBSE")
    parser.add_argument(
        "--links", action="store_true", help="take each line as a sentence, and print its link's numbers"
    )


def _find_encoder(name: str | None) -> Path | None:
    from bergamill.data.scoring.encoder import encoder_folder

    return encoder_folder(name, Places(Path.cwd(), {})) if name else None


def _pair_lines(files: Sequence[Path], languages: tuple[str, str], encoder: str | None) -> list[str]:
    """Return the pairs that a run would import from two documents, and say how much of them that is."""
    from bergamill.data.documents.dataset import Aligning, read_dataset
    from bergamill.data.findings import Findings
    from bergamill.data.formats.query import Query
    from bergamill.data.formats.source import Source
    from bergamill.data.importing import sound_rows

    # Folders are aligned unasked, and verses are better joined by their numbers.
    knows_better = all(file.is_dir() or content_suffix(file.name) in SCRIPTURE_SUFFIXES for file in files)
    tally = Tally()
    findings = Findings()
    query = Query(languages, Reading(join=None if knows_better else "align"), tally)
    rows = read_dataset(list(map(Source.of, files)), query, Aligning((), lambda: _find_encoder(encoder), findings))
    lines = list(map("\t".join, sound_rows(rows, " and ".join(map(str, files)), tally)))
    print_findings(findings, tally)
    return lines


def _sentences(file: Path) -> list[str]:
    from bergamill.data.formats.lines import user_lines
    from bergamill.data.formats.source import Source
    from bergamill.text.spelling import tidy

    if file.is_dir() or content_suffix(file.name) in DOCUMENT_SUFFIXES:
        raise UserError(f"--links needs text files with a sentence on each line, and {file} is not one. Leave it out.")
    return list(map(tidy, user_lines(Source.of(file))))


def _in_order(links: Iterable[tuple[list[int], list[int]]], src_count: int, trg_count: int) -> Iterator[str]:
    """Yield each link, and one for each line that has none, so that every line's number is printed once."""
    by_first = {sources[0]: (sources, targets) for sources, targets in links}
    linked_sources = {i for sources, _ in by_first.values() for i in sources}
    linked_targets = {j for _, targets in by_first.values() for j in targets}
    # Each target without a link follows the link that comes before it.
    alone_after: dict[int, list[str]] = {-1: []}
    last = -1
    for j in range(trg_count):
        if j in linked_targets:
            last = j
        alone_after.setdefault(last, []).extend([] if j == last else [f"[]:[{j}]"])
    yield from alone_after[-1]
    for i in range(src_count):
        if i in by_first:
            sources, targets = by_first[i]
            yield f"{sources}:{targets}"
            yield from (line for j in targets for line in alone_after[j])
        elif i not in linked_sources:
            yield f"[{i}]:[]"


def _link_lines(files: Sequence[Path], encoder: str | None) -> list[str]:
    from bergamill.data.aligning.documents import SURE, link_sentences

    src, trg = map(_sentences, files)
    src_numbers, trg_numbers = ([number for number, text in enumerate(side) if text] for side in (src, trg))
    links = link_sentences(list(filter(None, src)), list(filter(None, trg)), encoder=_find_encoder(encoder))
    doubtful = sum(link.probability < SURE for link in links)
    print(f"{len(links):,} links, of which {doubtful:,} are doubtful and would give no pair.", file=sys.stderr)
    numbers = (([src_numbers[i] for i in link.src], [trg_numbers[j] for j in link.trg]) for link in links)
    return list(_in_order(numbers, len(src), len(trg)))


def run(
    *, src_file: Path, trg_file: Path, src: str, trg: str, output: Path | None, encoder: str | None, links: bool
) -> int:
    """Align the sentences of a document and its translation, and print the sure pairs as TSV."""
    pair = parse_language_pair(src, trg)
    files = (src_file, trg_file)
    for file in files:
        if not file.exists():
            raise UserError(f"{file} is not there. Check its name.")
        if output and output.exists() and output.samefile(file):
            raise UserError(f"-o {output} would overwrite a document. Name another file.")
    if output and output.is_dir():
        raise UserError(f"-o {output} is a folder. Name a file, such as {output / 'pairs.tsv'}.")
    lines = _link_lines(files, encoder) if links else _pair_lines(files, (pair.src, pair.trg), encoder)
    if output:
        write_rows(output, (line.split("\t") for line in lines))
    else:
        sys.stdout.writelines(f"{line}\n" for line in lines)
    return 0
