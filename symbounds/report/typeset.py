"""The pieces that a LaTeX report is set from. They need only texlive-latex-base and -recommended."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from symbounds.notation.write.latex import display, escape, latex

WIDTH = 420.0  # points, of a text block of 455
_BESIDE = 0.84 * WIDTH
_MOST_BESIDE = 10  # lines
_REASON = re.compile(r"\\fit\{(\\q?quad )+\\text\{\(")

PREAMBLE = r"""\documentclass[a4paper,fleqn]{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,amssymb,array,booktabs,graphicx,longtable,xcolor}
\allowdisplaybreaks
\raggedbottom
\setcounter{secnumdepth}{0}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\setlength{\mathindent}{1em}
\setlength{\lineskip}{3pt}
\setlength{\normallineskip}{3pt}
% What cannot be broken is shrunk if it is wider than the line.
\newsavebox{\fitted}
\newcommand{\fitbox}[1]{\sbox{\fitted}{#1}\ifdim\wd\fitted>0.96\linewidth
  \resizebox{0.96\linewidth}{!}{\usebox{\fitted}}\else\mbox{\usebox{\fitted}}\fi}
\newcommand{\fit}[1]{\mbox{\fitbox{$\displaystyle #1$}}}
% A finding starts a new page rather than near the foot of one.
\newcommand{\finding}[1]{\par\ifdim\lastskip=0pt \vskip0pt plus.04\textheight\penalty-300
  \vskip0pt plus-.04\textheight\fi\subsection*{\raggedright #1}}
\newcommand{\lead}[1]{\par\penalty-100\vskip2pt\emph{#1}\nopagebreak}
% An entry with no label continues the one before it.
\newcommand{\entry}[2]{\par\ifx\relax#1\relax\nopagebreak\fi\vskip2pt\makebox[0.19\linewidth][l]{\emph{#1}}%
  \parbox[t]{0.8\linewidth}{\raggedright #2\strut}\par}
\newcolumntype{L}[1]{>{\raggedright\arraybackslash}p{#1\linewidth}}
\begin{document}
\raggedright
\setlength{\abovedisplayskip}{2pt}
\setlength{\belowdisplayskip}{4pt}
"""


def words(text: str, longest: int = 100) -> str:
    """A user's text. A word that may be wider than its line is fitted to it."""
    shown = []
    for word in text.split():
        safe = escape(word)
        is_wide = len(word) > (longest if word.isascii() else 8) and r"\allowbreak" not in safe
        shown.append(rf"\leavevmode\fitbox{{{safe}}}" if is_wide else safe)
    return " ".join(shown)


def typed(source: str) -> str:
    return rf"{{\ttfamily\small {words(source)}\par}}"


def rows(thing: Any, width: float, lhs: Any = None) -> list[str]:
    """The lines of a formula. None can pass the margin, whatever the estimate of its width was."""
    return _fitted(display(thing, lhs=lhs, width=width))


def formula(thing: Any, lhs: Any = None) -> str:
    return _aligned(rows(thing, WIDTH, lhs))


def steps(thing: Any) -> str:
    return _aligned(_fitted(latex(thing, steps=True, width=WIDTH)))


def entry(label: str, content: str) -> str:
    return rf"\entry{{{label}}}{{{content}}}"


def formula_entry(label: str, thing: Any, lhs: Any = None) -> str:
    """A formula beside its label if it is short, and else under it, where a page can break."""
    return _beside(label, rows(thing, _BESIDE, lhs)) or rf"\lead{{{label}}}" + formula(thing, lhs)


def steps_entry(label: str, thing: Any) -> str:
    """The same for steps."""
    lines = _fitted(latex(thing, steps=True, width=_BESIDE))
    return _beside(label, lines) or rf"\lead{{{label}}}" + steps(thing)


def stacked(lines: Sequence[str]) -> str:
    return "\\newline\n".join(lines)


def table(columns: str, head: Sequence[str], body: Sequence[Sequence[str]], gap: int = 3) -> str:
    lines = [rf"\begin{{longtable}}[l]{{@{{}}{columns}@{{}}}}", r"\toprule"]
    lines.append(" & ".join(head) + r" \\ \midrule \endhead \bottomrule \endfoot")
    lines += [" & ".join(row) + rf" \\ \addlinespace[{gap}pt]" for row in body]
    return "\n".join([*lines, r"\end{longtable}"])


def _beside(label: str, lines: Sequence[str]) -> str | None:
    height = sum(1 + line.count(r"\\") for line in lines)
    return entry(label, stacked(lines)) if height <= _MOST_BESIDE else None


def _fitted(block: str) -> list[str]:
    inside = block.split("\n", 1)[1].rsplit("\n", 1)[0]
    return [rf"\fit{{{row.removeprefix('&')}}}" for row in inside.split(" \\\\\n")]


def _aligned(lines: Sequence[str]) -> str:
    """No page breaks between a statement and its reason."""
    first, *others = lines
    rest = (rf" \\{'*' * bool(_REASON.match(line))}" + f"\n&{line}" for line in others)
    return "\n\\begin{align*}\n&" + first + "".join(rest) + "\n\\end{align*}"
