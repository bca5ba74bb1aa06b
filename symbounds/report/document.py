"""The LaTeX report. It needs only the packages of texlive-latex-base and texlive-latex-recommended."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sympy import Basic, Symbol, Tuple

from symbounds.errors import InputError
from symbounds.notation.write.latex import display, escape, latex
from symbounds.notation.write.text import in_words
from symbounds.report.files import SIGNATURE, write_whole
from symbounds.report.findings import OK, OPEN, WRONG, Figure, Finding, Report, Simulation, mistake
from symbounds.report.records import own_conditions, shown
from symbounds.results import Derivation, Step, Verdict

Steps = tuple[Step, ...]

_WIDTH = 420.0  # points, of a text block of 455
_LONGEST_IN_TABLE = 150  # characters of LaTeX
_FIGURE = "\0"  # Stands for a figure's file, whose name is known only when the report is written.
_COLOURS = {OK: "green!45!black", WRONG: "red!75!black", OPEN: "orange!75!black"}

_PREAMBLE = r"""\documentclass[a4paper,fleqn]{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,amssymb,array,booktabs,graphicx,longtable,xcolor}
\allowdisplaybreaks
\raggedbottom
\setcounter{secnumdepth}{0}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\setlength{\mathindent}{1em}
% What cannot be broken is shrunk if it is wider than the line.
\newsavebox{\fitted}
\newcommand{\fitbox}[1]{\sbox{\fitted}{#1}\ifdim\wd\fitted>0.96\linewidth
  \resizebox{0.96\linewidth}{!}{\usebox{\fitted}}\else\mbox{\usebox{\fitted}}\fi}
\newcommand{\fit}[1]{\mbox{\fitbox{$\displaystyle #1$}}}
\newcommand{\lead}[1]{\par\penalty-100\emph{#1}\nopagebreak}
\newcommand{\entry}[2]{\par\makebox[0.19\linewidth][l]{\emph{#1}}%
  \parbox[t]{0.8\linewidth}{\raggedright #2\strut}\par\addvspace{2pt}}
\newcolumntype{L}[1]{>{\raggedright\arraybackslash}p{#1\linewidth}}
\begin{document}
\raggedright
\setlength{\abovedisplayskip}{2pt}
\setlength{\belowdisplayskip}{4pt}
"""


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
    models = list(dict.fromkeys(f.derived.model for f in report.findings if f.derived and f.derived.model))
    parts = [_title(report.title), _words(report.summary), *map(_words, report.notes)]
    if len(report.findings) > 1:
        parts.append(_summary(report.findings))
    if report.mistakes:
        parts += [r"\subsection*{Errors}", *(_typed(str(found)) for found in report.mistakes)]
    for number, model in enumerate(models, 1):
        parts += [rf"\subsection*{{Model {number}}}", _steps(model)]
    told: dict[Steps, str] = {}
    for finding in report.findings:
        parts += _claim(finding, models, told)
    if report.simulations:
        parts += [r"\subsection*{Simulations}", *map(_simulation, report.simulations)]
    parts += [_figure(number, caption) for number, (caption, _) in enumerate(drawn, 1)]
    return Section("\n\n".join(parts), tuple(pdf for _, pdf in drawn))


def result_section(title: str, result: Derivation) -> Section:
    parts = [_title(title), _display(result, lhs=True), r"\lead{Derivation:}" + _steps(result)]
    return Section("\n\n".join(parts))


def write_document(path: Path, sections: Sequence[Section]) -> None:
    """Write the report, with its figures beside it."""
    figures = [pdf for part in sections for pdf in part.figures]
    stem = re.sub(r"[^A-Za-z0-9-]", "-", path.stem)
    names = [f"{stem}-figure{number}.pdf" for number in range(1, len(figures) + 1)]
    pieces = "\n\n\\clearpage\n".join(part.body for part in sections).split(_FIGURE)
    body = "".join(piece + name for piece, name in zip(pieces, [*names, ""], strict=True))
    source = f"{SIGNATURE}{_PREAMBLE}\n{body}\n\n\\end{{document}}\n".encode()
    write_whole(
        {path.with_name(name): pdf for name, pdf in zip(names, figures, strict=True)} | {path: source}
    )


def _pdf(figure: Figure) -> bytes:
    from symbounds.report.plot import image

    drawing = figure.drawing if hasattr(figure.drawing, "savefig") else figure.drawing()
    if not hasattr(drawing, "savefig"):
        raise InputError(f'The function for the figure "{figure.caption[:40]}" must return a figure.')
    return image(drawing, "pdf")


def _words(text: str, longest: int = 100) -> str:
    """A user's text. A word that may be wider than its line is fitted to it."""
    words = []
    for word in text.split():
        safe = escape(word)
        is_wide = len(word) > (longest if word.isascii() else 8) and r"\allowbreak" not in safe
        words.append(rf"\leavevmode\fitbox{{{safe}}}" if is_wide else safe)
    return " ".join(words)


def _typed(source: str) -> str:
    return rf"{{\ttfamily\small {_words(source)}\par}}"


def _title(title: str) -> str:
    return rf"{{\Large\bfseries {_words(title)}\par}}\medskip"


def _fitted(block: str) -> str:
    """An `align*` in which no row can pass the margin, whatever the estimate of its width was."""
    opening, rest = block.split("\n", 1)
    rows, closing = rest.rsplit("\n", 1)
    fitted = (rf"&\fit{{{row.removeprefix('&')}}}" for row in rows.split(" \\\\\n"))
    return "\n".join([opening, " \\\\\n".join(fitted), closing])


def _display(thing: Any, lhs: Any = None) -> str:
    return _fitted(display(thing, lhs=lhs, width=_WIDTH))


def _steps(thing: Any) -> str:
    return "\n" + _fitted(latex(thing, steps=True, width=_WIDTH))


def _status(finding: Finding) -> str:
    colour = (
        "blue!60!black" if finding.remark and finding.exit_status == OK else _COLOURS[finding.exit_status]
    )
    return rf"\textcolor{{{colour}}}{{{finding.status}{f' ({finding.remark})' * bool(finding.remark)}}}"


def _table(columns: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [rf"\begin{{longtable}}[l]{{@{{}}{columns}@{{}}}}", r"\toprule"]
    lines.append(" & ".join(head) + r" \\ \midrule \endhead \bottomrule \endfoot")
    lines += [" & ".join(row) + r" \\ \addlinespace[3pt]" for row in rows]
    return "\n".join([*lines, r"\end{longtable}"])


def _summary(findings: Sequence[Finding]) -> str:
    rows = []
    for finding in findings:
        said = finding.derived or (finding.verdict.claim if finding.verdict is not None else ())
        formula = latex(said) if said else ""
        short = rf"\fit{{{formula}}}" if len(formula) <= _LONGEST_IN_TABLE else r"\emph{see below}"
        rows.append([_words(finding.id, longest=12), _status(finding), short])
    return _table("L{0.29}L{0.25}L{0.39}", ["Claim", "Verdict", "Derived value, or statement"], rows)


def _entry(label: str, thing: Any, lhs: Any = None) -> str:
    """A formula beside its label if it fits there, and else under it."""
    rows = display(thing, lhs=lhs, width=0.78 * _WIDTH).split("\n")[1:-1]
    if len(rows) == 1:
        return rf"\entry{{{label}}}{{\fit{{{rows[0].removeprefix('&')}}}}}"
    return rf"\lead{{{label}}}" + "\n" + _display(thing, lhs)


def _claim(finding: Finding, models: list[Steps], told: dict[Steps, str]) -> Iterator[str]:
    """`told` has the derivations shown so far, each with the claim that it stands under."""
    yield rf"\subsection*{{\raggedright {_words(finding.id)}: {_status(finding)}}}"
    verdict, derived = finding.verdict, finding.derived
    if finding.printed and (verdict is None or finding.file):
        yield _typed(finding.printed)
    if finding.source:
        yield rf"\entry{{Source}}{{{_words(finding.source, 20)}}}"
    if finding.note:
        yield _words(finding.note.split("\n")[0] if verdict is None else finding.note)
    if verdict is None:
        return
    if derived is not None:
        yield from _formulas(finding, derived, verdict)
    elif verdict.claim:
        yield _entry("Claim", verdict.claim)
    if verdict.conditions:
        yield _entry("Judged for", verdict.conditions)
    yield from (rf"\entry{{{label}}}{{{_words(words, 20)}}}" for label, words in in_words(verdict))
    for case, (value, when) in zip(derived.cases, own_conditions(derived), strict=True) if derived else ():
        label = "Also judged" if case in finding.judged_cases else "Not judged"
        yield rf"\entry{{{label}}}{{\fit{{{latex(value)}}} if \fit{{{latex(when)}}}}}"
    yield from _evidence(finding, verdict)
    if derived is not None and derived.steps:
        model = f", in Model {models.index(derived.model) + 1}" if derived.model else ""
        first = told.setdefault(derived.steps, finding.id)
        steps = _steps(derived.steps) if first == finding.id else f" as for {_words(first)}."
        yield rf"\lead{{Derivation{model}:}}" + steps
    if verdict.steps and (verdict.status == "proved" or finding.explanation):
        yield (r"\lead{Proof:}" if verdict.status == "proved" else r"\lead{Steps:}") + _steps(verdict.steps)
    if verdict.rests_on:
        yield f"This rests on {_words(', '.join(verdict.rests_on))}, used without proof."


def _formulas(finding: Finding, derived: Derivation, verdict: Verdict) -> Iterator[str]:
    label = "As stated" if finding.source else "As printed"
    name = Symbol("value") if derived.label is None else derived.label
    first, *rest = verdict.claim
    if derived.label is None and first.rel_op == "==" and not rest:
        yield _entry(label, finding.read)
    else:
        yield _entry(label, (first.func(name, first.rhs, evaluate=False), *rest))
    yield _entry("As derived", derived, lhs=True if first.rel_op == "==" else name)


def _evidence(finding: Finding, verdict: Verdict) -> Iterator[str]:
    point = dict(verdict.counterexample or {})
    if _is_model(verdict):
        lines = (f"{_words(str(name), 20)}: {_words(shown(value), 20)}" for name, value in point.items())
        yield from (rf"\entry{{{'Counterexample' * (not at)}}}{{{line}}}" for at, line in enumerate(lines))
    elif point:
        yield _entry("Counterexample", point)
    if verdict.probabilities:
        yield _entry("Probabilities", Tuple(*verdict.probabilities))
    if verdict.sides:
        sides = zip(finding.side_names, verdict.sides, strict=True)
        values = ", ".join(rf"{name} \fit{{{latex(side)}}}" for name, side in sides)
        yield rf"\entry{{Values}}{{{values}}}"
    if finding.explanation and not (verdict.sides and verdict.steps):  # Else the steps tell the same.
        yield _words(finding.explanation)
    if verdict.hints:
        yield r"\lead{What does hold:}" + _steps(verdict.hints)


def _is_model(verdict: Verdict) -> bool:
    """Whether the counterexample is a finite model in words, and not a point."""
    return any(not isinstance(x, Basic) for pair in (verdict.counterexample or {}).items() for x in pair)


def _simulation(simulation: Simulation) -> str:
    heading = rf"\lead{{{_words(simulation.heading)}.}}" + f" {_words(simulation.note)}\n\n"
    rows = [
        [
            row.quantity,
            *(figure.replace("+/-", r"$\pm$").replace("oo", r"$\infty$") for figure in row.figures),
            row.remark,
        ]
        for row in simulation.comparisons
    ]
    head = ["Quantity", "Derived", r"Simulated $\pm$ standard error", ""]
    return heading + (_table("L{0.2}L{0.18}L{0.35}L{0.12}", head, rows) if rows else "")


def _figure(number: int, caption: str) -> str:
    size = r"width=0.95\linewidth,height=0.6\textheight,keepaspectratio"
    return "\n".join(
        [
            r"\bigskip\begin{minipage}{\linewidth}\centering",
            rf"\includegraphics[{size}]{{{_FIGURE}}}",
            r"\end{minipage}\par\nopagebreak",
            rf"\textbf{{Figure {number}.}} {_words(caption)}",
        ]
    )
