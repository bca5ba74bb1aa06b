"""The terminal report, as lines of styled pieces. No piece is ever read as markup."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from symbounds.notation.read.tokens.source import printable
from symbounds.notation.write.text import counterexample_parts, scope_lines
from symbounds.report.findings import OK, OPEN, WRONG, Finding, Report, Scan, Simulation, plural
from symbounds.report.records import Record, claim_record, scan_record, shown
from symbounds.results import Derivation, Step

Line = list[tuple[str, str]]

_STYLES = {OK: "green", WRONG: "bold red", OPEN: "bold yellow"}
_MARGIN = len("undecided  ")


def report_lines(report: Report) -> list[Line]:
    lines = heading_lines(report)
    sources = {finding.source for finding in report.findings}
    shared = sources.pop() if len(sources) == 1 else None
    if shared:
        lines.insert(1, [(f"Source of the formulas: {printable(shared)}", "")])
    for finding in report.findings:
        lines += finding_lines(finding, with_source=not shared)
    for simulation in report.simulations:
        lines += [[], *_simulation_lines(simulation)]
    if lines[-1]:
        lines.append([])
    return [*lines, *closing_lines(report)]


def heading_lines(report: Report | Scan) -> list[Line]:
    return [[(printable(report.title), "bold")], []]


def closing_lines(report: Report) -> list[Line]:
    return [*([(printable(note), "")] for note in report.notes), [(report.summary, "bold")]]


def finding_lines(finding: Finding, with_source: bool = True) -> list[Line]:
    """The verdict and the id, then one labelled line for each thing that there is to say."""
    style = "cyan" if finding.remark and finding.exit_status == OK else _STYLES[finding.exit_status]
    head = [(finding.status.ljust(_MARGIN), style), (printable(finding.id), "bold")]
    lines = [head + [(f"  ({finding.remark})", style)] * bool(finding.remark)]
    for label, words in _details(claim_record(finding, in_full=False), finding):
        if words and (with_source or label != "source"):
            first, *rest = (
                words.strip().split("\n") if label in ("reason", "outcomes") else [" ".join(words.split())]
            )
            lines.append(_labelled(label, first))
            lines += [[(" " * (_MARGIN + 10) + printable(more), "")] for more in rest]
    return lines


def _labelled(label: str, words: str) -> Line:
    return [(" " * _MARGIN + f"{label}:".ljust(10), "dim"), (printable(words), "")]


def scan_lines(scan: Scan) -> list[Line]:
    record, lines = scan_record(scan), heading_lines(scan)
    for suspect in record["suspects"]:
        place = printable("{file}:{line}".format(**suspect))
        lines.append([("suspect".ljust(_MARGIN), _STYLES[OPEN]), (place, "bold")])
        details = [
            ("claim", suspect["claim"]),
            ("assumed", "; ".join(suspect["assumed"])),
            ("at", ", ".join(f"{name} = {x}" for name, x in (suspect["counterexample"] or {}).items())),
            ("values", "left {}, right {}".format(*suspect["sides"]) if suspect["sides"] else ""),
            *(("mark", comment) for comment in suspect["comments"]),
        ]
        lines += [*(_labelled(label, words) for label, words in details if words), []]
    counts = record["counts"]
    summary = (
        f"{plural(counts['suspects'], 'suspect')} among {plural(counts['steps'], 'step')}: "
        "{tried} tried, {not_tried} read but not tried, {unread} unread.".format(**counts)
    )
    advice = "A suspect is not a verdict. To settle one, put its marks before the display and run verify."
    notes = [*scan.notes, *[advice] * bool(scan.suspects)]
    return [*lines, *([(printable(note), "")] for note in notes), [(summary, "bold")]]


def _details(record: Record, finding: Finding) -> Iterator[tuple[str, str | None]]:
    if record["derived"] is None:
        yield "claim", record["printed"]
        read = record["judged"] and record["judged"]["claim"]
        if read and re.sub(r"\s", "", read) != re.sub(r"\s", "", record["printed"].replace("==", "=")):
            yield "read as", read
    elif record["status"] == "proved" and record["relation"] == "==":
        yield "derived", record["derived"]
    else:
        sign = "" if record["relation"] == "==" else f"derived {record['relation']} "
        yield "stated" if finding.source else "printed", sign + shown(finding.read)
        yield "derived", record["derived"]
    if finding.verdict is not None:
        yield from scope_lines(finding.verdict)
    for case in record["cases"]:
        yield (
            "also",
            f"{case['value']} if {', '.join(case['conditions'])}" + " (not judged)" * (not case["judged"]),
        )
    constants, table = ({}, []) if finding.verdict is None else counterexample_parts(finding.verdict)
    point = [f"{shown(name)} = {shown(value)}" for name, value in constants.items()]
    if sum(map(len, point)) > 80:
        yield from (("at", part) for part in point)
    else:
        yield "at", ", ".join(point)
    yield "outcomes", "\n".join(table)
    if record["sides"]:
        yield (
            "values",
            ", ".join(
                f"{name} {side}" for name, side in zip(finding.side_names, record["sides"], strict=True)
            ),
        )
    yield from (("hint", hint) for hint in record["hints"])
    yield "rests on", ", ".join(record["rests_on"])
    yield "reason", record["reason"] if record["cut_short"] else finding.explanation
    yield "source", record["source"]
    yield "note", record["note"]


def result_lines(result: Derivation) -> list[Line]:
    """A dual or its inverse, with the lambda that attains it."""
    optimum = [] if result.optimum is None else [f"  the optimal lambda is {shown(result.optimum)}"]
    return [[(line, "")] for line in [*str(result).split("\n"), *optimum]]


def step_lines(steps: Iterable[Step]) -> list[Line]:
    return [[("  " + line, "")] for step in steps for line in str(step).split("\n")]


def _simulation_lines(simulation: Simulation) -> Iterator[Line]:
    yield [("simulated  ", "cyan"), (printable(simulation.heading), "bold")]
    if simulation.note:
        yield [(" " * _MARGIN + printable(simulation.note), "")]
    for row in simulation.comparisons:
        derived, estimate = row.figures
        words = f"{printable(row.quantity):<14}derived {derived:<12}simulated {estimate:<24}"
        yield [(" " * _MARGIN + words, ""), (row.remark, "bold red" if row.agrees is False else "dim")]
