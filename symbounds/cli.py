"""The command line: arguments, progress and exit status."""

from __future__ import annotations

import atexit
import gc
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, CycloptsError, Parameter

from symbounds import processes
from symbounds.errors import BAD_INPUT, OK, InputError, SymboundsError
from symbounds.notation.read.tokens.source import printable
from symbounds.paper import targets
from symbounds.paper.targets import TIMEOUT
from symbounds.report.files import check_writable

if TYPE_CHECKING:
    from symbounds.report.terminal import Line

app = App(
    name="symbounds",
    help="Derive information-theoretic bounds, and check what a paper printed.",
    help_epilogue="Exit status: 0 all is proved, or refuted where marked as an erratum; 1 something else is "
    "refuted, or a marked erratum is proved; 2 bad input; 3 something is undecided or skipped.",
    help_format="plaintext",
    help_flags=["--help", "-h"],
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)

Formula = Annotated[str, Parameter(allow_leading_hyphen=True)]
Assume = Annotated[
    list[str] | None,
    Parameter(
        allow_leading_hyphen=True, json_list=False, help='Such as "n integer" or "0 < p < 1". Repeatable.'
    ),
]
Json = Annotated[bool, Parameter(name="--json", help="Print JSON, and nothing else, on standard output.")]
Latex = Annotated[Path | None, Parameter(help="Also write a LaTeX document with the steps to this file.")]
Timeout = Annotated[float, Parameter(help="Seconds for the prover, for each claim.")]


@app.command
def verify(
    *target: str,
    every: Annotated[bool, Parameter(name="--all")] = False,
    simulate: bool = False,
    as_json: Json = False,
    latex: Latex = None,
    timeout: Timeout = TIMEOUT,
) -> int:
    """Judge the claims of derivation files, manuscripts or shipped papers.

    Parameters
    ----------
    target
        A .py file, a .tex file or a name from `symbounds list`. With none, the federated learning paper.
    every
        Add every shipped paper, and check them in parallel.
    simulate
        Also run the models on sampled data, and show the estimates beside the derived values.
    """
    names = list(dict.fromkeys([*target, *(targets.shipped() if every else ())])) or [targets.DEFAULT]
    _check_options(timeout, latex)
    if not every:
        _start_prover()
    from symbounds.paper import verify as papers
    from symbounds.report.findings import worst

    show = partial(_print_lines, flush=True) if len(names) == 1 and not as_json else None
    options = papers.Options(timeout, simulate, latex is not None, as_json, show)
    with _progress() as progress:
        outcomes = list(papers.verify(names, options, progress, _cores() if every else 1))
    if as_json:
        lists = {key: [x for outcome in outcomes for x in outcome.record[key]] for key in outcomes[0].record}
        _print_json(lists)
    else:
        _print_lines([line for outcome in outcomes if outcome.lines for line in [[], *outcome.lines]][1:])
        unsettled = dict.fromkeys(outcome.target for outcome in outcomes if outcome.exit_status != OK)
        if len(outcomes) > 1 and unsettled:
            _print_lines([[], [(printable(f"Not all is as expected in: {', '.join(unsettled)}."), "bold")]])
    for mistake in (mistake for outcome in outcomes for mistake in outcome.mistakes):
        _complain(str(mistake))
    if latex and any(outcome.lines for outcome in outcomes):
        from symbounds.report.document import write_document

        check_writable(latex, [path for outcome in outcomes for path in outcome.inputs])
        write_document(latex, [outcome.section for outcome in outcomes if outcome.section])
    return worst(outcome.exit_status for outcome in outcomes)


@app.command
def scan(manuscript: Path, /, *, as_json: Json = False) -> int:
    """List the steps of an unmarked manuscript that fail under every natural reading. This is advice.

    Parameters
    ----------
    manuscript
        The root .tex file. The exit status is 0, or 2 for bad input.
    """
    from symbounds.manuscript.scan.suspects import scan_manuscript
    from symbounds.report.records import scan_record
    from symbounds.report.terminal import scan_lines

    with _progress() as progress:
        found = scan_manuscript(manuscript, progress)
    if as_json:
        _print_json(scan_record(found))
    else:
        _print_lines(scan_lines(found))
    for mistake in found.mistakes:
        _complain(str(mistake))
    return BAD_INPUT if found.mistakes else OK


