"""Tell what was chosen for a time budget, and why."""

import textwrap

from bergamill.config.budget import BudgetPlan
from bergamill.text.durations import describe_duration


def describe_budget(plan: BudgetPlan) -> str:
    lines = [f"For a time budget of {describe_duration(plan.seconds)} and {plan.basis}, these are chosen:"]
    for choice in plan.choices:
        lines += textwrap.wrap(
            choice.describe_values(), 118, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        )
        lines.append(f"      {choice.reason}")
    if plan.expected_seconds < plan.seconds:
        lines.append(f"More than about {describe_duration(plan.expected_seconds)} would not help, so it ends sooner.")
    if plan.is_provisional:
        lines.append("Some sizes of datasets or models, or some speeds, are assumed. The run measures, then chooses.")
    return "\n".join(lines)
