"""`bergamill preview`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from bergamill.cli.dataset_argument import add_dataset_options, dataset_to_import
from bergamill.text.tally import KEPT, Tally

if TYPE_CHECKING:
    from bergamill.data.findings import Findings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", help="as in a config, such as file_corpus.tsv")
    parser.add_argument("--src", required=True, metavar="L")
    parser.add_argument("--trg", metavar="L", help="leave it out for mono text")
    add_dataset_options(parser)


def run(*, dataset: str, src: str, trg: str | None, config: Path | None, settings: list[str]) -> int:
    """Print a dataset's pairs as imported, before cleaning, as TSV, and say what was left out."""
    from bergamill.data.findings import Findings
    from bergamill.data.importing import import_rows

    import_settings, places = dataset_to_import(dataset, src, trg, config, settings)
    import_settings = import_settings.model_copy(update={"mends_drift": True})
    tally = Tally()
    findings = Findings()
    for row in import_rows(import_settings, places, tally, findings):
        print(*row, sep="\t")
    print_findings(findings, tally)
    return 0


def print_findings(findings: "Findings", tally: Tally) -> None:
    """Say on standard error which documents were linked, and what was left out."""
    from bergamill.data.inspection import shown
    from bergamill.report.explanations import explain_drop

    sys.stdout.flush()
    for pair in findings.documents:
        shares = " and ".join(f"{share:.0%}" for share in pair.linked_shares)
        print(f"{' and '.join(pair.names)}: {pair.pairs:,} pairs, with {shares} of their text.", file=sys.stderr)
    for reason, count in tally.counts.most_common():
        if reason != KEPT and count:
            example = shown(" | ".join(tally.samples[reason][0])) if reason in tally.samples else ""
            such_as = f" For example: {example}" if example.strip(" |") else ""
            print(f"Left out {count:,} as {reason}. {explain_drop(reason)}{such_as}", file=sys.stderr)
