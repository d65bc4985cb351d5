"""Draw the graph of steps as SVG, without Graphviz, which pip cannot install."""

from bergamill.cli.jobs import GPU_TARGETS, Graph
from bergamill.cli.summaries import jobs_by_target

_ROW, _LEFT, _WIDTH, _HEIGHT = 44, 150, 190, 28
_STYLE = (
    "text{font:14px sans-serif;fill:#1c2733;text-anchor:middle}path{fill:none;stroke:#7b8794}"
    ".cpu{fill:#eef2f6;stroke:#7b8794}.gpu{fill:#ffe3b3;stroke:#b26b00}"
)


def step_edges(graph: Graph) -> dict[str, set[str]]:
    """Each step's parents. The student's links are a step of their own, or the graph would have a cycle."""
    steps = {job.log: "align (student)" if job.name.startswith("align/student/") else job.target for job in graph.jobs}
    parents: dict[str, set[str]] = {}
    for job in (job for jobs in jobs_by_target(graph).values() for job in jobs):
        parents.setdefault(steps[job.log], set()).update(steps[parent] for parent in job.parents)
    order = [name for name in parents if name != "align (student)"]
    if "align (student)" in parents:
        order.insert(order.index("student"), "align (student)")
    return {name: parents[name] - {name} for name in order}


def without_shortcuts(parents: dict[str, set[str]]) -> dict[str, set[str]]:
    """Leave out each edge that a longer path implies. Steps come after their parents."""
    above: dict[str, set[str]] = {}
    direct = {}
    for name, own in parents.items():
        implied = set().union(*(above.get(parent, ()) for parent in own))
        above[name], direct[name] = own | implied, own - implied
    return direct


def svg(graph: Graph) -> str:
    parents = without_shortcuts(step_edges(graph))
    rows = {name: row for row, name in enumerate(parents)}
    shapes = []
    for name, row in rows.items():
        top, middle = 10 + row * _ROW, _LEFT + _WIDTH // 2
        for parent in sorted(parents[name]):
            span = row - rows[parent]
            side, reach = (_LEFT, -25 - 11 * span) if span > 2 else (_LEFT + _WIDTH, 45)
            start, end = (10 + place * _ROW + _HEIGHT // 2 for place in (rows[parent], row))
            curve = f"M{side} {start}C{side + reach} {start} {side + reach} {end} {side} {end}"
            line = f"M{middle} {top - _ROW + _HEIGHT}V{top}" if span == 1 else curve
            shapes.append(f'<path d="{line}" marker-end="url(#tip)"/>')
        kind, label = ("gpu", f"{name} (GPU)") if name in GPU_TARGETS else ("cpu", name)
        shapes.append(f'<rect class="{kind}" x="{_LEFT}" y="{top}" width="{_WIDTH}" height="{_HEIGHT}" rx="6"/>')
        shapes.append(f'<text x="{middle}" y="{top + 19}">{label}</text>')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LEFT + _WIDTH + 60}" height="{len(rows) * _ROW + 4}">',
            f'<style>{_STYLE}</style><rect width="100%" height="100%" fill="white"/>',
            '<marker id="tip" markerWidth="7" markerHeight="7" refX="7" refY="3.5" orient="auto">'
            '<polygon points="0,0 7,3.5 0,7" fill="#7b8794"/></marker>',
            *shapes,
            "</svg>\n",
        ]
    )
