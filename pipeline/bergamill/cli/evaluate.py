"""`bergamill evaluate`."""

import argparse
from collections import Counter
from pathlib import Path

from bergamill.cli.dataset_argument import add_dataset_options, dataset_to_import
from bergamill.cli.translate import add_cores_argument, text_file
from bergamill.config.languages import bcp47, language_code
from bergamill.errors import UserError
from bergamill.serving.export_folder import UNDETERMINED, Export
from bergamill.text.streams import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="+", metavar="EXPORT", help="ours, or one of Mozilla's models")
    parser.add_argument(
        "--test", dest="tests", action="append", required=True, metavar="DATASET", help="a file, or as in a config"
    )
    parser.add_argument(
        "--against", type=text_file, action="append", default=[], metavar="FILE", help="another system's translations"
    )
    parser.add_argument("--glossary", type=text_file, metavar="FILE", help="also measure the use of these terms")
    parser.add_argument("--tsv", action="store_true", help="print only the scores, with the columns of scores.tsv")
    parser.add_argument("--worst", type=int, default=5, metavar="N", help="how many of the worst sentences to show (5)")
    parser.add_argument("--shortlist", action="store_true", help="use the shortlist, which Firefox does not")
    parser.add_argument("--src", metavar="L", help="the test set's source language (the exports')")
    parser.add_argument("--trg", metavar="L", help="the test set's target language (the exports')")
    add_dataset_options(parser)
    add_cores_argument(parser)


def _languages(exports: list[Export], src: str | None, trg: str | None) -> tuple[str, str]:
    """Return the test set's languages: those that the user names, or else those that the exports agree on."""
    if src and trg:
        return src, trg
    known = [export for export in exports if export.source != UNDETERMINED]
    if not known:
        raise UserError(f"{exports[0].folder} does not say which languages it translates. Add --src and --trg.")
    first = known[0]
    for other in known:
        if (other.source, other.target) != (first.source, first.target):
            raise UserError(
                f"{first.folder} translates {first.description}, and {other.folder} {other.description}. Give exports"
                " of one direction, or name the test set's languages with --src and --trg."
            )
    return src or language_code(first.source), trg or language_code(first.target)


def _distinct_names(short_names: list[str], paths: list[Path]) -> list[str]:
    """Return each system's short name, or its path where two have the same name."""
    counts = Counter(short_names)
    return [one_line(name if counts[name] == 1 else str(path)) for name, path in zip(short_names, paths, strict=True)]


def run(
    *,
    folders: list[Path],
    tests: list[str],
    against: list[Path],
    glossary: Path | None,
    tsv: bool,
    worst: int,
    shortlist: bool,
    src: str | None,
    trg: str | None,
    config: Path | None,
    settings: list[str],
    cores: int | None,
) -> int:
    """Score exports on a test set, beside other systems' translations."""
    from bergamill.report import system_tables, systems
    from bergamill.serving.glossary_file import read_glossary
    from bergamill.text.metrics import SCORE_COLUMNS
    from bergamill.toolchain.cores import usable_cores

    if against and len(tests) > 1:
        raise UserError("A file under --against holds the translations of one test set. Give one --test with it.")
    exports = [Export.open(folder, require_languages=False, with_shortlist=shortlist) for folder in folders]
    src, trg = _languages(exports, src, trg)
    names = _distinct_names([export.name for export in exports] + [path.name for path in against], folders + against)
    test_sets = [systems.read_test_set(*dataset_to_import(test, src, trg, config, settings)) for test in tests]
    terms = read_glossary(glossary, bcp47(src), bcp47(trg)) if glossary else None
    outputs = [
        systems.read_output(path, name, test_sets[0]) for path, name in zip(against, names[len(folders) :], strict=True)
    ]
    engines = [export.load_engine() for export in exports]
    if tsv:
        print(*SCORE_COLUMNS, sep="\t")
    for test_set in test_sets:
        results = [
            systems.run_export(engine, name, test_set, cores or usable_cores(), with_checks=not tsv)
            for engine, name in zip(engines, names, strict=False)
        ]
        if tsv:
            for row in system_tables.score_rows(results + outputs, test_set, terms):
                print(*row, sep="\t")
        else:
            for section in system_tables.sections(results + outputs, test_set, terms, max(0, worst)):
                print(section, end="\n\n")
    return 0
