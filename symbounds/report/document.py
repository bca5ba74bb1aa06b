"""The LaTeX report: what is refuted, then every verdict, the models, and the steps."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sympy import LambertW

from symbounds.errors import InputError
from symbounds.functions.hidden_leakage import HiddenLeakage
from symbounds.report import entries
from symbounds.report.citations import Citations
from symbounds.report.files import SIGNATURE, write_whole
from symbounds.report.findings import Figure, Finding, Report, Simulation, mistake
from symbounds.report.typeset import PREAMBLE, formula, steps, table, typed, words
from symbounds.results import Derivation

Numbered = Sequence[tuple[Finding, int | None]]  # each with the number of its model

_FIGURE = "\0"  # Stands for a figure's file, whose name is known only when the report is written.
_NOTATION = {
    LambertW: r"$W_0(\cdot)$ and $W_{-1}(\cdot)$ are the two real branches of Lambert's function.",
    HiddenLeakage: r"$L_{\mathrm{hidden}}(p, d, T)$ is the leakage of one sample when the schedule is "
    r"hidden, in $d$ dimensions, if its user is active with probability $p$ in each of $T$ rounds. "
    "It depends on the rest of the model too, and has no closed form.",
}


@dataclass(frozen=True)
class Section:
    """One paper's part of the document, and its figures as PDF."""

    body: str
    figures: tuple[bytes, ...] = ()


def section(report: Report, file: str = "") -> Section:
    """A figure that cannot be drawn is added to the report's mistakes, as a fault of `file`."""
    drawn = []
    for figure in report.figures:
        try:
            drawn.append((figure.caption, _pdf(figure)))
        except Exception as error:  # Drawing runs the user's code, which may raise anything.
            report.mistakes.append(mistake(error, file, figure.line))
    parts = [_title(report.title), words(report.summary), *map(words, report.notes)]
    parts += _notation([finding.derived for finding in report.findings if finding.derived])
    if report.mistakes:
        parts += [r"\section*{Errors}", *(typed(str(found)) for found in report.mistakes)]
    parts += _findings(report.findings)
    if report.simulations:
        parts += [r"\section*{Simulations}", *map(_simulation, report.simulations)]
    parts += [_figure(number, caption) for number, (caption, _) in enumerate(drawn, 1)]
    return Section("\n\n".join(parts), tuple(pdf for _, pdf in drawn))


def _notation(results: Sequence[Derivation]) -> list[str]:
    formulas = [x for result in results for x in (result.value, *(step.statement for step in result.steps))]
    return [said for kind, said in _NOTATION.items() if any(x is not None and x.has(kind) for x in formulas)]


def result_section(title: str, result: Derivation) -> Section:
    parts = [_title(title), formula(result, lhs=True), r"\lead{Derivation:}" + steps(result)]
    return Section("\n\n".join(parts))


def write_document(path: Path, sections: Sequence[Section]) -> None:
    """Write the report, with its figures beside it."""
    figures = [pdf for part in sections for pdf in part.figures]
    stem = re.sub(r"[^A-Za-z0-9-]", "-", path.stem)
    names = [f"{stem}-figure{number}.pdf" for number in range(1, len(figures) + 1)]
    pieces = "\n\n\\clearpage\n".join(part.body for part in sections).split(_FIGURE)
    body = "".join(piece + name for piece, name in zip(pieces, [*names, ""], strict=True))
    source = f"{SIGNATURE}{PREAMBLE}\n{body}\n\n\\end{{document}}\n".encode()
    write_whole(
        {path.with_name(name): pdf for name, pdf in zip(names, figures, strict=True)} | {path: source}
    )


def _pdf(figure: Figure) -> bytes:
    from symbounds.report.plot import image

    drawing = figure.drawing if hasattr(figure.drawing, "savefig") else figure.drawing()
    if not hasattr(drawing, "savefig"):
        raise InputError(f'The function for the figure "{figure.caption[:40]}" must return a figure.')
    return image(drawing, "pdf")


def _title(title: str) -> str:
    return rf"{{\LARGE\bfseries {words(title)}\par}}\medskip"


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    """A refuted claim is stated at the start, and only its derivation is left for its place in the paper."""
    own = [finding.derived.model if finding.derived else () for finding in findings]
    numbers = {model: number for number, model in enumerate(dict.fromkeys(filter(None, own)), 1)}
    numbered = [(finding, numbers.get(model)) for finding, model in zip(findings, own, strict=True)]
    is_long = len(findings) > 1
    if is_long:
        yield from _opening([(finding, model) for finding, model in numbered if finding.status == "refuted"])
        head = ["Claim", "Verdict", "What was claimed, and where it was judged"]
        yield r"\section*{All verdicts}"
        yield table("L{0.21}L{0.12}L{0.61}", head, [entries.table_row(*pair) for pair in numbered], gap=6)
    for model, number in numbers.items():
        yield r"\section*{Models}" * (number == 1) + rf"\subsection*{{Model {number}}}" + steps(model)
    details = list(_details(numbered, is_long))
    if details and (is_long or numbers):
        yield r"\section*{Derivations and proofs}"
    yield from details


def _opening(refuted: Numbered) -> Iterator[str]:
    if refuted:
        yield r"\section*{What is wrong}"
    if any(finding.derived for finding, _ in refuted):
        yield "The models and the derivations, with the notation that they bring in, follow the table."
    for finding, model in refuted:
        yield from (entries.heading(finding), *entries.statement(finding, model), *entries.premises(finding))


def _details(findings: Numbered, has_opening: bool) -> Iterator[str]:
    citations = Citations()
    for finding, model in findings:
        heading, argument = entries.heading(finding), list(entries.argument(finding, citations))
        if finding.status != "refuted" or not has_opening:
            yield from (heading, *entries.statement(finding, model), *argument, *entries.premises(finding))
        elif argument:
            yield from (heading, "The claim and its counterexample are under ``What is wrong''.", *argument)


def _simulation(simulation: Simulation) -> str:
    heading = rf"\lead{{{words(simulation.heading)}.}}" + f" {words(simulation.note)}\n\n"
    rows = [
        [
            row.quantity,
            *(figure.replace("+/-", r"$\pm$").replace("oo", r"$\infty$") for figure in row.figures),
            row.remark,
        ]
        for row in simulation.comparisons
    ]
    head = ["Quantity", "Derived", r"Simulated $\pm$ standard error", ""]
    return heading + (table("L{0.2}L{0.18}L{0.35}L{0.12}", head, rows) if rows else "")


def _figure(number: int, caption: str) -> str:
    size = r"width=0.95\linewidth,height=0.6\textheight,keepaspectratio"
    return "\n".join(
        [
            r"\bigskip\begin{minipage}{\linewidth}\centering",
            rf"\includegraphics[{size}]{{{_FIGURE}}}",
            r"\end{minipage}\par\nopagebreak",
            rf"\textbf{{Figure {number}.}} {words(caption)}",
        ]
    )
