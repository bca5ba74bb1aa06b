"""One finding in LaTeX: what was claimed, what holds, and the evidence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sympy import Basic, Eq, Symbol, Tuple
from sympy.core.relational import Relational

from symbounds.algebra.labels import Replacement
from symbounds.algebra.signs import evident
from symbounds.notation.write.latex import latex
from symbounds.report import scope
from symbounds.report.citations import Citations, Steps
from symbounds.report.findings import OK, OPEN, WRONG, Finding
from symbounds.report.records import own_conditions, shown
from symbounds.report.typeset import entry, formula_entry, rows, stacked, steps, steps_entry, typed, words
from symbounds.results import Derivation, Step, Verdict

_COLOURS = {OK: "green!45!black", WRONG: "red!75!black", OPEN: "orange!75!black"}
_CELL = 320.0  # points; a little is left to shrinking
_MOST_IN_CELL = 6  # lines
_LONGEST_UNBROKEN = 32  # characters of an id


def name(finding: Finding) -> str:
    """Its id, with its place in a manuscript if the id does not give that."""
    place = f"{finding.file}:{finding.line}"
    return finding.id if finding.file is None or place in finding.id else f"{place} ({finding.id})"


def _status(finding: Finding) -> str:
    is_known = finding.remark and finding.exit_status == OK
    colour = "blue!60!black" if is_known else _COLOURS[finding.exit_status]
    return rf"\textcolor{{{colour}}}{{{finding.status}{f' ({finding.remark})' * bool(finding.remark)}}}"


def heading(finding: Finding) -> str:
    return rf"\finding{{{words(name(finding))}: {_status(finding)}}}"


def table_row(finding: Finding, model: int | None) -> list[str]:
    id = name(finding)
    is_short = len(id) <= _LONGEST_UNBROKEN
    status = _status(finding).replace(" (", r"\newline\scriptsize(", 1)
    return [
        rf"\leavevmode\fitbox{{{words(id)}}}" if is_short else words(id, 12),
        status,
        _cell(finding, model),
    ]


def _cell(finding: Finding, model: int | None) -> str:
    """The claim that the verdict is about, with all that it was judged for, or else a pointer to them."""
    verdict = finding.verdict
    if verdict is None or not verdict.claim:
        return r"\emph{see its section}"
    claim, conditions = rows(_claim(finding, verdict), _CELL), scope.conditions(verdict)
    given = rows(conditions, _CELL) if conditions else []
    said = [f"{label.lower()} {content}" for label, content in scope.remarks(verdict)]
    if sum(1 + line.count(r"\\") for line in (*claim, *given)) > _MOST_IN_CELL:
        return r"\emph{see its section}"
    origin = _origin(finding, model)
    small = "; ".join([origin] * bool(origin) + [f"for {stacked(given)}"] * bool(given) + said)
    return stacked(claim + [rf"{{\footnotesize {small}}}"] * bool(small))


def _origin(finding: Finding, model: int | None) -> str:
    """The model of the derived value and what was put into it, without which the value's name misleads."""
    told = finding.derived.steps if finding.derived else ()
    put = ([rf"\fit{{{latex(x)}}}" for x in step.terms if isinstance(x, Replacement)] for step in told)
    values = ", and then ".join(", ".join(group) for group in put if group)
    return ", ".join([f"in Model {model}"] * bool(model) + [f"putting in {values}"] * bool(values))


def statement(finding: Finding, model: int | None) -> Iterator[str]:
    """The claim and its scope, the derived value, and why the claim is not proved."""
    verdict, derived = finding.verdict, finding.derived
    if finding.printed and (verdict is None or finding.file):
        yield typed(finding.printed)
    if finding.source:
        yield entry("Source", words(finding.source, 20))
    if finding.note:
        yield words(finding.note.split("\n")[0] if verdict is None else finding.note)
    if verdict is None:
        return
    is_refuted = verdict.status == "refuted"
    if verdict.claim:
        label = "As stated" if finding.source else "As printed"
        is_quoted = derived is not None or (is_refuted and not finding.file)
        yield formula_entry(label if is_quoted else "Claim", _claim(finding, verdict))
    if derived is not None and not is_refuted:
        yield from _derived("As derived", finding, derived, verdict)
    if origin := _origin(finding, model):
        yield entry("Setting", origin)
    if conditions := scope.conditions(verdict):
        yield formula_entry("Judged for", conditions)
    yield from (entry(*remark) for remark in scope.remarks(verdict))
    if is_refuted:
        yield from _what_holds(finding, verdict)
    yield from _cases(finding)
    yield from _evidence(finding, verdict)


