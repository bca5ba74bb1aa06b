"""Findings as the records of `--json`. The terminal report is written from the same records."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from math import isfinite
from typing import Any

from sympy import Basic

from symbounds.notation.write.text import text
from symbounds.report.findings import Finding, Report, Scan, Simulation
from symbounds.results import Case, Derivation, Step, Verdict
from symbounds.statements.statement import Statement
from symbounds.statements.text import assumed, claimed, declarations

SCHEMA = 1
Record = dict[str, Any]


def claim_record(finding: Finding, in_full: bool = True) -> Record:
    """Unless `in_full`, it leaves out what only repeats the derived value and the judged statement."""
    verdict = Verdict("undecided") if finding.verdict is None else finding.verdict
    derived, point = finding.derived, verdict.counterexample
    claim = " and ".join(_texts(verdict.claim if in_full or derived is None else ())) or None
    return {
        "id": finding.id,
        "status": finding.status,
        "printed": finding.printed or (claim if finding.read is None else text(finding.read)),
        "derived": None if derived is None else text(derived.value),
        "counterexample": None
        if point is None
        else {shown(key): shown(value) for key, value in point.items()},
        "probabilities": None if verdict.probabilities is None else _texts(verdict.probabilities),
        "conditions": _texts(verdict.conditions if in_full else ()),
        "claim": claim,
        "judged": verdict.statement and _judged(verdict.statement),
        "relation": None if derived is None else getattr(verdict.claim[0], "rel_op", None),
        "sides": None if verdict.sides is None else _texts(verdict.sides),
        "cases": [] if derived is None else _cases(derived, finding.judged_cases),
        "hints": [_hint(hint) for hint in verdict.hints],
        "rests_on": list(verdict.rests_on),
        "reason": finding.note if finding.verdict is None else verdict.reason,
        "cut_short": verdict.cut_short,
        "erratum": finding.erratum,
        "source": finding.source,
        "note": None if finding.verdict is None else finding.note,
    } | ({} if finding.file is None else {"file": finding.file, "line": finding.line})


def result_record(result: Derivation) -> Record:
    """A derived value with no claim about it, such as a dual."""
    optional = {"domain": result.domain, "optimum": result.optimum}
    return {
        "value": text(result.value),
        "conditions": _texts(result.conditions),
        **{name: None if part is None else text(part) for name, part in optional.items()},
        "cases": _cases(result),
        "rests_on": list(result.rests_on),
        "steps": _texts(result.steps),
    }


def report_record(report: Report, paper: str) -> dict[str, list[Record]]:
    """The lists of `verify --json`, each entry naming the target that it came from."""
    about = {
        "title": report.title,
        "summary": report.summary,
        "notes": report.notes,
        "unmarked": report.unmarked,
    }
    lists: dict[str, list[Record]] = {
        "claims": [claim_record(finding) for finding in report.findings],
        "errors": [asdict(mistake) for mistake in report.mistakes],
        "simulations": [_simulation(simulation) for simulation in report.simulations],
        "papers": [about],
    }
    return {name: [record | {"paper": paper} for record in records] for name, records in lists.items()}


def scan_record(scan: Scan) -> Record:
    suspects = [
        {"file": x.file, "line": x.line, "claim": x.claim, "assumed": x.assumed, "comments": x.comments}
        | {key: claim_record(Finding("", x.verdict))[key] for key in ("counterexample", "sides")}
        for x in scan.suspects
    ]
    counts = {key: scan.counts[key] for key in ("displays", "steps", "tried", "not_tried", "unread")}
    return {
        "suspects": suspects,
        "counts": counts | {"suspects": len(suspects)},
        "unread": [{"file": x.file, "line": x.line, "reason": x.message} for x in scan.unread],
        "errors": [asdict(mistake) for mistake in scan.mistakes],
        "notes": scan.notes,
    }


def own_conditions(result: Derivation) -> list[tuple[Basic, list[Basic]]]:
    """Each degenerate value, with the conditions that set it apart from the main one."""
    return [
        (case.value, [c for c in case.conditions if c not in result.conditions] or list(case.conditions))
        for case in result.cases
    ]


def shown(value: object) -> str:
    """A name or a value of a counterexample, which in a finite model need not be a formula."""
    return text(value) if isinstance(value, Basic) else str(value)


def _simulation(simulation: Simulation) -> Record:
    def number(x: Any) -> Any:  # JSON has no infinity.
        return str(x).replace("inf", "oo") if isinstance(x, float) and not isfinite(x) else x

    rows = [asdict(row) | {"agrees": row.agrees} for row in simulation.comparisons]
    return asdict(simulation) | {"comparisons": [{k: number(x) for k, x in row.items()} for row in rows]}


def _judged(statement: Statement) -> Record:
    return {"names": declarations(statement), "assumptions": assumed(statement), "claim": claimed(statement)}


def _cases(result: Derivation, judged: tuple[Case, ...] = ()) -> list[Record]:
    return [
        {"value": text(value), "conditions": _texts(when), "judged": case in judged}
        for case, (value, when) in zip(result.cases, own_conditions(result), strict=True)
    ]


def _hint(hint: Step) -> str:
    return hint.reason if hint.statement is None else f"{hint.reason}: {text(hint.statement)}"


def _texts(things: Iterable[Any]) -> list[str]:
    return [text(thing) for thing in things]
