"""The `bergamill` command."""

import argparse
import logging
import os
import sys
from importlib import metadata
from pathlib import Path
from typing import Any, get_args

from bergamill.cli import judging, running, texts
from bergamill.cli.jobs import TARGETS
from bergamill.config.schema import Preset
from bergamill.config.study import Segmenter
from bergamill.errors import ERROR_PREFIX, UserError
from bergamill.text.tally import progress

_INTERRUPTED = 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("bergamill", description="Turn parallel text into a model for Bergamot.")
    parser.add_argument("--version", action="version", version=metadata.version("bergamill"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(function: Any, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(
            function.__name__.rstrip("_"), help=summary, description=summary, allow_abbrev=False
        )
        added.set_defaults(function=function)
        return added

    init = command(texts.init, "Print a commented config.")
    init.add_argument("src", metavar="SRC", help="the source language's code, such as en")
    init.add_argument("trg", metavar="TRG", help="the target language's code")
    init.add_argument("--train", type=Path, nargs="+", default=[], metavar="FILE", help="start from your own files")
    init.add_argument("--find", action="store_true", help="list the public corpora and test sets of the pair")
    init.add_argument("--preset", choices=get_args(Preset), default="laptop")

    plan = command(running.plan, "Check a config, and list its jobs and their resources. Runs nothing.")
    plan.add_argument("--dag", type=Path, metavar="FILE.svg", help="also draw the graph of steps")
    run = command(running.run, "Run what is not done yet.")
    run.add_argument("--retrain", action="store_true", help="agree to overwrite trained models")
    run.add_argument("--allow-cpu", action="store_true", help="train a gpu or production preset without a GPU")
    run.add_argument("--submit", action="store_true", help="download here, then run the controller as a Slurm job")
    status = command(running.status, "Show what is done, what is running, and what failed and why.")
    for each in (plan, run, status):
        each.epilog = "Arguments after -- go to Snakemake."
        each.set_defaults(arguments=[])
        each.add_argument("config", type=Path, metavar="CONFIG")
        each.add_argument(
            "--until", choices=[*TARGETS, "all"], default="all", metavar="TARGET", help=", ".join(TARGETS)
        )
        each.add_argument("--profile", default="local", metavar="NAME", help="a profile's name or folder (local)")

    preview = command(texts.preview, "Print a dataset's pairs as imported, before cleaning, as TSV.")
    preview.add_argument("dataset", metavar="DATASET", help="as in a config, such as file_corpus.tsv")
    preview.add_argument("--src", required=True, metavar="L")
    preview.add_argument("--trg", metavar="L", help="leave it out for mono text")
    preview.add_argument("--config", type=Path, help="take mirrors, dataset-options and the folder from this config")
    preview.add_argument(
        "--set", dest="settings", action="append", default=[], metavar="'KEY: VALUE'", help="as under dataset-options"
    )

    translate = command(texts.translate, "Translate stdin to stdout, line for line, in the real engine.")
    translate.add_argument("export_dir", type=Path, metavar="EXPORT_DIR")
    translate.add_argument(
        "--no-shortlist", dest="shortlist", action="store_false", help="choose among all pieces, which is slower"
    )

    trying = command(texts.try_, "Serve a page on localhost that translates in the browser.")
    trying.add_argument("export_dir", type=Path, metavar="EXPORT_DIR")
    trying.add_argument("--port", type=int, default=0, help="a free one, if none is given")

    report = command(judging.report, "Write the report of a run as it stands, finished or not.")
    report.add_argument("run", type=Path, metavar="RUN", help="a run's config or folder")
    compare = command(judging.compare, "Put two runs side by side, with significance.")
    for name in ("first", "second"):
        compare.add_argument(name, type=Path, metavar="RUN", help="a run's config or folder")

    schema = command(texts.schema, "Print the config's JSON Schema, for editors.")
    schema.add_argument("--markdown", action="store_true", help="print the config reference instead")

    segment = command(texts.segment, "Learn from a word list on stdin, and print each word, a tab and its pieces.")
    segment.epilog = "A line is a word, with or without a count before or after it."
    segment.add_argument("--method", required=True, choices=get_args(Segmenter))
    segment.add_argument("--size", type=int, metavar="N", help="the most pieces; a morph segmenter can find its own")
    return parser


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    split = arguments.index("--") if "--" in arguments and arguments[0] in ("plan", "run", "status") else len(arguments)
    options = vars(_parser().parse_args(arguments[:split]))
    if "arguments" in options:
        options["arguments"] = arguments[split + 1 :]
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    progress.setLevel(logging.INFO)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        status = options.pop("function")(**options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        print(f"{ERROR_PREFIX}{error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status
