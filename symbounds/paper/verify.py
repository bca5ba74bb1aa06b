"""Checks each target, and renders what it found in the process that found it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from symbounds.errors import SymboundsError
from symbounds.paper import targets as library
from symbounds.paper.loading import run_file
from symbounds.paper.paper import Run, current_run
from symbounds.paper.simulation import Problems
from symbounds.prover import worker
from symbounds.prover.kernel import solver
from symbounds.report.findings import Mistake, Report
from symbounds.report.records import Record, report_record
from symbounds.report.terminal import Line, closing_lines, finding_lines, heading_lines, report_lines

if TYPE_CHECKING:
    from symbounds.report.document import Section

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Options:
    timeout: float = library.TIMEOUT
    simulate: bool = False
    latex: bool = False
    json: bool = False
    show: Callable[[list[Line]], None] | None = None  # Takes a manuscript's findings as they are made.
    has_spare_core: bool = True


@dataclass(frozen=True)
class Outcome:
    """One paper's report as text and bytes, since pickling a formula would simplify it."""

    exit_status: int
    lines: list[Line]
    mistakes: list[Mistake]
    record: dict[str, list[Record]]
    section: Section | None
    inputs: list[Path]
    target: str


def verify(targets: Sequence[str], options: Options, progress: Progress, jobs: int = 1) -> Iterator[Outcome]:
    """The outcomes in the order of the targets, found `jobs` targets at a time."""
    papers = library.shipped()
    if min(jobs, len(targets)) < 2:
        for target in targets:
            yield from check(target, papers.get(target), options, progress)
        return
    from loky import ProcessPoolExecutor

    options = replace(options, has_spare_core=2 * len(targets) <= jobs)
    pool = ProcessPoolExecutor(min(jobs, len(targets)))
    try:
        futures = [pool.submit(check, target, papers.get(target), options) for target in targets]
        for done, (target, future) in enumerate(zip(targets, futures, strict=True)):
            progress(f"{target} ({done} of {len(targets)} papers done)")
            yield from future.result()
    finally:
        pool.shutdown(kill_workers=True)


def check(
    target: str, shipped: Path | None, options: Options, progress: Progress = lambda message: None
) -> list[Outcome]:
    with ExitStack() as stack:
        try:
            path = shipped or library.own_file(target)
            if _is_derivation_file(path):
                stack.enter_context(_prints_to_stderr())
            reports = _reports(path, options, lambda message: progress(f"{target}: {message}"))
        except SymboundsError as error:
            path, reports = Path(target), [Report(target, mistakes=[Mistake(str(error), target)])]
        return [_outcome(report, target, path, options) for report in reports]


def _is_derivation_file(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def _reports(path: Path, options: Options, progress: Progress) -> list[Report]:
    if not _is_derivation_file(path):
        from symbounds.manuscript.check import check_manuscript

        def found(report: Report) -> None:
            if options.show:
                heading = heading_lines(report) * (len(report.findings) == 1)
                options.show([*heading, *finding_lines(report.findings[-1])])

        return [check_manuscript(path, options.timeout, progress, found)]
    worker.start()  # The prover's process imports SymPy while the file derives its first value.
    solver.start()
    run, problems = Run(options.timeout, progress, options.has_spare_core), Problems()
    token = current_run.set(run)
    try:
        mistakes = run_file(path, problems.watch if options.simulate else None)
    finally:
        current_run.reset(token)
    reports = [paper._report for paper in run.papers] or [Report(str(path))]
    if not mistakes and not any(report.findings for report in reports):
        advice = "At its top level, write paper = sb.Paper(title) and then paper.claim(...)."
        mistakes.append(Mistake(f"This file makes no claim. {advice}", str(path)))
    reports[-1].mistakes += mistakes
    if options.simulate:
        problems.simulate(run.papers, reports[-1], str(path), progress)
    return reports


def _outcome(report: Report, target: str, path: Path, options: Options) -> Outcome:
    part = None
    if options.latex:  # First, as a figure may add a mistake.
        from symbounds.report.document import section

        part = section(report, str(path))
    lines = report_lines(report) if report.findings or not report.mistakes else []
    if options.show and report.findings and not _is_derivation_file(path):
        lines = [[], *closing_lines(report)]
    record = report_record(report, target) if options.json else {}
    return Outcome(report.exit_status, lines, report.mistakes, record, part, [path, *report.inputs], target)


@contextmanager
def _prints_to_stderr() -> Iterator[None]:
    """Keep standard output for the report, also from C code and from the programs that a file starts."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
