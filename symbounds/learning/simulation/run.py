"""A second opinion: run a problem's rules on sampled data."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from symbounds.errors import InputError, LimitError
from symbounds.learning.simulation.counts import finite_runs
from symbounds.learning.simulation.gaussian import GaussianRuns
from symbounds.learning.simulation.tally import Simulation, Watched
from symbounds.learning.simulation.values import GivenValues
from symbounds.learning.spec import Spec
from symbounds.probability.finite.family import Discrete

FEWEST_RUNS, MOST_RUNS = 30, 10**10
_QUIET_SECONDS = 2.0

Report = Callable[[int, int], None]


def simulate(
    spec: Spec,
    values: Mapping[Any, Any],
    runs: int = 100_000,
    seed: int = 0,
    progress: bool | Report | None = None,
    **place: int,
) -> Simulation:
    """Estimates with standard errors. `round`, `user` and `sample` choose whose information is estimated.

    `progress` is a function of (runs done, runs in all), or whether to draw a bar. By default a bar
    appears on a terminal once a simulation has taken two seconds.
    """
    runs, seed = _whole("runs", runs, FEWEST_RUNS), _whole("seed", seed, 0)
    if runs > MOST_RUNS:
        raise LimitError(f"runs={runs:,} is past the limit of {MOST_RUNS:,}.")
    parameters = GivenValues(values)
    watched = _watched(spec, parameters, place)
    parameters.check(spec.assumed())
    kind = finite_runs if isinstance(spec.family, Discrete) else GaussianRuns
    simulator = kind(spec, parameters, watched, runs, np.random.default_rng(seed))
    done = 0
    with _reporter(progress) as report:
        while done < simulator.runs:
            # The worst sample is picked on the first fifth and measured on the rest, which avoids bias.
            pilot = max(simulator.runs // 5 - done, 0)
            done += simulator.advance(pilot or simulator.runs - done, pilot=bool(pilot))
            report(done, simulator.runs)
    return simulator.result()


def _whole(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool | str) or not hasattr(value, "__int__") or value % 1 != 0 or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def _watched(spec: Spec, parameters: GivenValues, place: Mapping[str, int]) -> Watched:
    """The place given by keyword or by an index's value, else the first sample of the last round (0)."""
    ranges = spec.family.ranges
    names = Watched._fields[-len(ranges) :]
    if unknown := set(place) - set(names):
        options = ", ".join(("runs", "seed", "progress", *names))
        raise InputError(f"simulate has no option {unknown.pop()!r} for this problem. It takes {options}.")
    chosen = {"round": 0, "user": 1, "sample": 1}
    for name, (index, size) in zip(names, ranges.items(), strict=True):
        given = place.get(name, parameters.take(index))
        if given is not None:
            chosen[name] = _whole(name, given, 1)
            if name == "round":
                parameters.default(size, chosen[name])
    return Watched(**chosen)


@contextmanager
def _reporter(progress: bool | Report | None) -> Iterator[Report]:
    if callable(progress):
        yield progress
        return
    wanted = sys.stderr.isatty() if progress is None else progress
    due = time.monotonic() + (_QUIET_SECONDS if progress is None else 0)
    bars: list[Any] = []
    with ExitStack() as stack:

        def report(done: int, total: int) -> None:
            if wanted and not bars and time.monotonic() >= due:
                from rich.console import Console
                from rich.progress import Progress

                bars.append(stack.enter_context(Progress(console=Console(stderr=True))))
                bars[0].add_task("Simulating", total=total)
            for bar in bars:
                bar.update(bar.task_ids[0], completed=done)

        yield report
