"""What checking a paper found, as plain data, and the exit status that follows."""

from __future__ import annotations

import traceback
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import isclose
from pathlib import Path
from typing import Any

from sympy import Expr

from symbounds.errors import BAD_INPUT, OK, OPEN, WRONG, SymboundsError, brief
from symbounds.results import Case, Derivation, Verdict
from symbounds.rules.blame import is_our_failure


def worst(statuses: Iterable[int]) -> int:
    """The exit status of several checks together."""
    return max(statuses, key=[OK, OPEN, WRONG, BAD_INPUT].index, default=OK)


@dataclass(frozen=True)
class Finding:
    """One claim and its verdict. With no verdict it was skipped, and `note` says why.

    - `printed`: the claim or formula as the author typed it, if it was text.
    - `read`: the printed formula in the model's names, for a claim about a derived value.
    - `source`: where the formula comes from, if it is not printed in the paper.
    - `judged_cases`: those degenerate cases of the derived value that the assumptions speak of.
    """

    id: str
    verdict: Verdict | None
    printed: str | None = None
    read: Expr | None = None
    derived: Derivation | None = None
    erratum: bool = False
    source: str | None = None
    note: str | None = None
    file: str | None = None
    line: int | None = None
    judged_cases: tuple[Case, ...] = ()

    @property
    def status(self) -> str:
        return "skipped" if self.verdict is None else self.verdict.status

    @property
    def exit_status(self) -> int:
        if self.status in ("skipped", "undecided"):
            return OPEN
        return OK if (self.status == "refuted") == self.erratum else WRONG

    @property
    def explanation(self) -> str:
        """Why it is not proved, unless that only repeats the counterexample. A finite model is told here."""
        if self.verdict is None:
            return self.note or ""
        repeats = self.verdict.sides and self.verdict.reason.startswith(("It fails at ", "It is false."))
        return "" if repeats or self.status == "proved" else self.verdict.reason

    @property
    def side_names(self) -> tuple[str, str]:
        """What to call the two values at a counterexample."""
        if self.derived is None or self.verdict is None or len(self.verdict.claim) > 1:
            return "left", "right"
        return "derived", "stated" if self.source else "printed"

    @property
    def remark(self) -> str:
        """How the verdict stands to an erratum mark."""
        if not self.erratum:
            return ""
        return "known erratum" if self.status == "refuted" else "but marked as an erratum"


@dataclass(frozen=True)
class Mistake:
    """Bad input at a place in a file. `claim` is the id of the claim that it kept from being judged."""

    message: str
    file: str
    line: int | None = None
    claim: str | None = None

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {f'claim {self.claim}: ' if self.claim else ''}{self.message}"


@dataclass(frozen=True)
class Figure:
    """A matplotlib figure, or a function that draws one."""

    drawing: Any
    caption: str
    line: int


@dataclass(frozen=True)
class Comparison:
    """A simulated quantity beside its derived value, which is `None` if the engine has none."""

    quantity: str
    derived: float | None
    estimate: float
    standard_error: float

    @property
    def agrees(self) -> bool | None:
        """Whether the two are within five standard errors, with room for rounding."""
        if self.derived is None:
            return None
        return isclose(self.derived, self.estimate, rel_tol=1e-9, abs_tol=5 * self.standard_error + 1e-12)

    @property
    def figures(self) -> tuple[str, str]:
        derived = "none" if self.derived is None else f"{self.derived:.6g}"
        estimate = f"{self.estimate:.6g}" + f" +/- {self.standard_error:.2g}" * bool(self.standard_error)
        return derived.replace("inf", "oo"), estimate.replace("inf", "oo")

    @property
    def remark(self) -> str:
        return {None: "", True: "agrees", False: "differs"}[self.agrees]


@dataclass(frozen=True)
class Simulation:
    """One problem run on sampled data. With no comparisons, `note` says why."""

    name: str
    values: str
    runs: int = 0
    comparisons: tuple[Comparison, ...] = ()
    note: str = ""

    @property
    def heading(self) -> str:
        return (
            self.name + f" at {self.values}" * bool(self.values) + f", {self.runs:,} runs" * bool(self.runs)
        )


@dataclass
class Report:
    """Everything found about one paper. `notes` are facts about the file that need no action.

    `inputs` are the files that a manuscript read, and `unmarked` counts its other displays.
    """

    title: str
    findings: list[Finding] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    simulations: list[Simulation] = field(default_factory=list)
    unmarked: int | None = None
    inputs: list[Path] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return BAD_INPUT if self.mistakes else worst(finding.exit_status for finding in self.findings)

    @property
    def summary(self) -> str:
        counts = Counter(finding.status for finding in self.findings)
        errata = sum(finding.erratum and finding.status == "refuted" for finding in self.findings)
        known = {"refuted": f" ({plural(errata, 'known erratum', 'known errata')})"} if errata else {}
        order = ("proved", "refuted", "undecided", "skipped")
        parts = ", ".join(f"{counts[s]} {s}{known.get(s, '')}" for s in order if counts[s])
        sentences = [plural(len(self.findings), "claim") + (f": {parts}" if parts else "")]
        if self.unmarked:
            sentences.append(f"{plural(self.unmarked, 'unmarked display')} not checked")
        if self.mistakes:
            sentences.append(plural(len(self.mistakes), "error"))
        return ". ".join(sentences) + "."


@dataclass(frozen=True)
class Suspect:
    """A step that fails under every reading tried. `verdict` is on the first, which `comments` state."""

    file: str
    line: int
    claim: str
    verdict: Verdict
    assumed: list[str]
    comments: list[str]


@dataclass
class Scan:
    """The suspects, likeliest first. `counts` has the displays, and what became of their steps."""

    title: str
    suspects: list[Suspect] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    unread: list[Mistake] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plural(count: int, one: str, many: str | None = None) -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"


def mistake(error: BaseException, file: str, line: int | None = None, claim: str | None = None) -> Mistake:
    """An exception as a message, at the innermost line of `file` that it passed through.

    A failure of ours is no mistake of the file's, and is raised again.
    """
    if is_our_failure(error, file):
        raise error
    if isinstance(error, SymboundsError):
        message = str(error)
    elif isinstance(error, SystemExit):
        message = "The file exits here, so whatever follows was not checked."
    else:
        message = f"{type(error).__name__}: {brief(error, 2000)}"
    return Mistake(message, file, _line_in(file, error) or line, claim)


def _line_in(file: str, error: BaseException) -> int | None:
    frames = traceback.walk_tb(error.__traceback__)
    return next((line for frame, line in reversed(list(frames)) if frame.f_code.co_filename == file), None)