@app.command
def prove(
    claim: Formula,
    /,
    *,
    assume: Assume = None,
    where_defined: bool = False,
    steps: bool = False,
    definedness: bool = False,
    as_json: Json = False,
    latex: Latex = None,
    timeout: Timeout = TIMEOUT,
) -> int:
    """Prove or refute an identity, an inequality or a chain of them.

    Parameters
    ----------
    claim
        Plain text or LaTeX, such as "log(1+x) <= x".
    where_defined
        Judge the claim only where both sides are defined.
    steps
        Print the proof.
    definedness
        Open the proof with all that the claim needs to be defined, however routine.
    """
    _check_options(timeout, latex)
    _start_prover()
    from symbounds import prover
    from symbounds.report.findings import Finding, Report
    from symbounds.report.records import claim_record
    from symbounds.report.terminal import finding_lines, step_lines

    with _progress() as progress:
        progress("proving")
        verdict = prover.judge(prover.read(claim, assume or ()), timeout=timeout, where_defined=where_defined)
    if definedness:
        verdict, steps = replace(verdict, steps=(*verdict.definedness, *verdict.steps)), True
    finding = Finding("claim", verdict, claim)
    if as_json:
        _print_json({**claim_record(finding), "steps": [str(s) for s in verdict.steps]})
    else:
        head, *details = finding_lines(finding)
        _print_lines([[(verdict.status, head[0][1])], *details, *step_lines(verdict.steps if steps else ())])
    if latex:
        from symbounds.report.document import section, write_document

        write_document(latex, [section(Report("A claim and its verdict", [finding]))])
    return finding.exit_status


@app.command
def dual(
    psi: Formula,
    /,
    *,
    inverse: bool = False,
    assume: Assume = None,
    variable: str | None = None,
    at: Formula | None = None,
    upper: Formula | None = None,
    steps: bool = False,
    as_json: Json = False,
    latex: Latex = None,
) -> int:
    """Find the Legendre dual of a convex function with psi(0) = 0, or the dual's inverse.

    Parameters
    ----------
    psi
        Plain text or LaTeX, such as "v*lam**2/2".
    inverse
        Give the inverse of the dual, inf (u + psi(lam))/lam.
    variable
        The variable of psi. By default lam or lambda, or else the only name in psi.
    at
        The argument of the result: a name or a number. By default x, or u for the inverse.
    upper
        Optimise over 0 <= lam < UPPER only. By default, as far as psi is finite.
    steps
        Print the derivation.
    """
    from symbounds.paper.duals import dual_of
    from symbounds.report.document import result_section, write_document
    from symbounds.report.records import result_record
    from symbounds.report.terminal import result_lines, step_lines

    _check_options(TIMEOUT, latex)
    with _progress() as progress:
        progress("deriving")
        result = dual_of(psi, inverse, assume or [], variable, at, upper)
    if as_json:
        _print_json(result_record(result))
    else:
        _print_lines([*result_lines(result), *step_lines(result.steps if steps else ())])
    if latex:
        write_document(latex, [result_section("The inverse dual" if inverse else "The dual", result)])
    return OK


@app.command(name="list")
def list_papers(*, as_json: Json = False) -> int:
    """Name the shipped papers."""
    papers = {name: (targets.description(path), path) for name, path in targets.shipped().items()}
    if as_json:
        records = [
            {"name": name, "about": about, "file": str(path)} for name, (about, path) in papers.items()
        ]
        _print_json({"papers": records})
    else:
        width = max(map(len, papers), default=0) + 2
        _print_lines([(name.ljust(width), "bold"), (about, "")] for name, (about, _) in papers.items())
    return OK


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    if arguments is None:
        gc.set_threshold(*processes.RARELY)
        atexit.register(gc.freeze)  # Or the exit would wait for several passes over SymPy's caches.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = app(sys.argv[1:] if arguments is None else arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (SymboundsError, CycloptsError) as error:
        _complain(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python fails again as it exits.
        return 141
    except Exception:  # Python's own status for a crash is 1, which here would mean "refuted".
        import traceback

        traceback.print_exc()
        _complain("This is a fault in symbounds itself, and says nothing about the claim.")
        return 70
    return status or OK


def _check_options(timeout: float, latex: Path | None) -> None:
    """Refuse before the work, and not after it."""
    if not 0 < timeout < math.inf:
        raise InputError("--timeout takes a positive number of seconds.")
    if latex is not None:
        check_writable(latex)


def _cores() -> int:
    from loky import cpu_count

    return cpu_count()


def _start_prover() -> None:
    """Its process imports SymPy while this one does."""
    if "symbounds.prover.worker" not in sys.modules:
        processes.start_ahead(processes.PROVER)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """A spinner with the work in hand, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda message: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    console = Console(file=sys.stderr, markup=False)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("", total=None)
        yield lambda message: bar.update(task, description=printable(message))


def _print_lines(lines: Iterable[Line], flush: bool = False) -> None:
    if not sys.stdout.isatty():
        for line in lines:
            print("".join(words for words, _ in line).rstrip(), flush=flush)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    for line in lines:
        console.print(Text.assemble(*line))


def _print_json(record: dict[str, Any]) -> None:
    from symbounds.report.records import SCHEMA

    print(json.dumps({"schema": SCHEMA, **record}, indent=2, allow_nan=False))


def _complain(message: str) -> None:

    sys.stdout.flush()
    print("error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