def argument(finding: Finding, citations: Citations) -> Iterator[str]:
    """The steps of the derived value and of the proof."""
    verdict, derived = finding.verdict, finding.derived
    if derived is not None and derived.steps:
        told = citations.shortened(derived.steps, f"the derivation for {name(finding)}", derived.model)
        yield r"\lead{Derivation:}" + steps(told)
    if verdict is not None and verdict.status == "proved" and verdict.steps:
        yield _proof(verdict, citations.shortened(verdict.steps, f"the proof of {name(finding)}"))


def premises(finding: Finding) -> Iterator[str]:
    if finding.verdict is not None and finding.verdict.rests_on:
        standing = "" if finding.file else ", used without proof"  # A manuscript's displays state their own.
        yield f"This rests on {words(', '.join(finding.verdict.rests_on))}{standing}."


def _proof(verdict: Verdict, told: Steps) -> str:
    first, *others = told
    said = first.statement
    is_claim = (said,) == verdict.claim or (isinstance(said, Eq) and said.lhs == said.rhs)
    if is_claim and first.because and not (others or first.terms):
        return rf"\par\emph{{Proof:}} {words(first.because)}."
    return r"\lead{Proof:}" + steps(told)


def _value_name(derived: Derivation) -> Basic:
    return Symbol("value") if derived.label is None else derived.label


def _claim(finding: Finding, verdict: Verdict) -> tuple[Any, ...]:
    """The claim as its author made it: the derived value stands in it by name."""
    if finding.derived is None:
        return verdict.claim
    first, *rest = verdict.claim
    values = (finding.derived.value, *(case.value for case in finding.derived.cases))
    if first.lhs not in values:  # The author printed a power of the quantity.
        return verdict.claim
    return first.func(_value_name(finding.derived), first.rhs, evaluate=False), *rest


def _derived(label: str, finding: Finding, derived: Derivation, verdict: Verdict) -> Iterator[str]:
    """The derived value, with its own conditions if the verdict is about another of its cases."""
    value, own = _value_name(derived), derived.conditions
    unmet = [c for c in own if not evident(c, verdict.conditions)] if derived.cases else []
    line = formula_entry(label, derived, value)
    is_same = not unmet and line == formula_entry(label, _claim(finding, verdict))
    yield entry(label, "the same") if is_same else line
    if unmet:
        yield formula_entry(r"\quad if", unmet)


def _what_holds(finding: Finding, verdict: Verdict) -> Iterator[str]:
    if finding.derived is not None:
        yield from _derived("What holds", finding, finding.derived, verdict)
    if verdict.hints:
        hints = [_by_name(hint, finding.derived) for hint in verdict.hints]
        yield steps_entry("What holds" if finding.derived is None else "", hints)
    elif finding.derived is None:
        yield entry("What holds", "No statement close to it was proved.")


def _by_name(hint: Step, derived: Derivation | None) -> Step:
    said = hint.statement
    if derived is None or not isinstance(said, Relational) or latex(said.lhs) != latex(derived.value):
        return hint
    return replace(hint, statement=said.func(_value_name(derived), said.rhs, evaluate=False))


def _cases(finding: Finding) -> Iterator[str]:
    derived = finding.derived
    for case, (value, when) in zip(derived.cases, own_conditions(derived), strict=True) if derived else ():
        label = "Also judged" if case in finding.judged_cases else "Not judged"
        yield entry(label, rf"\fit{{{latex(when)}}}, where the derived value is \fit{{{latex(value)}}}")


def _evidence(finding: Finding, verdict: Verdict) -> Iterator[str]:
    point = dict(verdict.counterexample or {})
    if _is_model(verdict):
        lines = (f"{words(str(x), 20)}: {words(shown(value), 20)}" for x, value in point.items())
        yield from (entry("Counterexample" * (not at), line) for at, line in enumerate(lines))
    elif point:
        yield formula_entry("Counterexample", point)
    if verdict.probabilities:
        yield formula_entry("Probabilities", Tuple(*verdict.probabilities))
    if finding.explanation and not (verdict.sides and verdict.steps):  # Else the steps tell the same.
        yield words(finding.explanation)
    if finding.explanation and verdict.steps:
        yield steps_entry("" if point else "Steps", verdict.steps)
    if verdict.sides:
        sides = zip(finding.side_names, verdict.sides, strict=True)
        yield entry("Values", ", ".join(rf"{side} \fit{{{latex(value)}}}" for side, value in sides))


def _is_model(verdict: Verdict) -> bool:
    """Whether the counterexample is a finite model in words, and not a point."""
    return any(not isinstance(x, Basic) for pair in (verdict.counterexample or {}).items() for x in pair)
