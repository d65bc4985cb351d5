"""Write report/index.html: one file, with no script and nothing to fetch."""

import base64
from datetime import date, timedelta
from importlib import metadata
from pathlib import Path

import jinja2

from bergamill import paths
from bergamill.config.directions import reverse_of
from bergamill.config.languages import bcp47
from bergamill.config.schema import Config
from bergamill.evaluation.significance import LEVEL
from bergamill.report import explanations
from bergamill.report.advice import next_steps
from bergamill.report.charts import charts_as_png, charts_as_svg, stage_starts
from bergamill.report.data_gaps import translation_sheet
from bergamill.report.evidence import Evidence
from bergamill.report.run_data import MAX_PAIRS_SEARCHED, Run
from bergamill.report.updates import describe_update
from bergamill.report.verdict import judge
from bergamill.runs.taken_jobs import taken_warnings
from bergamill.serving.export_folder import language_name
from bergamill.text.atomic import write_bytes, write_text


def _warnings(run: Run) -> list[str]:
    """Return each distinct warning of the jobs. Missed release checks have a section of their own."""
    warnings = [] if run.config.resolved.is_reverse else taken_warnings(run.folder)
    warnings += [warning for job in run.jobs() for warning in job.state.warnings]
    return [warning for warning in dict.fromkeys(warnings) if not warning.startswith("RELEASE")]


def sheet_to_translate(evidence: Evidence) -> bytes | None:
    """Return the CSV file of the sentences to translate next, if the run has any."""
    gaps = evidence.sheet_gaps
    if not gaps:
        return None
    src, trg = evidence.config.languages("train")
    return translation_sheet(gaps, trg if gaps.language == src else src)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "count": "{:,.0f}".format,
        "share": "{:.1%}".format,
        "duration": lambda seconds: timedelta(seconds=round(seconds)),
        "base64": lambda content: base64.b64encode(content).decode(),
        "language_name": lambda code: language_name(bcp47(code)),
        "stage_starts": stage_starts,
    }
    environment.globals["explanations"] = explanations
    return environment


def summarize(evidence: Evidence) -> str:
    """Return the verdict and the most pressing step, as plain text."""
    verdict = judge(evidence)
    step = next_steps(evidence, can_ship=verdict.can_ship)[0]
    lines = [f"{verdict.title}. {verdict.text}", f"Next: {step.action}. {step.reason}"]
    if evidence.update:
        lines[:0] = map(evidence.names.in_text, describe_update(evidence.update))
    if step.setting:
        lines.append(f"  {step.setting}")
    return "\n".join(lines) + "\n"


def _context(run: Run, evidence: Evidence) -> dict[str, object]:
    """Return what the templates show of one direction."""
    verdict = judge(evidence)
    return {
        "anchor": "reverse-" if run.config.resolved.is_reverse else "",
        "export_name": run.config.locate(paths.EXPORT),
        "experiment": run.config.experiment,
        "evidence": evidence,
        "verdict": verdict,
        "steps": next_steps(evidence, can_ship=verdict.can_ship),
        "names": evidence.names,
        "warnings": list(map(evidence.names.in_text, _warnings(run))),
        "level": LEVEL,
        "sheet": sheet_to_translate(evidence),
        "max_pairs_searched": MAX_PAIRS_SEARCHED,
        "corpora": run.corpora(),
        "charts": charts_as_svg(evidence.curves),
        "robustness": run.robustness(),
        "trials": run.trials(),
        "typical_sentences": run.typical_sentences(),
        "worst_sentences": run.worst_sentences(),
        "regressions": run.largest_regressions(),
        "alignments": run.alignments(),
        "export": run.export_metadata(),
        "download_bytes": run.download_bytes(),
        "costs": run.costs(),
    }


def render(run: Run, evidence: Evidence | None = None, reverse: Run | None = None) -> str:
    """Return the report's HTML. The reverse direction, if there is one, follows the first."""
    environment = _environment()
    direction = environment.get_template("direction.html")
    return environment.get_template("page.html").render(
        _context(run, evidence or run.evidence()),
        reverse=direction.render(_context(reverse, reverse.evidence())) if reverse else "",
        made=f"{date.today()} by Bergamill {metadata.version('bergamill')}",
    )


def write(
    *, config: Config, results: list[Path], sources: list[Path], page: Path, curves: Path, summary: Path | None = None
) -> None:
    """Write the page, the training curves as a picture of their own, and the summary with which a run ends.

    `results` are there by now, and `sources` are read if they are there.
    """
    run = Run(config, [*results, *sources])
    write_bytes(curves, charts_as_png(run.curves()))
    evidence = run.evidence()
    reverse = Run(reverse_of(config), [*results, *sources]) if config.experiment.both_directions else None
    write_text(page, render(run, evidence, reverse))
    if summary:
        of_reverse = f"\nThe reverse direction: {summarize(reverse.evidence())}" if reverse else ""
        write_text(summary, summarize(evidence) + of_reverse)
